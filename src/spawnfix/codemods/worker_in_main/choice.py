"""Chooses a strategy for each launch: the one that was asked for, or the first that fits."""

from contextlib import suppress
from dataclasses import dataclass

from spawnfix.codemods.worker_in_main.by_value import by_value_fix
from spawnfix.codemods.worker_in_main.doubts import doubt_about_by_value, doubt_about_move
from spawnfix.codemods.worker_in_main.fork import fork_blocker, fork_fix
from spawnfix.codemods.worker_in_main.launch_gaps import LaunchGaps
from spawnfix.codemods.worker_in_main.move import Move, plan_move
from spawnfix.codemods.worker_in_main.move_edits import move_fix
from spawnfix.codemods.worker_in_main.picklability import by_value_blocker, fresh_process_blocker, worker_module_blocker
from spawnfix.codemods.worker_in_main.torchrun import torchrun_fix
from spawnfix.cures.fork_policy import is_cured_by_forking
from spawnfix.cures.remedy import BlockedError, Blocker, Fix
from spawnfix.cures.torchrun_fit import needs_torchrun, torchrun_blocker
from spawnfix.processes.launches import Launch
from spawnfix.program import Program
from spawnfix.settings import Strategy


@dataclass(frozen=True)
class ByFork:
    fix: Fix


@dataclass(frozen=True)
class ByMove:
    fix: Fix
    move: Move
    by_torchrun: list[Launch]
    """These of the move's launches are replaced with torchrun."""
    doubt: Blocker | None


@dataclass(frozen=True)
class ByValue:
    fix: Fix
    move_blocker: Blocker | None
    """This is why the code does not move instead."""
    doubt: Blocker | None


Choice = ByFork | ByMove | ByValue | Blocker
Choices = dict[LaunchGaps, Choice]


def choose(program: Program, launches: list[LaunchGaps]) -> Choices:
    """Returns a cure or a blocker for each launch. All that move share one fix, and so do all that go by value."""
    choices: Choices = {}
    group = []
    for faulty in launches:
        if choice := _choose_alone(program, faulty):
            choices[faulty] = choice
        else:
            group.append(faulty)
    if not group:
        return choices
    if program.settings.strategy is Strategy.BY_VALUE:
        return choices | _by_value(program, group, None)
    return choices | _choose_together(program, group)


def _choose_alone(program: Program, faulty: LaunchGaps) -> Choice | None:
    """Returns the choice, if it does not depend on the other launches."""
    strategy, launch = program.settings.strategy, faulty.launch
    if strategy is Strategy.FORK:
        return _fork(program, faulty)
    if is_cured_by_forking(program, launch) and isinstance(forked := _fork(program, faulty), ByFork):
        return forked
    blocker = fresh_process_blocker(program, faulty)
    if strategy is Strategy.TORCHRUN:
        return blocker or torchrun_blocker(program, launch)
    if strategy is Strategy.BY_VALUE:
        return blocker or by_value_blocker(program, faulty)
    may_fork_instead = strategy is Strategy.AUTO and blocker and not needs_torchrun(program, launch)
    if may_fork_instead and isinstance(forked := _fork(program, faulty), ByFork):
        return forked
    return blocker


def _choose_together(program: Program, group: list[LaunchGaps]) -> Choices:
    is_auto = program.settings.strategy is Strategy.AUTO
    must_move = not is_auto or any(needs_torchrun(program, faulty.launch) for faulty in group)
    try:
        move = plan_move(program, group)
    except BlockedError as error:
        if must_move:
            return _move_the_others(program, group, error.blocker)
        cured = _without_moving(program, group, error.blocker)
        return {faulty: cured.get(faulty, error.blocker) for faulty in group}
    if not must_move and len(move.sharing) > 1:
        # Each of these modules would need machinery of its own.
        cured = _without_moving(program, group, None)
        if len(cured) == len(group):
            return cured
    return _by_move(program, move)


def _without_moving(program: Program, group: list[LaunchGaps], move_blocker: Blocker | None) -> Choices:
    """Returns the cures that there are. It forks only if all can, since one cure is easier to read than two."""
    forks: Choices = {}
    for faulty in group:
        if isinstance(forked := _fork(program, faulty), ByFork):
            forks[faulty] = forked
    if len(forks) == len(group):
        return forks
    able = [faulty for faulty in group if not by_value_blocker(program, faulty)]
    if not able:
        return forks
    return forks | _by_value(program, able, move_blocker)


def _move_the_others(program: Program, group: list[LaunchGaps], blocker: Blocker) -> Choices:
    """Leaves out the launches whose move is blocked even alone, and tries the move of the others again."""
    choices: Choices = dict.fromkeys(group, blocker)
    if len(group) == 1:
        return choices
    others = []
    for faulty in group:
        try:
            plan_move(program, [faulty])
        except BlockedError as error:
            choices[faulty] = error.blocker
        else:
            others.append(faulty)
    if 0 < len(others) < len(group):
        with suppress(BlockedError):
            choices |= _by_move(program, plan_move(program, others))
    return choices


def _by_move(program: Program, move: Move) -> Choices:
    by_torchrun = [launch for launch in move.launches if _gets_torchrun(program, launch)]
    doubt = doubt_about_move(program, move.group)
    if by_torchrun:
        fix = torchrun_fix(program, move, by_torchrun, safe=doubt is None)
    else:
        fix = move_fix(program, move, safe=doubt is None)
    return dict.fromkeys(move.group, ByMove(fix, move, by_torchrun, doubt))


def _gets_torchrun(program: Program, launch: Launch) -> bool:
    if program.settings.strategy is Strategy.AUTO:
        return needs_torchrun(program, launch) and not torchrun_blocker(program, launch)
    return program.settings.strategy is Strategy.TORCHRUN


def _by_value(program: Program, group: list[LaunchGaps], move_blocker: Blocker | None) -> Choices:
    doubt = doubt_about_by_value(program, group)
    fix = by_value_fix(program, [faulty.launch for faulty in group], safe=doubt is None)
    return dict.fromkeys(group, ByValue(fix, move_blocker, doubt))


def _fork(program: Program, faulty: LaunchGaps) -> ByFork | Blocker:
    blocker = worker_module_blocker(faulty) or fork_blocker(program, faulty.launch)
    return blocker or ByFork(fork_fix(program, faulty.launch))
