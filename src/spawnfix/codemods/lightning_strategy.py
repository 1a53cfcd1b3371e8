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
- `auto`, `dp`, `xla`, and the `ddp_notebook` and `ddp_fork` names.
- One side of a choice whose other side forks, as in `"ddp_notebook" if in_notebook else "ddp"`.

The DDP strategies were run with two CPU processes. All about GPUs, FSDP, DeepSpeed and Windows was read in Lightning's
source, not run.
"""

import ast
from collections.abc import Iterator
from functools import partial

from spawnfix.codemods.rule import Problem, Rule
from spawnfix.cures.remedy import Fix, Remedy
from spawnfix.documents.edits import Edit
from spawnfix.editing.calls import set_argument
from spawnfix.editing.imports import refer_to
from spawnfix.editing.statements import replace
from spawnfix.editing.style import literal, styled
from spawnfix.libraries.lightning import FORKING_CLASS, fabric_arguments, fabric_strategies, notebook_twin
from spawnfix.processes.launches import Launch
from spawnfix.processes.start_methods import method_of_strategy
from spawnfix.program import Program
from spawnfix.settings import Platform
from spawnfix.syntax.conditions import conditions
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import parent, text

_USE_A_SCRIPT = "write the training to a script with `%%writefile`, and run that."


def check(program: Program) -> Iterator[Problem]:
    if not program.in_kernel:
        return
    broken: dict[ast.AST, list[Launch]] = {}
    # It is the constructor that refuses, so a Trainer that never starts counts too.
    for launch in program.launch_calls():
        for strategy in _refused_strategies(program, launch):
            broken.setdefault(strategy, []).append(launch)
    for strategy, launches in broken.items():
        name = program.strategy_name(strategy)
        fault = f"In a notebook, Lightning says that `{name}` `is not compatible with an interactive environment`."
        remedy = _remedy(program, strategy, launches[0])
        place = strategy if module_of(strategy) is program.main else launches[0].call
        yield Problem(place, f"{fault} {remedy.sentence}", remedy.fix, tuple(launches))


def _refused_strategies(program: Program, launch: Launch) -> list[ast.AST]:
    row = launch.launcher
    # In a worker that the notebook launches itself, the processes exist already.
    if not launch.strategies or any(run.within for run in launch.runs):
        return []
    methods = {strategy: method_of_strategy(program, row, strategy) for strategy in launch.strategies}
    refused = [strategy for strategy, method in methods.items() if method not in (row.kernel_method, "unknown")]
    for twin, method in methods.items():
        if method == row.kernel_method and program.strategy_name(twin) != "auto":
            # Where a test chooses between the two, the other one is meant for scripts.
            refused = [strategy for strategy in refused if conditions(strategy) == conditions(twin)]
    return refused


def _remedy(program: Program, strategy: ast.AST, launch: Launch) -> Remedy:
    name = program.strategy_name(strategy)
    twin = 'start_method="fork"' if name == FORKING_CLASS else notebook_twin(name)
    if twin is None:
        return Remedy(f"It has no notebook twin: {_USE_A_SCRIPT}")
    if program.target.platform is Platform.WINDOWS:
        return Remedy(f"Its notebook twin forks, which Windows cannot: {_USE_A_SCRIPT}")
    launcher = program.qualified_name(launch.call.func)
    arguments = fabric_arguments(name) if launch.launcher.lacks_twin_names else None
    if arguments:
        twin = FORKING_CLASS + arguments
    if module_of(strategy) is not program.main or (arguments and not isinstance(parent(strategy), ast.keyword)):
        return Remedy(f"Use `{twin}`.")
    is_safe = not _is_compared(program, name)
    if isinstance(strategy, ast.Call):
        fix = Fix("Fork", partial(set_argument, strategy, "start_method", None, literal(program.main, "fork")))
    elif arguments:
        fix = Fix(f"Use {twin}", partial(_use_class, strategy, launcher.partition(".")[0], arguments), is_safe)
    else:
        renamed = text(strategy).replace(name, twin)
        fix = Fix(f"Use {twin}", lambda: [replace(strategy, renamed)], is_safe)
    return Remedy(f"The fix uses `{twin}`, which forks.", fix)


def _is_compared(program: Program, name: str) -> bool:
    """Tells whether the notebook tests some value for a strategy's name."""
    for node in program.main.nodes:
        if isinstance(node, ast.Constant) and node.value == name:
            test = parent(node)
            if isinstance(test, ast.Tuple | ast.List | ast.Set):
                test = parent(test)
            if isinstance(test, ast.Compare | ast.MatchValue):
                return True
    return False


def _use_class(strategy: ast.AST, package: str, arguments: str) -> list[Edit]:
    home = fabric_strategies(package)
    name, imports = refer_to(f"{home}.{FORKING_CLASS}", strategy, statement=f"from {home} import {FORKING_CLASS}")
    return [*imports, replace(strategy, name + styled(module_of(strategy), arguments))]


RULE = Rule("lightning-strategy", __doc__, check, symptoms=("is not compatible with an interactive environment",))
