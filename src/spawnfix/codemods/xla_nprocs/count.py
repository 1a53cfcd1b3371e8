"""A number of processes that PJRT rejects."""

import ast
from collections.abc import Iterator
from functools import partial

from spawnfix.codemods.rule import Problem
from spawnfix.cures.remedy import Fix
from spawnfix.documents.edits import Edit
from spawnfix.editing.expressions import operand
from spawnfix.editing.statements import insert_before, replace
from spawnfix.processes.counts import asks_runtime, is_count_left_open, option_default
from spawnfix.processes.launches import Launch
from spawnfix.program import Program
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import (
    inside,
    parent,
    statement_of,
)


def rejected_count(program: Program, launch: Launch) -> Iterator[Problem]:
    count = launch.count
    if count is None or launch.sends[0].expects_error or is_count_left_open(launch):
        return
    error = _error_for(program, count)
    if error is None:
        return
    is_safe = inside(count, launch.call) or _is_only_unpacked(program, launch.call)
    if isinstance(count, ast.Constant) or is_runtime_count(program, count):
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


def is_runtime_count(program: Program, count: ast.expr) -> bool:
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
    choice = replace(count, f"1 if {operand(count)} == 1 else None")
    return [*insert_before(statement_of(count), "# PJRT takes only nprocs=1, or None for all devices"), choice]
