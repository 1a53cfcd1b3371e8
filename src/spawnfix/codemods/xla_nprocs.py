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
from dataclasses import replace as with_fields
from functools import partial

from spawnfix.codemods.rule import Problem, Rule
from spawnfix.cures.remedy import Fix
from spawnfix.cures.xla import only_in_workers, xla_name
from spawnfix.documents.edits import Edit
from spawnfix.editing.expressions import operand
from spawnfix.editing.statements import replace
from spawnfix.libraries.xla import XR
from spawnfix.processes.counts import asks_runtime, is_count_left_open, is_same_count, option_default
from spawnfix.processes.launches import Launch
from spawnfix.processes.sides import modules_of_children
from spawnfix.processes.xla_usage import xla_launches
from spawnfix.program import Program
from spawnfix.syntax.facts import fact
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import (
    argument,
    called_name,
    function_of,
    inside,
    last_word,
    parent,
    statement_of,
    walk,
    where,
)

_LEARNING_RATE = re.compile(r"(?i)(?<![a-z])(?:lr|learning_rate)(?![a-z])")


def check(program: Program) -> Iterator[Problem]:
    found: dict[ast.AST, Problem] = {}
    for launch in xla_launches(program):
        problems = [*_rejected_count(program, launch), *_samplers(program, launch), *_scaled_rates(program, launch)]
        for problem in problems:
            first = found.get(problem.node, problem)
            found[problem.node] = with_fields(first, launches=(*first.launches, launch))
    yield from found.values()


def _rejected_count(program: Program, launch: Launch) -> Iterator[Problem]:
    count = launch.count
    if count is None or launch.sends[0].expects_error or is_count_left_open(launch):
        return
    error = _error_for(program, count)
    if error is None:
        return
    is_safe = inside(count, launch.call) or _is_only_unpacked(program, launch.call)
    if isinstance(count, ast.Constant) or _is_runtime_count(program, count):
        fix = Fix("Use all devices", lambda: [replace(count, "None")], is_safe)
        effect = "passes None, which uses all devices"
    else:
        fix = Fix("Use one device or all", partial(_one_or_all, count), is_safe)
        effect = "keeps 1, and otherwise uses all devices"
    if not is_safe:
        effect += ", in a dict that other code reads too"
    place = count if module_of(count) is program.main else launch.call
    yield Problem(place, f"PJRT raises {error}. The fix {effect}.", fix)


def _error_for(program: Program, count: ast.expr) -> str | None:
    """Returns the words for what PJRT says to a count, or None if it is always 1 or None."""
    values = []
    for origin in program.origins(count):
        values.append(origin.value if isinstance(origin, ast.Constant) else option_default(program, origin))
    rejected = [value for value in values if value not in (None, 1)]
    if not rejected:
        return None
    numbers = [value for value in rejected if type(value) is int and value]
    if not numbers:
        return "`Unsupported nprocs` unless this is 1 or None"
    error = f"`Unsupported nprocs ({numbers[0]})`"
    if len(rejected) < len(values):
        error += f" whenever this is {numbers[0]}"
    return error


def _is_runtime_count(program: Program, count: ast.expr) -> bool:
    return all(asks_runtime(program, origin) for origin in program.origins(count))


def _is_only_unpacked(program: Program, call: ast.Call) -> bool:
    """Tells whether the dicts of keywords that the call is given are only filled, and unpacked into launchers."""
    launch_calls = {launch.call for launch in program.launch_calls()}
    uses = []
    for keyword in call.keywords:
        if keyword.arg is None and isinstance(keyword.value, ast.Name):
            uses += program.index.reads[keyword.value.id]
    for use in uses:
        match parent(use):
            case ast.Subscript(ctx=ast.Store()):
                continue
            case ast.keyword(arg=None) as keyword if parent(keyword) in launch_calls:
                continue
        return False
    return bool(uses)


def _one_or_all(count: ast.expr) -> list[Edit]:
    match count:
        case ast.IfExp(body=ast.Constant() as one, orelse=ast.Constant() as other):
            return [replace(choice, "None") for choice in (one, other) if choice.value != 1]
    return [replace(count, f"1 if {operand(count)} == 1 else None")]


def _samplers(program: Program, launch: Launch) -> Iterator[Problem]:
    names_no_count = launch.count is None or program.constant(launch.count) is None
    for replicas in _replica_counts(launch):
        if _follows_devices(program, replicas):
            continue
        is_same = is_same_count(launch, replicas) or _is_runtime_count(program, replicas)
        fixed = program.constant(replicas)
        if not is_same and not (names_no_count and type(fixed) is int and fixed > 1):
            continue
        fault = "is fixed, but PJRT uses all devices: with fewer, part of the data is silently skipped."
        if module_of(replicas) is program.main:
            fix = Fix("Use the world size", partial(_use_world_size, program, replicas), safe=is_same)
            yield Problem(replicas, f"The number of replicas {fault} The fix asks for the world size.", fix)
        else:
            subject = f"The number of replicas at {where(replicas, launch.call)}"
            yield Problem(launch.call, f"{subject} {fault} Use `torch_xla.runtime.world_size()` there.")


def _replica_counts(launch: Launch) -> list[ast.expr]:
    """Returns the numbers of parts into which the children split their data, one for each of their ranks."""
    calls = []
    for module in modules_of_children(launch):
        index = module.index
        calls += [*index.calls["DistributedSampler"], *index.keywords["num_replicas"], *index.keywords["num_shards"]]
    found = []
    for call in filter(launch.children_run, dict.fromkeys(calls)):
        if called_name(call) == "DistributedSampler":
            replicas, rank = argument(call, "num_replicas", 1), argument(call, "rank", 2)
        else:
            replicas, rank = argument(call, "num_replicas") or argument(call, "num_shards"), argument(call, "rank")
        if replicas and not isinstance(rank, ast.BinOp):
            found.append(replicas)
    return found


def _follows_devices(program: Program, count: ast.expr) -> bool:
    """Tells whether a function asks the runtime for the count. The top level would get the parent's answer."""
    return any(asks_runtime(program, origin) and function_of(origin) for origin in program.origins(count))


def _use_world_size(program: Program, replicas: ast.expr) -> list[Edit]:
    name, imports = xla_name(program, f"{XR}.world_size", replicas)
    if program.evident_routes(replicas):
        return [*imports, *only_in_workers(replicas, f"{name}()", operand(replicas))]
    return [*imports, replace(replicas, f"{name}()")]


def _scaled_rates(program: Program, launch: Launch) -> Iterator[Problem]:
    if launch.count is None:
        return
    for factor in _rate_factors(program):
        if is_same_count(launch, factor, by_value=False) and not _follows_devices(program, factor):
            yield Problem(
                factor,
                "This learning rate is scaled by a fixed count, but PJRT uses all devices, however many. "
                "If it should follow them, multiply by `torch_xla.runtime.world_size()` in the worker.",
            )


@fact
def _rate_factors(program: Program) -> list[ast.expr]:
    found = []
    for node in program.main.nodes():
        match node:
            case ast.BinOp(op=ast.Mult()) if any(map(_LEARNING_RATE.search, _names_given_to(node))):
                found += [node.left, node.right]
    return found


def _names_given_to(value: ast.expr) -> list[str]:
    """Returns the keyword that a value is passed by, or the names and keys in the target of its assignment."""
    holder, statement = parent(value), statement_of(value)
    if isinstance(holder, ast.keyword):
        return [holder.arg or ""]
    if not isinstance(statement, ast.Assign):
        return []
    found = []
    for node in walk(statement.targets[0]):
        found.append(str(node.value) if isinstance(node, ast.Constant) else last_word(node))
    return found


RULE = Rule("xla-nprocs", __doc__, check, symptoms=("Unsupported nprocs",))
