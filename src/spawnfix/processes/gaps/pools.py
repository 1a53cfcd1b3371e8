"""What the processes of a pool lack under every start method: all that the parent does once the pool is made."""

import ast
from bisect import bisect_left
from collections.abc import Iterator

from spawnfix.libraries.launchers import Start
from spawnfix.processes.launches import Launch, Run
from spawnfix.processes.primitives import is_shared
from spawnfix.project.entry import Entry
from spawnfix.semantics.order import precedes
from spawnfix.semantics.routes import routes
from spawnfix.semantics.writes import Write, all_writes, is_same_write, writes_to
from spawnfix.syntax.flow import Moment
from spawnfix.syntax.nodes import Definition, function_of, moment_of, start, where
from spawnfix.syntax.scopes import owner_of


def runs_after_pool(run: Run, node: ast.AST) -> bool:
    """Tells whether the parent can come to the node between making a pool and giving it this task."""
    if not run.send.is_task:
        return False
    entry = run.entry
    for task in routes(entry, run.send.call):
        pools = [route for route in routes(entry, run.launch.call) if route.position < task.position]
        if moment_of(task.first) is not run.at or not pools:
            continue
        for route in routes(entry, node):
            if pools[-1].position < route.position and precedes(route, task):
                return True
    return False


def late_for_pool(launch: Launch) -> Iterator[str]:
    """Yields, as clauses, the globals that a task needs and that the parent writes once its pool has forked."""
    tasks = [run for run in launch.runs if run.send.is_task and run.at and not run.within]
    if launch.method != "fork" or function_of(launch.call) or not tasks:
        return
    entry = launch.entry
    for run in tasks:
        # An executor forks all its processes for its first task.
        forked = min((each.at for each in tasks), key=start) if launch.launcher.start is Start.TASK else run.starts[0]
        for write in _writes_between(entry, forked, run.at):
            if _needs(run, write):
                yield f"its processes have started before {where(write.node)} gives `{write.name}` its value"


def _writes_between(entry: Entry, first: Moment, last: Moment) -> list[Write]:
    statements = entry.main.index.statements
    if bisect_left(statements, start(last), key=start) - bisect_left(statements, start(first), key=start) < 2:
        return []
    found = []
    for write in all_writes(entry):
        is_between = function_of(write.node) is None and start(first) < start(moment_of(write.node)) < start(last)
        if is_between and not (write.binding and write.binding.kind == "import" and _is_repeated(entry, write)):
            found.append(write)
    return found


def _is_repeated(entry: Entry, write: Write) -> bool:
    earlier = [other for other in writes_to(entry, write.name) if start(other.node) < start(write.node)]
    return bool(earlier) and is_same_write(earlier[-1].node, write.node)


def _needs(run: Run, write: Write) -> bool:
    if write.node in run.sent.certain and isinstance(write.node, Definition):
        return True
    bindings = run.entry.main.index.globals.all(write.name)
    if write.binding is None and any(is_shared(run.entry, binding.value) for binding in bindings):
        return False
    reads = [read for read in run.entry.main.index.reads[write.name] if owner_of(read).parent is None]
    return any(graph.runs(read) for graph in run.children for read in reads)
