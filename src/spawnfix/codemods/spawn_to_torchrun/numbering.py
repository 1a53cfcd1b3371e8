"""The expressions by which the ranks tell torch which of how many they are."""

import ast

from spawnfix.cures.rank_settings import group_set_ups, overrides
from spawnfix.processes.launches import Launch
from spawnfix.program import Program
from spawnfix.syntax.nodes import argument


def world_sizes(program: Program, launch: Launch) -> list[ast.expr]:
    return _given(program, launch, "world_size", 3)


def ranks(program: Program, launch: Launch) -> list[ast.expr]:
    return _given(program, launch, "rank", 4)


def _given(program: Program, launch: Launch, name: str, position: int) -> list[ast.expr]:
    """Returns the values for a parameter of `init_process_group`, and for the variable of the same name."""
    found = [argument(set_up, name, position) for set_up in group_set_ups(program, launch)]
    for override in overrides(program, launch):
        if override.variable == name.upper():
            found.append(override.value)
    return [_unconverted(program, value) for value in found if value]


def _unconverted(program: Program, value: ast.expr) -> ast.expr:
    match value:
        case ast.Call(func=func, args=[inner]) if program.qualified_name(func) in ("str", "int"):
            return _unconverted(program, inner)
        case ast.JoinedStr(values=[ast.FormattedValue(value=inner)]):
            return inner
    return value
