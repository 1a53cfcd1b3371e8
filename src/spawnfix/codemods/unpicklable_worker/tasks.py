"""Objects that cannot go through a pool's queue: locks of multiprocessing, and the pool itself."""

import ast
from collections.abc import Iterator

from spawnfix.codemods.rule import Problem
from spawnfix.cures.remedy import Fix, Remedy
from spawnfix.editing.statements import replace
from spawnfix.libraries.pickling import SAME_IN_MANAGER
from spawnfix.processes.launches import Launch, Run
from spawnfix.processes.primitives import lock_made
from spawnfix.program import Program
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import reading_order, text, where


def stuck_in_tasks(program: Program, runs: list[Run]) -> Iterator[Problem]:
    """Yields one problem for each such object, at the first task that takes it along."""
    senders: dict[ast.Call, list[Run]] = {}
    for run in runs:
        if not run.send.is_task:
            continue
        for item in sorted(run.sent.certain, key=reading_order):
            if isinstance(item, ast.Call) and (item is run.launch.call or lock_made(program, item)):
                senders.setdefault(item, []).append(run)
    for made, own in senders.items():
        task, launches = own[0].send.call, tuple(run.launch for run in own)
        if word := lock_made(program, made):
            fault = (
                f"This task takes along a multiprocessing {word} ({where(made)}), which fails with `objects "
                "should only be shared between processes through inheritance`."
            )
            remedy = _from_manager(program, made, word)
            yield Problem(task, f"{fault} {remedy.sentence}", remedy.fix, launches)
        else:
            yield Problem(task, _holds_its_pool(own[0].launch), None, launches)


def _holds_its_pool(launch: Launch) -> str:
    return (
        f"This task takes along an object that holds the pool itself ({where(launch.call)}), which fails with "
        f"`{launch.launcher.pickling_error}`. Keep the pool in a local variable, or leave it out in `__getstate__`."
    )


def _from_manager(program: Program, made: ast.Call, word: str) -> Remedy:
    """The fix is unsafe, because a manager is one more process, and its queues lack `close`."""
    if word not in SAME_IN_MANAGER or module_of(made) is not program.main or not isinstance(made.func, ast.Attribute):
        return Remedy("Hand it over in the pool's `initargs`.")
    maker = made.func.value
    fix = Fix(f"Use a Manager's {word}", lambda: [replace(maker, f"{text(maker)}.Manager()")], safe=False)
    return Remedy("The fix takes it from a Manager.", fix)
