"""Which launches a fix may turn into forks. Rules whose fixes must agree on that all ask here."""

from spawnfix.old import program_of
from spawnfix.processes.launches import Launch
from spawnfix.program import Program
from spawnfix.settings import Platform, Strategy


def strategy_allows_fork(program: Program) -> bool:
    """Tells whether the chosen strategy lets a fix make this program's launches fork. Only a notebook's may."""
    return program.in_kernel and program.settings.strategy in (Strategy.AUTO, Strategy.FORK)


def is_cured_by_forking(launch: Launch) -> bool:
    """Tells whether this launch gets a fork before any other cure is tried, as an XLA launch in a notebook does."""
    program = program_of(launch.call)
    if launch.launcher.runtime != "XLA" or not strategy_allows_fork(program):
        return False
    # TPU hosts run Linux, whatever the machine on which the notebook is being fixed.
    return program.settings.platform is Platform.AUTO or program.target.platform is Platform.LINUX
