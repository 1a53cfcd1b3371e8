"""A strategy that is asked for is used, or refused with a reason. These are the refusals for a script."""

from collections.abc import Sequence

from spawnfix.cures.forking import fork_blocker
from spawnfix.cures.remedy import Blocker
from spawnfix.cures.torchrun_fit import torchrun_blocker
from spawnfix.processes.launches import Launch
from spawnfix.program import Program
from spawnfix.settings import Strategy


def strategy_refusal(program: Program, launches: Sequence[Launch]) -> Blocker | None:
    """Returns why the strategy does not fit, or why it is another rule's to carry out."""
    match program.settings.strategy:
        case Strategy.FORK:
            return fork_blocker(program, launches)
        case Strategy.TORCHRUN:
            blocker = next(filter(None, (torchrun_blocker(program, launch) for launch in launches)), None)
            return blocker or Blocker("With the torchrun strategy, `spawn-to-torchrun` replaces this launch")
    return None
