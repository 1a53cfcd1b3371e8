"""A package's `__main__.py` is the one script that a new process does not import again."""

from collections.abc import Iterator

from spawnfix.codemods.rule import Problem
from spawnfix.cures.forking import fork_blocker, fork_fix
from spawnfix.libraries.launchers import Pickler
from spawnfix.processes.gaps.notebook import defined_name, notebook_definitions
from spawnfix.program import Program
from spawnfix.settings import Strategy


def check(program: Program) -> Iterator[Problem]:
    for launch in program.launches():
        if not launch.imports_main or launch.launcher.pickler is not Pickler.PICKLE:
            continue
        runs = [run for run in launch.runs if run.at]
        sent = notebook_definitions(program, [item for run in runs for item in (*run.workers, *run.sent.certain)])
        if not sent:
            continue
        name = defined_name(sent[0])
        failure = (
            f"Under `python -m`, the children of {launch.launcher.label} do not import `__main__.py`: "
            f"they fail with `Can't get attribute '{name}'`."
        )
        if program.settings.strategy in (Strategy.AUTO, Strategy.FORK) and not fork_blocker(program, [launch]):
            yield Problem(sent[0], f"{failure} The fix forks them.", fork_fix(program, [launch]), (launch,))
        else:
            yield Problem(sent[0], f"{failure} Move it to another module of the package.", None, (launch,))
