"""`xmp.spawn` is given a number of processes that PJRT rejects, or a sampler relies on that number.

## What fails

From torch_xla 2.6, `nprocs` may only be 1 or None. Anything else raises `ValueError: Unsupported nprocs (8)`, even on
eight devices. Under XRT the device count was the only other value allowed, so it meant "all".

A sampler that is given the same count fails silently where the number of devices differs: with `num_replicas=8` on
two devices, three quarters of the data are never seen.

## The fix

```python
sampler = DistributedSampler(rows, num_replicas=8, rank=index)
xmp.spawn(train, nprocs=8)
xmp.spawn(train, nprocs=FLAGS["cores"])
```
```python
sampler = DistributedSampler(rows, num_replicas=xr.world_size(), rank=index)
xmp.spawn(train, nprocs=None)
xmp.spawn(train, nprocs=1 if FLAGS["cores"] == 1 else None)
```

The variable keeps its value, since it often sizes other things. In a dict of keywords the entry is changed, which is
unsafe if other code reads the dict. `num_shards=` is treated like `num_replicas=`.
Where the launch names no count, the fix for a sampler's fixed count is unsafe. A learning rate that is multiplied by
the count is reported without a fix, because changing it changes the training.

## Left alone

- `nprocs=1`, which runs the worker in the calling process, and variables that are only ever 1 or None.
- A command-line option whose default is 1 or None, or cannot be seen.
- A launch under `pytest.raises` or `assertRaises`.
- An `nprocs` entry that a dict of keywords only gets under a condition.
- A sampler with another count, or whose rank is computed, as in model parallelism.

## What was run

The errors and the fixes were run with torch_xla 2.9 on two CPU devices. What TPUs and other versions do was read in
torch_xla's source and issues.
"""

import ast
import re
from collections.abc import Iterator
from functools import partial

from spawnfix.codemods.rule import Problem, Rule
from spawnfix.cures.remedy import Fix
from spawnfix.cures.xla import only_in_workers, xla_name
from spawnfix.documents.edits import Edit
from spawnfix.editing.expressions import operand
from spawnfix.editing.statements import replace
from spawnfix.libraries.launchers import XMP_SPAWN
from spawnfix.libraries.xla import XR
from spawnfix.old import called_until, constant, expects_error, launch_calls, origins, program_of
from spawnfix.processes.counts import asks_runtime, is_same_count, is_unseen_option, option_default
from spawnfix.processes.launches import Launch
from spawnfix.program import Program
from spawnfix.syntax.facts import fact
from spawnfix.syntax.nodes import (
    END,
    ancestors,
    argument,
    called_name,
    function_of,
    inside,
    parent,
    statement_of,
    where,
)

_LEARNING_RATE = re.compile(r"(?i)(?<![a-z])(?:lr|learning_rate)(?![a-z])")


def check(program: Program) -> Iterator[Problem]:
    found: dict[ast.AST, Problem] = {}
    for launch in launch_calls(program):
        if launch.launcher.family == "xla" and launch.starts_processes:
            for problem in (*_rejected_count(launch), *_samplers(launch), *_scaled_rates(launch)):
                found.setdefault(problem.node, problem)
    return iter(found.values())


def _rejected_count(launch: Launch) -> Iterator[Problem]:
    count = launch.count
    if launch.launcher is not XMP_SPAWN or count is None or expects_error(launch.call):
        return
    if all(map(is_unseen_option, origins(count))) or _is_optional(count, launch.call):
        return
    values = [o.value if isinstance(o, ast.Constant) else option_default(o) for o in origins(count)]
    if not (rejected := [value for value in values if value not in (None, 1)]):
        return
    number = next((value for value in rejected if type(value) is int), None)
    error = f"`Unsupported nprocs ({number})`" if number else "`Unsupported nprocs` unless this is 1 or None"
    if number and len(rejected) < len(values):
        error += f" whenever this is {number}"
    place = count if program_of(count) is program_of(launch.call) else launch.call
    is_safe = inside(count, launch.call) or _is_only_unpacked(launch.call)
    note = "." if is_safe else ", in a dict that other code reads too."
    if isinstance(count, ast.Constant) or all(map(asks_runtime, origins(count))):
        fix = Fix("Use all devices", lambda: [replace(count, "None")], is_safe)
        yield Problem(place, f"PJRT raises {error}. The fix passes None, which uses all devices{note}", fix)
    else:
        fix = Fix("Use one device or all", partial(_one_or_all, count), is_safe)
        yield Problem(place, f"PJRT raises {error}. The fix keeps 1, and otherwise uses all devices{note}", fix)


def _is_optional(count: ast.expr, call: ast.Call) -> bool:
    """Whether it is an entry that a dict of keywords only gets under some condition, which its author has weighed."""
    return any(isinstance(outer, ast.If | ast.IfExp) and not inside(call, outer) for outer in ancestors(count))


def _is_only_unpacked(call: ast.Call) -> bool:
    """Whether the dicts of keywords that the call is given serve nothing but this launcher."""
    tables = [keyword.value for keyword in call.keywords if keyword.arg is None]
    reads = program_of(call).index.reads
    uses = [use for table in tables if isinstance(table, ast.Name) for use in reads[table.id]]
    own = {keyword for launch in launch_calls(program_of(call)) for keyword in launch.call.keywords if not keyword.arg}
    is_filled = [isinstance(getattr(parent(use), "ctx", None), ast.Store) for use in uses]
    return bool(uses) and all(filled or parent(use) in own for use, filled in zip(uses, is_filled, strict=True))


def _one_or_all(count: ast.expr) -> list[Edit]:
    match count:
        case ast.IfExp(body=ast.Constant() as one, orelse=ast.Constant() as other):
            return [replace(choice, "None") for choice in (one, other) if choice.value != 1]
    return [replace(count, f"1 if {operand(count)} == 1 else None")]


def _samplers(launch: Launch) -> Iterator[Problem]:
    program = program_of(launch.call)
    names_no_count = launch.count is None or constant(launch.count) is None
    for call in (node for node in launch.nodes() if isinstance(node, ast.Call) and function_of(node)):
        is_sampler = called_name(call) == "DistributedSampler"
        replicas = argument(call, "num_replicas", 1 if is_sampler else None) or argument(call, "num_shards")
        rank = argument(call, "rank", 2 if is_sampler else None)
        if replicas is None or isinstance(rank, ast.BinOp) or _follows_devices(replicas):
            continue
        is_same = is_same_count(replicas, launch) or all(map(asks_runtime, origins(replicas)))
        fixed = constant(replicas)
        if not (is_same or (names_no_count and type(fixed) is int and fixed > 1)):
            continue
        is_own = program_of(replicas) is program
        message = (
            f"The number of replicas{'' if is_own else f' at {where(replicas, launch.call)}'} is fixed, but PJRT "
            "uses all devices: with fewer, part of the data is silently skipped. "
        )
        if is_own:
            fix = Fix("Use the world size", partial(_use_world_size, replicas), safe=is_same)
            yield Problem(replicas, message + "The fix asks for the world size.", fix)
        else:
            yield Problem(launch.call, message + "Use `torch_xla.runtime.world_size()` there.")


def _follows_devices(replicas: ast.expr) -> bool:
    return any(asks_runtime(origin) and function_of(origin) for origin in origins(replicas))


def _use_world_size(replicas: ast.expr) -> list[Edit]:
    name, imports = xla_name(f"{XR}.world_size", replicas)
    if function_of(replicas) in called_until(program_of(replicas), END):
        return [*imports, *only_in_workers(replicas, f"{name}()", operand(replicas))]
    return [*imports, replace(replicas, f"{name}()")]


def _scaled_rates(launch: Launch) -> Iterator[Problem]:
    for factor in _rate_factors(program_of(launch.call)) if launch.count else ():
        if is_same_count(factor, launch, by_value=False) and not _follows_devices(factor):
            yield Problem(
                factor,
                "This learning rate is scaled by a fixed count, but PJRT uses all devices, however many. "
                "If it should follow them, multiply by `torch_xla.runtime.world_size()` in the worker.",
            )


@fact
def _rate_factors(program: Program) -> list[ast.expr]:
    trees = [source.parsed.tree for source in program.sources if _LEARNING_RATE.search(source.text)]
    nodes = (node for tree in trees if tree for node in ast.walk(tree))
    products = [node for node in nodes if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult)]
    return [factor for product in products if _sets_rate(product) for factor in (product.left, product.right)]


def _sets_rate(product: ast.BinOp) -> bool:
    if isinstance(keyword := parent(product), ast.keyword):
        return _LEARNING_RATE.search(keyword.arg or "") is not None
    statement = statement_of(product)
    return isinstance(statement, ast.Assign) and _LEARNING_RATE.search(ast.unparse(statement.targets[0])) is not None


RULE = Rule("xla-nprocs", __doc__, check, symptoms=("Unsupported nprocs",))
