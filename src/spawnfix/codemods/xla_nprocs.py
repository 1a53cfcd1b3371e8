"""`xmp.spawn` is given a number of processes that PJRT rejects.

To be completed.
"""

import ast
from collections.abc import Iterator

from spawnfix.analysis.launchers import XMP_SPAWN
from spawnfix.analysis.launches import launch_calls
from spawnfix.analysis.program import Program
from spawnfix.codemods.rule import Fix, Problem, Rule
from spawnfix.editing.statements import replace


def check(program: Program) -> Iterator[Problem]:
    for launch in launch_calls(program):
        count = launch.count
        if launch.launcher is XMP_SPAWN and isinstance(count, ast.Constant) and count.value not in (None, 1):
            yield Problem(count, f"PJRT raises `Unsupported nprocs ({count.value!r})`.", _use_all(count))


def _use_all(count: ast.expr) -> Fix:
    return Fix("Use all devices", lambda: [replace(count, "None")])


RULE = Rule("xla-nprocs", __doc__, check, symptoms=("Unsupported nprocs",))
