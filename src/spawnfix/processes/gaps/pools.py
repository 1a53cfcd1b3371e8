"""What the processes of a pool lack under every start method: all that the parent does once the pool is made."""

import ast
from bisect import bisect_left
from collections.abc import Iterator

from spawnfix.libraries.launchers import Start
from spawnfix.processes.gaps.imported_state import runs_at_import
from spawnfix.processes.launches import Launch, Run
from spawnfix.processes.primitives import is_shared
from spawnfix.processes.reimport import imports_script
from spawnfix.project.entry import Entry
from spawnfix.semantics.order import Route, precedes
from spawnfix.semantics.routes import routes
from spawnfix.semantics.writes import Write, is_same_write, writes_to
from spawnfix.syntax.facts import fact
from spawnfix.syntax.nodes import Definition, Position, end, function_of, moment_of, start, top_statement, where
from spawnfix.syntax.scopes import owner_of


def runs_after_pool(run: Run, node: ast.AST) -> bool:
    """Tells whether the parent can come to the node between starting a pool's processes and giving it this task."""
    if not run.send.is_task:
        return False
    for task in routes(run.entry, run.send.call):
        pools = [route for route in routes(run.entry, run.launch.call) if route.position < task.position]
        if moment_of(task.first) is not run.at or not pools:
            continue
        for started in _starts_of(run.launch, pools[-1]):
            if any(_is_between(route, pools[-1], started, task) for route in routes(run.entry, node)):
                return True
    return False


def _starts_of(launch: Launch, pool: Route) -> list[Route]:
    """Returns the routes on which a pool that is made on this one starts. An executor waits for its first task."""
    if launch.launcher.start is not Start.TASK:
        return [pool]
    found = []
    for call in launch.tasks:
        found += [route for route in routes(launch.entry, call) if pool.position < route.position]
    return found


def _is_between(route: Route, pool: Route, started: Route, task: Route) -> bool:
    if route.position < pool.position or not precedes(started, route) or not precedes(route, task):
        return False
    # It may be between them only across two rounds of a loop. That does no harm if each round has its own pool.
    return started.position < route.position < task.position or not precedes(route, pool)


def doubts_about_late_writes(launch: Launch) -> Iterator[str]:
    """Yields, as clauses, the globals that a task needs and that the parent writes once its pool has started."""
    for run in launch.runs:
        if not run.send.is_task or run.at is None or run.within:
            continue
        for write in _writes_near(run, run.at):
            if runs_after_pool(run, write.node) and _is_missed(run, write):
                yield f"its processes have started before {where(write.node)} gives `{write.name}` its value"


def _writes_near(run: Run, at: ast.stmt) -> list[Write]:
    """Returns the writes that can lie between a task and its pool by their place alone, which spares most routes."""
    at_top, in_functions = _writes_for_functions(run.entry)
    first = bisect_left(at_top, start(run.launch.runs[0].at), key=_place)
    last = bisect_left(at_top, end(top_statement(at)), key=_place)
    return at_top[first:last] + in_functions


@fact
def _writes_for_functions(entry: Entry) -> tuple[list[Write], list[Write]]:
    """Returns the definitions, and the writes to globals that functions read: those at the top level, and the rest."""
    index = entry.main.index
    at_top: list[Write] = []
    in_functions: list[Write] = []
    for name in index.globals.bindings | index.globals.outer_writes:
        is_code = any(isinstance(binding.node, Definition) for binding in index.globals.all(name))
        if is_code or any(function_of(read) and owner_of(read).parent is None for read in index.reads[name]):
            for write in writes_to(entry, name):
                (in_functions if function_of(write.node) else at_top).append(write)
    return sorted(at_top, key=_place), in_functions


def _place(write: Write) -> Position:
    return start(write.node)


def _is_missed(run: Run, write: Write) -> bool:
    entry = run.entry
    if imports_script(run.launch) and runs_at_import(entry, write.node):
        return False
    earlier = [other for other in writes_to(entry, write.name) if start(other.node) < start(write.node)]
    if isinstance(write.node, ast.alias) and earlier and is_same_write(earlier[-1].node, write.node):
        return False
    if write.binding is None and any(is_shared(entry, each.value) for each in entry.main.index.globals.all(write.name)):
        return False
    if isinstance(write.node, Definition) and write.node in run.sent.certain:
        return True
    # Few programs get this far, and the others are spared the import.
    from spawnfix.processes.gaps.script_globals import children_of

    children = children_of(entry, run.launch)
    return children is not None and children.depend_on(write, run)
