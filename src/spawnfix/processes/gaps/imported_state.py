"""What a child has once it has imported the script: all that stands outside the guard, and nothing from under it."""

import ast

from spawnfix.libraries.effects import Effect
from spawnfix.processes.launches import Run
from spawnfix.project.entry import Entry
from spawnfix.semantics.effects import effect_of
from spawnfix.semantics.order import Route, precedes
from spawnfix.semantics.routes import evident_routes, routes
from spawnfix.semantics.writes import Write, is_same_write
from spawnfix.syntax.guards import guard_of, tells_processes_apart
from spawnfix.syntax.nodes import function_of, inside, moment_of, statement_of


def runs_at_import(entry: Entry, node: ast.AST) -> bool:
    return any(not route.is_main_only for route in routes(entry, node))


def is_parent_only(entry: Entry, node: ast.AST) -> bool:
    """Tells whether the parent runs the node, and a child that imports the script does not."""
    if function_of(node) is None:
        return guard_of(node) is not None
    return bool(routes(entry, node)) and not runs_at_import(entry, node)


def has_stand_in(entry: Entry, write: Write) -> bool:
    """Tells whether children get the name from the guard's other branch, or from the same statement outside it."""
    if write.binding is None:
        return False
    outside = [other for other in write.binding.scope.bindings.get(write.name, ()) if not guard_of(other.node)]
    guard = guard_of(write.node)
    if guard and any(inside(other.node, guard) for other in outside):
        return True
    if not outside or not write.replaces or not is_same_write(write.node, outside[-1].node):
        return False
    if Effect.VARIES in effect_of(entry, statement_of(write.node)):
        return False
    # `import a.b` binds what `import a` does, but it loads more.
    is_submodule = isinstance(write.node, ast.alias) and "." in write.node.name
    return not is_submodule or any(ast.dump(other.node) == ast.dump(write.node) for other in outside)


def is_too_early(run: Run, later: Write, seen: list[Write]) -> bool:
    """Tells whether the children make a write as they import the script, which the parent makes only after the run.

    `seen` holds the writes whose result the run is meant to get.
    """
    if run.at is None or run.within or not seen or later in seen:
        return False
    if later.replaces and all(is_same_write(write.node, later.node) for write in seen):
        return False
    # Behind a test of the process, it is either kept from the children or meant for them.
    theirs = [route for route in evident_routes(run.entry, later.node) if not _tests_process(route)]
    for own in _sending_routes(run):
        # Without a guard, the children never get beyond the launch.
        if own.is_main_only and any(precedes(own, route) and not precedes(route, own) for route in theirs):
            return True
    return False


def _tests_process(route: Route) -> bool:
    return any(tells_processes_apart(condition.test) for condition in route.conditions)


def _sending_routes(run: Run) -> list[Route]:
    """Returns the routes on which the parent gives the children the work of this run."""
    if run.send.is_task:
        return [route for route in routes(run.entry, run.send.call) if moment_of(route.first) is run.at]
    if run.launch.launcher.tasks and not run.send.functions:
        return []
    return run.start_routes
