"""When a module needs the notebook's run-time values: before launches, and before the notebook runs its code."""

import ast

from spawnfix.codemods.worker_in_main.blockers import BlockedError, Reason
from spawnfix.codemods.worker_in_main.handover import (
    Line,
    Need,
    handover_calls,
    listed,
    place_lines,
    starting_statements,
)
from spawnfix.codemods.worker_in_main.layout import Module
from spawnfix.codemods.worker_in_main.meanings import Meanings
from spawnfix.codemods.worker_in_main.stranded import made_by_children
from spawnfix.codemods.worker_in_main.units import unit_of
from spawnfix.old import Reach, launches, moments, program_of, run_in_parent
from spawnfix.program import Program
from spawnfix.syntax.nodes import END, Loop, block_of, inside, parent, start, top_statement


def share_lines(module: Module, meanings: Meanings) -> list[Line]:
    """Raises BlockedError where no line could keep the module's copy of a name current."""
    notebook, values = meanings.notebook, module.values
    if not values:
        return []
    owners = {*module.statements, module.existing}

    def read_by(*reaches: Reach) -> frozenset[str]:
        reads = (read for found in reaches for read in found.reads)
        return frozenset(r.name.id for r in reads if r.name.id in values and meanings.owner_of(r.code) in owners)

    # `here` holds what this process, or a fork of it, reads from the module.
    here = {s: read_by(run_in_parent(notebook, s)) for s in meanings.statements if s not in meanings.moved}
    needs: dict[ast.stmt, Need] = {}
    for launch in launches(notebook):
        if launch.imports_main:
            for statement, runs in starting_statements(launch, at_creation=True).items():
                names = frozenset(n for run in runs for n in read_by(*run.reaches) - made_by_children(run))
                if unit_of(statement) not in meanings.moved and (names or start(statement) > start(module.anchor)):
                    needs[statement] = needs.get(statement, Need()) | Need(names, frozenset([names]))
        else:
            for statement, runs in starting_statements(launch, at_creation=False).items():
                here[statement] = here.get(statement, frozenset()) | read_by(*(f for run in runs for f in run.reaches))
    for statement, names in here.items():
        if names and unit_of(statement) not in meanings.moved:
            needs[statement] = needs.get(statement, Need()) | Need(names)
    rebinds = _rebinds(notebook, values, meanings, here)
    existing = [c for f, calls in handover_calls(notebook).items() if program_of(f) is module.existing for c in calls]
    lines = place_lines(needs, rebinds, existing)
    if lines and start(lines[0].statement) < start(module.anchor):
        raise BlockedError(Reason.POOL_FIRST, module.anchor, min(lines[0].need.names))
    return lines + _closing_line(lines, existing, needs, rebinds) if lines else []


def _closing_line(
    lines: list[Line], existing: list[ast.Call], needs: dict[ast.stmt, Need], rebinds: dict[ast.stmt, set[str]]
) -> list[Line]:
    """One more after the last rebinding, for the cells that the user will add."""
    listed_at = {name: start(line.statement) for line in lines for name in line.need.names}
    for call in existing:
        listed_at |= {name: max(start(call), listed_at.get(name, start(call))) for name in listed(call)}
    stale = {
        s: late for s, names in rebinds.items() if (late := {n for n in names if start(s) >= listed_at.get(n, END)})
    }
    if not stale:
        return []
    last = top_statement(max([*stale, *needs], key=start))
    names = frozenset().union(*stale.values())
    if block_of(last)[-1] is not last or not isinstance(last, ast.Expr):
        return [Line(last, Need(names), follows=True)]
    # The cell shows the value of its last line.
    is_clear = last not in stale and not needs.get(last, Need()).starts
    return [Line(last, Need(names))] if is_clear else []


def _rebinds(
    notebook: Program, values: set[str], meanings: Meanings, here: dict[ast.stmt, frozenset[str]]
) -> dict[ast.stmt, set[str]]:
    found: dict[ast.stmt, set[str]] = {}
    loops = [statement for statement in here if isinstance(statement, Loop)]
    for binding in (b for name in sorted(values) for b in notebook.index.globals.all(name)):
        if binding.is_outer_write and unit_of(binding.node) in meanings.moved:
            continue
        for at in filter(None, moments(binding.node)):
            found.setdefault(at, set()).add(binding.name)
            is_midway = binding.is_outer_write or isinstance(parent(binding.node), ast.NamedExpr)
            readers = [*([at] if is_midway else []), *(loop for loop in loops if inside(at, loop))]
            if any(binding.name in here.get(reader, ()) for reader in readers):
                raise BlockedError(Reason.REBOUND, binding.node, binding.name)
    return found
