"""What the processes of a pool lack under every start method: all that the parent does once the pool is made."""

import ast

from spawnfix.processes.launches import Run
from spawnfix.semantics.order import precedes
from spawnfix.semantics.routes import routes
from spawnfix.syntax.nodes import moment_of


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
