"""Objects that cannot go through a pool's queue: locks of multiprocessing, and the pool itself."""

import ast
from collections.abc import Iterator

from spawnfix.codemods.rule import Problem
from spawnfix.cures.remedy import Fix
from spawnfix.editing.statements import replace
from spawnfix.old import program_of
from spawnfix.processes.launches import Run
from spawnfix.processes.primitives import lock_made
from spawnfix.semantics.contents import Item
from spawnfix.syntax.nodes import text, where

_SAME_IN_MANAGER = ("Queue", "Lock", "RLock", "Condition", "Semaphore", "BoundedSemaphore", "Event", "Barrier")


def stuck_in_queue(run: Run, items: list[Item]) -> Iterator[tuple[Item, Problem]]:
    call, launch = run.send.call, run.send.launch
    # `self.method` brings no instance along if it is a static or a class method.
    if call is launch.call or any(getattr(worker, "decorator_list", None) for worker in run.workers):
        return
    for item in (item for item in items if isinstance(item, ast.Call)):
        if item is launch.call:
            error = "pool objects cannot be passed between processes"
            error = error if launch.launcher.family == "pool" else "cannot pickle"
            message = (
                f"This task takes along an object that holds the pool itself ({where(item, call)}), which fails with "
                f"`{error}`. Keep the pool in a local variable, or leave it out in `__getstate__`."
            )
            yield item, Problem(call, message)
        elif word := lock_made(item):
            message = (
                f"This task takes along a multiprocessing {word} ({where(item, call)}), which fails with `objects "
                "should only be shared between processes through inheritance`."
            )
            fix = _from_manager(item, word) if program_of(item) is program_of(call) else None
            advice = "The fix takes it from a Manager." if fix else "Hand it over in the pool's `initargs`."
            yield item, Problem(call, f"{message} {advice}", fix)


def _from_manager(made: ast.Call, word: str) -> Fix | None:
    """Unsafe: a manager is one more process, and its queues lack `close`."""
    if word not in _SAME_IN_MANAGER or not isinstance(made.func, ast.Attribute):
        return None
    module = made.func.value
    return Fix(f"Use a Manager's {word}", lambda: [replace(module, f"{text(module)}.Manager()")], safe=False)
