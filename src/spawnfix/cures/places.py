"""Where a line goes that has to run before some launches."""

import ast
from collections.abc import Iterable

from spawnfix.processes.launches import Launch
from spawnfix.processes.unknown_sends import earlier_starts
from spawnfix.program import Program
from spawnfix.semantics.entry_points import entry_points_to
from spawnfix.syntax.guards import is_guard
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import parent, start, statement_of


def first_launching(program: Program, launches: Iterable[Launch]) -> ast.stmt:
    """Returns the first statement that leads to one of the launches, at the top level or directly under a guard."""
    firsts: list[ast.AST] = []
    for launch in launches:
        moments = [run.at for run in launch.runs if run.at and module_of(run.at) is program.main]
        firsts += moments or ([launch.call] if launch.is_own else entry_points_to(program, launch.call))
        firsts += earlier_starts(program, launch.call)
    statement = statement_of(min(firsts, key=start))
    while not isinstance(outer := parent(statement), ast.Module) and not is_guard(outer):
        statement = statement_of(outer)
    return statement
