"""A child process is sent a function or class that it cannot import, because it exists only in the notebook.

To be completed.
"""

from collections.abc import Iterator

from spawnfix.analysis.launches import launches
from spawnfix.analysis.program import Program
from spawnfix.codemods.rule import Problem, Rule


def check(program: Program) -> Iterator[Problem]:
    if not any(launch.imports_main for launch in launches(program)):
        return
    # The strategies are most of spawnfix's code, and most files need none of it.
    if program.in_kernel:
        from spawnfix.codemods.worker_in_main.in_notebook import check as check_there
    else:
        from spawnfix.codemods.worker_in_main.under_guard import check as check_there
    yield from check_there(program)


RULE = Rule(
    "worker-in-main",
    __doc__,
    check,
    symptoms=(
        "Can't get attribute '…'",
        "module '__main__' has no attribute",
        "process … terminated with exit code 1",
        "BrokenProcessPool",
        "DataLoader worker … exited unexpectedly",
    ),
)
