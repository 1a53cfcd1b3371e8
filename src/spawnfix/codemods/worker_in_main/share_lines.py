"""When a module needs the notebook's run-time values: before launches, and before the notebook runs its code."""

import ast

from spawnfix.codemods.worker_in_main import blockers
from spawnfix.codemods.worker_in_main.handover_lines import Line, Need, place_lines
from spawnfix.codemods.worker_in_main.layout import WorkerModule
from spawnfix.codemods.worker_in_main.name_resolution import NameResolution, may_be_set_through_globals
from spawnfix.codemods.worker_in_main.notebook_use import reads_in_kernel
from spawnfix.cures.remedy import BlockedError
from spawnfix.processes.gaps.notebook import made_by_children
from spawnfix.processes.handed import handover_calls, listed, starting_statements
from spawnfix.processes.launches import Run
from spawnfix.semantics.needs import Read
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import END, Loop, block_of, inside, parent, start, top_statement
from spawnfix.syntax.scopes import Binding

_NamesAt = dict[ast.stmt, set[str]]


def share_lines(names: NameResolution, module: WorkerModule) -> list[Line]:
    """Returns a module's `share` lines. Raises BlockedError where no line could keep its copy of a name current."""
    if not module.values:
        return []
    read_here = _read_in_kernel(names, module)
    needs = _needs_of_fresh_children(names, module)
    for statement, values in read_here.items():
        if values and not names.moves(statement):
            needs[statement] = needs.get(statement, Need()) | Need(frozenset(values))
    rebinds = _rebinds(names, module, read_here)
    existing = []
    for function, calls in handover_calls(names.program).items():
        if module_of(function) is module.existing:
            existing += calls
    lines = place_lines(needs, rebinds, existing)
    if not lines:
        return []
    if start(lines[0].statement) < start(module.anchor):
        raise BlockedError(blockers.bound_after_pool(min(lines[0].need.names), module.anchor))
    return lines + _closing_line(lines, existing, needs, rebinds)


def _values_among(names: NameResolution, module: WorkerModule, reads: list[Read]) -> set[str]:
    """Returns the module's values that its own code looks up in these reads."""
    values, readers = module.values, {*module.statements, module.existing}
    return {read.name.id for read in reads if read.name.id in values and names.reader_of(read.code) in readers}


def _values_for(names: NameResolution, module: WorkerModule, run: Run) -> set[str]:
    found = set()
    for needs in run.needs:
        found |= _values_among(names, module, needs.reads)
    return found


def _read_in_kernel(names: NameResolution, module: WorkerModule) -> _NamesAt:
    """Returns the values that the module's code reads during each statement, in the kernel or in a fork of it."""
    program = names.program
    found: _NamesAt = {}
    for statement in names.users:
        if statement not in names.moved:
            found[statement] = _values_among(names, module, reads_in_kernel(program, statement))
    for launch in program.launches():
        if launch.imports_main:
            continue
        for statement, runs in starting_statements(launch, at_creation=False).items():
            for run in runs:
                found.setdefault(statement, set()).update(_values_for(names, module, run))
    return found


def _needs_of_fresh_children(names: NameResolution, module: WorkerModule) -> dict[ast.stmt, Need]:
    found: dict[ast.stmt, Need] = {}
    for launch in names.program.launches():
        if not launch.imports_main:
            continue
        for statement, runs in starting_statements(launch, at_creation=True).items():
            values = set()
            for run in runs:
                values |= _values_for(names, module, run) - made_by_children(run.entry, run.launch)
            if not names.moves(statement) and (values or start(statement) > start(module.anchor)):
                found[statement] = found.get(statement, Need()) | Need.of_launch(values)
    return found


def _rebinds(names: NameResolution, module: WorkerModule, read_here: _NamesAt) -> _NamesAt:
    """Returns the module's values that each statement of the notebook binds."""
    program = names.program
    found: _NamesAt = {}
    for name in sorted(module.values):
        for binding in program.index.globals.all(name):
            if binding.is_outer_write and names.moves(binding.node):
                continue
            for statement in program.statements_running(binding.node):
                if _is_read_meanwhile(binding, statement, read_here):
                    raise BlockedError(blockers.rebound(name, binding.node))
                found.setdefault(statement, set()).add(name)
        if may_be_set_through_globals(program, name):
            for statement in _writing_to_globals(names):
                found.setdefault(statement, set()).add(name)
    return found


def _writing_to_globals(names: NameResolution) -> list[ast.stmt]:
    """Returns the statements during which the notebook's own code stores into `globals()`."""
    found: list[ast.stmt] = []
    for call in names.program.calls_to("globals"):
        match parent(call):
            case ast.Subscript(ctx=ast.Store()) | ast.Attribute(attr="update") if not names.moves(call):
                found += names.program.statements_running(call)
    return found


def _is_read_meanwhile(binding: Binding, statement: ast.stmt, read_here: _NamesAt) -> bool:
    """Tells whether the module's code can read the name after this binding, with no place for a line in between."""
    is_midway = binding.is_outer_write or isinstance(parent(binding.node), ast.NamedExpr)
    for reader, values in read_here.items():
        is_loop_around = isinstance(reader, Loop) and inside(statement, reader)
        if binding.name in values and (is_loop_around or (is_midway and reader is statement)):
            return True
    return False


def _closing_line(
    lines: list[Line], existing: list[ast.Call], needs: dict[ast.stmt, Need], rebinds: _NamesAt
) -> list[Line]:
    """Returns one more line after the last rebinding, for the cells that the user will add."""
    stale = _rebound_after_last_line(lines, existing, rebinds)
    if not stale:
        return []
    last = top_statement(max([*stale, *needs], key=start))
    need = Need(frozenset().union(*stale.values()))
    if block_of(last)[-1] is not last or not isinstance(last, ast.Expr):
        return [Line(last, need, follows=True)]
    # The cell shows the value of its last line, so ours has to go above that.
    if last in stale or needs.get(last, Need()).by_launch:
        return []
    return [Line(last, need)]


def _rebound_after_last_line(lines: list[Line], existing: list[ast.Call], rebinds: _NamesAt) -> _NamesAt:
    last_listed = {}
    for line in lines:
        last_listed.update(dict.fromkeys(line.need.names, start(line.statement)))
    for call in existing:
        for name in listed(call):
            last_listed[name] = max(start(call), last_listed.get(name, start(call)))
    found = {}
    for statement, rebound in rebinds.items():
        if late := {name for name in rebound if start(statement) >= last_listed.get(name, END)}:
            found[statement] = late
    return found
