"""Samplers, learning rates and loops that rely on a fixed number of replicas."""

import ast
import re
from collections.abc import Iterator
from functools import partial

from spawnfix.codemods.rule import Problem
from spawnfix.codemods.xla_nprocs.count import is_runtime_count
from spawnfix.cures.remedy import Fix
from spawnfix.cures.xla import only_in_workers, xla_name
from spawnfix.documents.edits import Edit
from spawnfix.editing.expressions import operand
from spawnfix.editing.statements import replace
from spawnfix.libraries.xla import XR
from spawnfix.processes.counts import asks_runtime, is_same_count
from spawnfix.processes.launches import Launch
from spawnfix.processes.sides import modules_of_children
from spawnfix.program import Program
from spawnfix.syntax.facts import fact
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import (
    argument,
    called_name,
    function_of,
    last_word,
    parent,
    statement_of,
    walk,
    where,
)

_LEARNING_RATE = re.compile(r"(?i)(?<![a-z])(?:lr|learning_rate)(?![a-z])")


def samplers(program: Program, launch: Launch) -> Iterator[Problem]:
    names_no_count = launch.count is None or program.constant(launch.count) is None
    for replicas in _replica_counts(launch):
        if _follows_devices(program, replicas):
            continue
        is_same = is_same_count(launch, replicas) or is_runtime_count(program, replicas)
        fixed = program.constant(replicas)
        if not is_same and not (names_no_count and type(fixed) is int and fixed > 1):
            continue
        fault = "is fixed, but PJRT uses all devices: with fewer, part of the data is silently skipped."
        if module_of(replicas) is program.main:
            fix = Fix("Use the world size", partial(_use_world_size, program, replicas), safe=is_same)
            yield Problem(replicas, f"The number of replicas {fault} The fix asks for the world size.", fix)
        else:
            subject = f"The number of replicas at {where(replicas)}"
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


def scaled_rates(program: Program, launch: Launch) -> Iterator[Problem]:
    if launch.count is None:
        return
    for factor in _rate_factors(program):
        if is_same_count(launch, factor, by_value=False) and not _follows_devices(program, factor):
            yield Problem(
                factor,
                "This learning rate is scaled by a fixed count, but PJRT uses all devices, however many. "
                "If it should follow them, multiply by `torch_xla.runtime.world_size()` in the worker.",
            )


def loops_over_replicas(program: Program, launch: Launch) -> Iterator[Problem]:
    """Reports where the parent goes through the replicas after the launch, as it does to collect their results."""
    for call in program.index.calls["range"]:
        if len(call.args) != 1 or launch.children_run(call) or launch.first_steps(call, parent_only=True):
            continue
        count = call.args[0]
        if not is_same_count(launch, count, by_value=False):
            continue
        if program.constant(count) != 1 and not is_runtime_count(program, count):
            yield Problem(
                call,
                "This expects a fixed count of replicas, but PJRT uses all devices, however many. "
                "Have the worker save `torch_xla.runtime.world_size()`, and go by that.",
            )


@fact
def _rate_factors(program: Program) -> list[ast.expr]:
    found = []
    for node in program.main.nodes:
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
