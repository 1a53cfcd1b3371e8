"""Chooses a cure for each launch: the strategy that was asked for, or the first that is exact."""

from contextlib import suppress
from dataclasses import dataclass, replace

from spawnfix.codemods.worker_in_main import blockers
from spawnfix.codemods.worker_in_main.by_value import by_value_blocker, by_value_fix
from spawnfix.codemods.worker_in_main.doubts import doubt_about_by_value, doubt_about_move
from spawnfix.codemods.worker_in_main.handover import TooLargeError
from spawnfix.codemods.worker_in_main.launch_gaps import LaunchGaps
from spawnfix.codemods.worker_in_main.move import Move, any_move, clean_move
from spawnfix.codemods.worker_in_main.move_edits import move_fix
from spawnfix.codemods.worker_in_main.picklability import (
    fresh_process_blocker,
    late_binding_blocker,
    worker_module_blocker,
)
from spawnfix.codemods.worker_in_main.torchrun import as_script, helper_fix, script_fix
from spawnfix.cures.fork_policy import is_cured_by_forking, prefers_helper
from spawnfix.cures.forking import fork_blocker, fork_fix
from spawnfix.cures.remedy import BlockedError, Blocker, Fix
from spawnfix.cures.torchrun_fit import needs_torchrun, torchrun_blocker
from spawnfix.processes.inheriting import inherit_calls
from spawnfix.processes.markers import inherits_by_machinery
from spawnfix.processes.unknown_sends import may_send_more
from spawnfix.program import Program
from spawnfix.settings import Strategy


@dataclass(frozen=True)
class Cure:
    strategy: Strategy
    fix: Fix
    move: Move | None = None
    move_blocker: Blocker | None = None
    """This is why `auto` has passed over a move."""
    doubt: Blocker | None = None


Choice = Cure | Blocker
Choices = dict[LaunchGaps, Choice]


def choose(program: Program, launches: list[LaunchGaps]) -> Choices:
    """Returns a cure or a blocker for each launch. All that move share one fix, and so do all that go by value."""
    choices: Choices = {}
    for_torchrun, group = [], []
    for faulty in launches:
        if choice := _choose_alone(program, faulty):
            choices[faulty] = choice
        elif _gets_torchrun(program, faulty):
            for_torchrun.append(faulty)
        else:
            group.append(faulty)
    if for_torchrun:
        choices |= _by_torchrun(program, for_torchrun)
    if not group:
        return choices
    rest = _choose_together(program, group)
    for faulty, choice in rest.items():
        # Two cures that were planned on the same code would both move it. This one has its turn in the next pass.
        waits = [cure.fix for each in for_torchrun if isinstance(cure := choices[each], Cure)]
        if waits and isinstance(choice, Cure):
            choice = replace(choice, fix=replace(waits[0], title=choice.fix.title))
        choices[faulty] = choice
    return choices


def _choose_alone(program: Program, faulty: LaunchGaps) -> Choice | None:
    """Returns the choice, if it does not depend on the other launches."""
    strategy, launch = program.settings.strategy, faulty.launch
    if faulty.overwritten:
        return blockers.overwritten(faulty.overwritten[0])
    if strategy is Strategy.FORK:
        return _fork(program, faulty, None)
    if is_cured_by_forking(program, launch) and isinstance(forked := _fork(program, faulty, None), Cure):
        return forked
    blocker = fresh_process_blocker(program, faulty)
    if strategy is Strategy.TORCHRUN:
        return blocker or torchrun_blocker(program, launch)
    if strategy is Strategy.BY_VALUE:
        return blocker or by_value_blocker(program, faulty)
    may_fork_instead = strategy is Strategy.AUTO and blocker and not needs_torchrun(program, launch)
    if may_fork_instead and isinstance(forked := _fork(program, faulty, blocker), Cure):
        return forked
    return blocker


def _gets_torchrun(program: Program, faulty: LaunchGaps) -> bool:
    if program.settings.strategy is Strategy.AUTO:
        return needs_torchrun(program, faulty.launch) and not torchrun_blocker(program, faulty.launch)
    return program.settings.strategy is Strategy.TORCHRUN


def _choose_together(program: Program, group: list[LaunchGaps]) -> Choices:
    strategy = program.settings.strategy
    needs_module = any(worker_module_blocker(faulty) for faulty in group)
    if strategy is Strategy.BY_VALUE:
        return _by_value(program, group, None)
    if not needs_module and not any(faulty.definitions for faulty in group):
        return _without_moving(program, group, None)
    if strategy is Strategy.MODULE or needs_module:
        return _by_any_move(program, group)
    if inherit_calls(program.main) or inherits_by_machinery(program):
        return _without_moving(program, group, Blocker("the notebook sends its code by value already"))
    if _leaves_cells_in_place(program):
        cures = _without_moving(program, group, None)
        if all(isinstance(cure, Cure) and cure.fix.safe for cure in cures.values()):
            return cures
    for faulty in group:
        if may_send_more(program, faulty.launch.call):
            reason = Blocker(f"{faulty.launch.launcher.label} may send more than its arguments show")
            cures = _without_moving(program, group, reason)
            is_cured = all(isinstance(cure, Cure) for cure in cures.values())
            return cures if is_cured else _better_of(cures, _by_any_move(program, group))
    try:
        moved = _by_move(program, clean_move(program, group))
    except BlockedError as error:
        cures = _without_moving(program, group, error.blocker)
        is_cured = all(isinstance(cure, Cure) for cure in cures.values())
        by_value = any(isinstance(cure, Cure) and cure.strategy is Strategy.BY_VALUE for cure in cures.values())
        # A value that is only large is no reason to need cloudpickle.
        if is_cured and not (by_value and isinstance(error, TooLargeError)):
            return cures
        return _better_of(_by_any_move(program, group), cures)
    doubt = doubt_about_move(program, group)
    return _better_of(moved, _without_moving(program, group, doubt)) if doubt else moved


def _leaves_cells_in_place(program: Program) -> bool:
    """Tells whether a move comes last. Code that has moved already is joined by more."""
    return program.settings.keeps_cells and not program.worker_modules()


def _better_of(first: Choices, second: Choices) -> Choices:
    """Returns the choices that leave fewer launches without a safe fix, and then fewer without any."""

    def shortfall(choices: Choices) -> tuple[int, int]:
        cures = [cure for cure in choices.values() if isinstance(cure, Cure)]
        return -sum(cure.fix.safe for cure in cures), -len(cures)

    return min(first, second, key=shortfall)


def _without_moving(program: Program, group: list[LaunchGaps], move_blocker: Blocker | None) -> Choices:
    """Forks only if all can, since one cure is easier to read than two."""
    forks: Choices = {}
    if program.settings.strategy is Strategy.AUTO:
        for faulty in group:
            if isinstance(forked := _fork(program, faulty, move_blocker), Cure):
                forks[faulty] = forked
    if len(forks) == len(group) and not prefers_helper(program, (faulty.launch for faulty in group)):
        return forks
    blocked: Choices = {faulty: blocker for faulty in group if (blocker := by_value_blocker(program, faulty))}
    able = [faulty for faulty in group if faulty not in blocked]
    by_value = _by_value(program, able, move_blocker) if able else {}
    if len(forks) == len(group):
        return _better_of(blocked | by_value, forks)
    return blocked | forks | by_value


def _by_any_move(program: Program, group: list[LaunchGaps]) -> Choices:
    """Leaves out the launches whose move is blocked even alone, and tries the move of the others again."""
    try:
        return _by_move(program, any_move(program, group))
    except BlockedError as error:
        choices: Choices = dict.fromkeys(group, error.blocker)
    others = []
    if len(group) > 1:
        for faulty in group:
            try:
                any_move(program, [faulty])
            except BlockedError as error:
                choices[faulty] = error.blocker
            else:
                others.append(faulty)
    if 0 < len(others) < len(group):
        with suppress(BlockedError):
            choices |= _by_move(program, any_move(program, others))
    return choices


def _by_move(program: Program, move: Move) -> Choices:
    doubt = doubt_about_move(program, move.group)
    fix = move_fix(program, move, safe=doubt is None)
    return dict.fromkeys(move.group, Cure(Strategy.MODULE, fix, move, doubt=doubt))


def _by_value(program: Program, group: list[LaunchGaps], move_blocker: Blocker | None) -> Choices:
    doubt = doubt_about_by_value(program, group)
    fix = by_value_fix(program, group, safe=doubt is None)
    return dict.fromkeys(group, Cure(Strategy.BY_VALUE, fix, None, move_blocker, doubt))


def _by_torchrun(program: Program, group: list[LaunchGaps]) -> Choices:
    prefers_script = not _leaves_cells_in_place(program) or by_value_blocker(program, group[0])
    if len(group) == 1 and prefers_script and (script := as_script(program, group[0])):
        doubt = doubt_about_move(program, group)
        fix = script_fix(program, script, safe=doubt is None)
        return {group[0]: Cure(Strategy.TORCHRUN, fix, script.move, doubt=doubt)}
    choices: Choices = {faulty: blocker for faulty in group if (blocker := by_value_blocker(program, faulty))}
    if able := [faulty for faulty in group if faulty not in choices]:
        doubt = doubt_about_by_value(program, able)
        choices |= dict.fromkeys(
            able, Cure(Strategy.TORCHRUN, helper_fix(program, able, safe=doubt is None), doubt=doubt)
        )
    return choices


def _fork(program: Program, faulty: LaunchGaps, move_blocker: Blocker | None) -> Choice:
    blocker = worker_module_blocker(faulty) or late_binding_blocker(program, faulty)
    if blocker := blocker or fork_blocker(program, [faulty.launch]):
        return blocker
    doubt = faulty.doubt_about_seeds
    fix = replace(fork_fix(program, [faulty.launch]), safe=doubt is None)
    return Cure(Strategy.FORK, fix, None, move_blocker, doubt)
