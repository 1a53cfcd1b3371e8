"""A Lightning strategy starts its processes in a way that a notebook cannot.

## What fails

`ddp` runs the current script again and `ddp_spawn` imports it, but a notebook has no script. In a kernel, `Trainer` and
`Fabric` refuse both: `is not compatible with an interactive environment`.

## The fix

```python
trainer = L.Trainer(devices=2, strategy="ddp")
```

```python
trainer = L.Trainer(devices=2, strategy="ddp_notebook")
```

The notebook twin forks. `ddp_find_unused_parameters_true` and its like keep their ending, and a `DDPStrategy(...)` is
given `start_method="fork"`. A name that comes through a variable is changed where it is written; that is unsafe if the
notebook also compares something with the old name. Fabric has no such endings, and is given a `DDPStrategy`.

There is no fix for FSDP and DeepSpeed, which have no twin, nor on Windows, which cannot fork: train from a script.
A fork also needs a parent that has not started CUDA; `device-before-fork` looks for that.

## Left alone

- Scripts, also in `%%writefile` cells, and a `Trainer` made inside a worker that the notebook launches itself.
- `auto`, `dp`, and the `ddp_notebook` and `ddp_fork` names.

The DDP strategies were run with two CPU processes. All about GPUs, FSDP, DeepSpeed and Windows was read in Lightning's
source, not run.
"""

import ast
import re
from collections.abc import Iterator

from spawnfix.codemods.rule import Problem, Rule
from spawnfix.cures.remedy import Fix
from spawnfix.documents.edits import Edit
from spawnfix.editing.calls import set_argument
from spawnfix.editing.imports import refer_to
from spawnfix.editing.statements import replace
from spawnfix.editing.style import literal, styled
from spawnfix.old import PACKAGES, constant, launches, origins, program_of, qualified_name
from spawnfix.program import Program
from spawnfix.settings import Platform
from spawnfix.syntax.nodes import argument, has_unpacking, parent, text

_DDP = re.compile(r"ddp(?:_spawn)?(_find_unused_parameters_(?:true|false))?")
_NO_TWIN = re.compile(r"(?i)(?:fsdp|deepspeed)\w*")
_FAULT = "In a notebook, Lightning says that `{}` `is not compatible with an interactive environment`."
_USE_A_SCRIPT = "write the training to a script with `%%writefile`, and run that."


def check(program: Program) -> Iterator[Problem]:
    if not program.in_kernel or not program.mentions("lightning"):
        return
    words = {"Trainer", "Fabric"}
    seen: set[ast.AST] = set()
    for call in (call for word in sorted(words | program.aliases(words)) for call in program.index.calls.get(word, ())):
        name = qualified_name(call.func)
        if name.startswith(PACKAGES) and not any(launch.reaches(call) for launch in launches(program)):
            for strategy in _strategies(call):
                if strategy not in seen and program_of(strategy) is program:
                    seen.add(strategy)
                    yield from _rejected(program, strategy, name.partition(".")[0] if name.endswith("Fabric") else "")


def _strategies(call: ast.Call) -> list[ast.AST]:
    given = [argument(call, "strategy")]
    for table in (origin for keyword in call.keywords if keyword.arg is None for origin in origins(keyword.value)):
        if isinstance(table, ast.Dict):
            given += [value for key, value in zip(table.keys, table.values, strict=True) if constant(key) == "strategy"]
        elif isinstance(table, ast.Call) and qualified_name(table.func) == "dict":
            given.append(argument(table, "strategy"))
    return [origin for value in filter(None, given) for origin in origins(value) if not _is_for_scripts(origin)]


def _is_for_scripts(value: ast.AST) -> bool:
    """Whether it is one side of a choice whose other side already serves a notebook."""
    choice = parent(value)
    sides = [choice] if isinstance(choice, ast.IfExp) else [parent(choice)] if isinstance(choice, ast.Assign) else []
    return any(isinstance(s, ast.If | ast.IfExp) and re.search("ddp_notebook|ddp_fork", text(s)) for s in sides)


def _rejected(program: Program, strategy: ast.AST, fabric: str) -> Iterator[Problem]:
    """`fabric` is the package whose Fabric is given the strategy; empty for a Trainer."""
    match strategy:
        case ast.Constant(value=str(name)):
            found = _DDP.fullmatch(name)
            twin = f"ddp_notebook{found[1] or ''}" if found else ""
            if found and found[1] and fabric:  # Fabric has no name for this twin
                twin = f'DDPStrategy(start_method="fork", find_unused_parameters={found[1].endswith("true")})'
                if not isinstance(parent(strategy), ast.keyword):
                    yield Problem(strategy, f"{_FAULT.format(name)} Use `{twin}`.")
                    return
            is_compared = re.search(rf"""(?:[=!]=|\bin\b)\s*[(\[]?["']{re.escape(name)}["']""", program.text)
            fix = (
                Fix(f"Use {twin}", lambda: _use_twin(strategy, name, twin, fabric), not is_compared) if found else None
            )
        case ast.Call() if qualified_name(strategy.func).startswith(PACKAGES) and not has_unpacking(strategy):
            name, twin = qualified_name(strategy.func).rpartition(".")[2], 'start_method="fork"'
            method = argument(strategy, "start_method")
            is_ddp = name == "DDPStrategy" and (method is None or constant(method) in ("popen", "spawn"))
            fork = literal(program, "fork")
            fix = Fix("Fork", lambda: set_argument(strategy, "start_method", None, fork)) if is_ddp else None
        case _:
            return
    if fix and program.target.platform is Platform.WINDOWS:
        yield Problem(strategy, f"{_FAULT.format(name)} Its notebook twin forks, which Windows cannot: {_USE_A_SCRIPT}")
    elif fix:
        yield Problem(strategy, f"{_FAULT.format(name)} The fix uses `{twin}`, which forks.", fix)
    elif _NO_TWIN.fullmatch(name):
        yield Problem(strategy, f"{_FAULT.format(name)} It has no notebook twin: {_USE_A_SCRIPT}")


def _use_twin(strategy: ast.AST, name: str, twin: str, fabric: str) -> list[Edit]:
    if not twin.startswith("DDPStrategy"):
        return [replace(strategy, text(strategy).replace(name, twin))]
    module = "lightning.fabric.strategies" if fabric == "lightning" else "lightning_fabric.strategies"
    class_, imports = refer_to(f"{module}.DDPStrategy", strategy, statement=f"from {module} import DDPStrategy")
    return [*imports, replace(strategy, class_ + styled(program_of(strategy), twin.removeprefix("DDPStrategy")))]


RULE = Rule("lightning-strategy", __doc__, check, symptoms=("is not compatible with an interactive environment",))
