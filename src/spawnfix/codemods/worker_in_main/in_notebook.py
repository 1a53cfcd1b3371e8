"""The notebook half of the rule: finds the launches with gaps, and has a cure chosen and described for each."""

from collections.abc import Iterator

from spawnfix.codemods.rule import Problem
from spawnfix.codemods.worker_in_main.choice import choose
from spawnfix.codemods.worker_in_main.launch_gaps import LaunchGaps
from spawnfix.codemods.worker_in_main.sentences import failure, remedy
from spawnfix.codemods.worker_in_main.stale_values import stale_values
from spawnfix.cures.torchrun_fit import needs_torchrun
from spawnfix.processes.gaps.gap import Lack
from spawnfix.processes.launches import Launch
from spawnfix.program import Program
from spawnfix.settings import Strategy
from spawnfix.syntax.ignores import is_ignored

_RULE = "worker-in-main"
_AS_NOTEBOOK = "Run cell by cell, this script is a notebook. "


def check(program: Program) -> Iterator[Problem]:
    yield from stale_values(program)
    to_cure = []
    for launch in program.launches():
        gaps = [gap for gap in program.gaps(launch) if gap.lack is not Lack.LOCK]
        if not gaps or _is_left_to_script(program, launch):
            continue
        heeded = [gap for gap in gaps if not is_ignored(gap.run.send.call, _RULE)]
        call = launch.call if launch.is_own else LaunchGaps(launch, gaps).call
        is_launch_ignored = is_ignored(call, _RULE)
        if heeded and not is_launch_ignored:
            to_cure.append(LaunchGaps(launch, heeded))
        else:
            # The engine drops this problem, but learns from it that the launch is not sound.
            ignored = LaunchGaps(launch, gaps)
            yield Problem(call if is_launch_ignored else ignored.call, failure(program, ignored), launches=(launch,))
    for faulty, choice in choose(program, to_cure).items():
        cure = remedy(program, faulty, choice)
        message = f"{_AS_NOTEBOOK if program.is_script_in_kernel else ''}{failure(program, faulty)} {cure.sentence}"
        yield Problem(faulty.call, message, cure.fix, (faulty.launch,))


def _is_left_to_script(program: Program, launch: Launch) -> bool:
    """A script that torchrun has to start is no longer run by its cells, and no cell may come to a launch at all."""
    if not program.is_script_in_kernel:
        return False
    if all(run.at is None for run in launch.sends[0].runs):
        return True
    return program.settings.strategy is Strategy.TORCHRUN or needs_torchrun(program, launch)
