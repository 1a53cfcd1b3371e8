"""A notebook as the steps that can be run again one by one: its unindented statements."""

import ast
from dataclasses import dataclass, field

from spawnfix.libraries.containers import MUTATORS
from spawnfix.program import Program
from spawnfix.syntax.flow import resolve
from spawnfix.syntax.nodes import Definition, called_name, function_of, inside, parent, source_of, start, top_statement
from spawnfix.syntax.scopes import Binding, owner_of

_ADD_AGAIN = MUTATORS | {"add_argument", "register"}


@dataclass(eq=False)
class Step:
    statement: ast.stmt
    binds: list[Binding] = field(default_factory=list)
    uses: set[Binding] = field(default_factory=set)
    """It needs these globals: itself, or in the code that it calls or sends."""
    builds_on: set[str] = field(default_factory=set)
    """It binds or adds to these variables, so a second run would not find in them what the first did."""
    launches: bool = False
    """It makes or starts processes."""
    children_import: bool = False
    """Those processes start afresh, and look their code up by name."""
    companions: set[ast.stmt] = field(default_factory=set)
    """These statements make or start the same processes, which cannot be started twice."""

    @property
    def cell(self) -> int:
        return source_of(self.statement).cell


def steps_of(notebook: Program) -> dict[ast.stmt, Step]:
    """Returns the notebook's steps in order, by their statements."""
    steps: dict[ast.stmt, Step] = {}
    for statement in notebook.index.statements:
        top = top_statement(statement)
        notebook.renew_budget()  # The work grows with the square of the notebook's length, and the budget does not.
        step = steps.setdefault(top, Step(top))
        step.uses |= _globals_used(notebook, statement)
        step.builds_on |= _added_to(notebook, statement)
    for name, bindings in notebook.index.globals.bindings.items():
        for binding in bindings:
            step = steps[top_statement(binding.node)]
            step.binds.append(binding)
            step.builds_on.add(name)
    _mark_launches(notebook, steps)
    return steps


def _globals_used(notebook: Program, statement: ast.stmt) -> set[Binding]:
    names = [name for name in notebook.index.reads_in[statement] if owner_of(name).parent is None]
    used = set()
    for name in names:
        if function_of(name) is None:
            used.update(resolve(name))
    for read in notebook.needs(statement, names=_set_going(notebook, statement, names)).reads:
        used.update(read.bindings)
    return {binding for binding in used if binding.scope is notebook.index.globals and not binding.is_outer_write}


def _set_going(notebook: Program, statement: ast.stmt, names: list[ast.Name]) -> list[ast.Name]:
    """Returns those of a statement's names whose code it may run. To define or to rename something runs little."""
    if isinstance(statement, Definition):
        calls = [node for node in notebook.run_when_defined(statement) if isinstance(node, ast.Call)]
        return [name for name in names if function_of(name) is None and any(inside(name, call) for call in calls)]
    if isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Lambda | ast.Name):
        return []
    return names


def _added_to(notebook: Program, statement: ast.stmt) -> set[str]:
    """Returns the variables that a second run of the statement would change a second time."""
    found = set()
    for name in notebook.index.reads_in[statement]:
        if function_of(name) is not None:
            continue
        for change in notebook.changes_through(name):
            is_mutator = isinstance(change.node, ast.Call) and called_name(change.node) in _ADD_AGAIN
            if inside(change.site, statement) and (is_mutator or isinstance(parent(change.node), ast.AugAssign)):
                found.add(name.id)
    return found


def _mark_launches(notebook: Program, steps: dict[ast.stmt, Step]) -> None:
    for launch in notebook.launches():
        for run in launch.runs:
            together = {top_statement(at) for at in (run.at, *run.starts) if at}
            if run.send.is_task:
                # A pool whose workers have died takes no more tasks.
                pools = [
                    made.at for made in launch.sends[0].runs if made.at and run.at and start(made.at) <= start(run.at)
                ]
                together.update(map(top_statement, pools[-1:]))
            for statement in together:
                step = steps[statement]
                step.launches = True
                step.children_import |= launch.imports_main
                if not launch.launcher.loads_data:
                    step.companions |= together
