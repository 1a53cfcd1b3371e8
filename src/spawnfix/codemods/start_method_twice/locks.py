"""Queues and locks that are made for forked children, and are sent to children that start afresh."""

import ast
from collections.abc import Iterator
from functools import partial

from spawnfix.codemods.rule import Problem
from spawnfix.cures.contexts import make_in_context
from spawnfix.cures.remedy import Fix
from spawnfix.processes.gaps.gap import Gap, Lack
from spawnfix.processes.launches import Launch
from spawnfix.processes.primitives import default_context_primitives
from spawnfix.program import Program
from spawnfix.syntax.facts import fact
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import (
    where,
)

SEMLOCK = "A SemLock created in a fork context"


@fact
def _lock_gaps(program: Program) -> list[Gap]:
    """Returns the locks that cannot be sent. A notebook's own workers are left to worker-in-main, which may fork."""
    found: list[Gap] = []
    if not default_context_primitives(program):
        return found
    for launch in program.launches():
        if not (program.in_kernel and any(module_of(worker) is program.main for worker in launch.workers)):
            found += [gap for gap in program.gaps(launch) if gap.lack is Lack.LOCK]
    return found


def senders(program: Program, makers: list[ast.Call]) -> list[Launch]:
    return list(dict.fromkeys(gap.launch for gap in _lock_gaps(program) if gap.node in makers))


def sent_across_contexts(program: Program, moved: set[ast.Call]) -> Iterator[Problem]:
    for maker in default_context_primitives(program):
        launches = senders(program, [maker])
        if maker in moved or not launches:
            continue
        launch = launches[0]
        failure = f"This is made for forked children, and {launch.launcher.label} at {where(launch.call)} sends"
        message = f"{failure} it to others: `{SEMLOCK}`. The fix takes it from the {launch.method} context."
        fix = Fix(f"Take it from the {launch.method} context", partial(make_in_context, program, maker, launch.method))
        yield Problem(maker, message, fix, tuple(launches))
