"""The launches whose children need something that only the notebook has."""

import ast
from dataclasses import dataclass
from functools import cached_property

from spawnfix.old import Reach, launches, program_of
from spawnfix.processes.gaps.gap import Lack
from spawnfix.processes.gaps.notebook import definitions_needed, made_by_children, variables_sent  # noqa: F401
from spawnfix.processes.launches import Launch
from spawnfix.program import Program
from spawnfix.semantics.needs import Read
from spawnfix.syntax.ignores import is_ignored
from spawnfix.syntax.nodes import start

NAME = "worker-in-main"


@dataclass(eq=False)
class Stranded:
    launch: Launch
    call: ast.Call
    """The launch, or the first task of its pool that fails."""
    names: list[str]
    """What the children cannot find."""
    is_moved: bool
    """The worker is in a module already, and it is that module which lacks the names."""

    @cached_property
    def reaches(self) -> list[Reach]:
        return [found for run in self.launch.runs for found in run.reaches]

    @cached_property
    def lent(self) -> list[Read]:
        """The reads by which code that has moved already means a name of the notebook."""
        return [read for found in self.reaches for read in found.reads if is_lent(read, program_of(self.call))]

    @cached_property
    def definitions(self) -> list[ast.stmt]:
        """All the notebook's functions and classes that the children can meet."""
        return sorted({d for run in self.launch.runs for d in definitions_needed(run)}, key=start)


def stranded_launches(notebook: Program) -> list[Stranded]:
    found = []
    for launch in launches(notebook):
        gaps = [gap for gap in notebook.gaps(launch) if gap.lack is not Lack.LOCK]
        gaps = [gap for gap in gaps if not is_ignored(gap.run.send.call, NAME)]
        if gaps and not is_ignored(launch.call, NAME):
            names = list(dict.fromkeys(gap.name for gap in gaps))
            found.append(Stranded(launch, gaps[0].run.send.call, names, all(gap.lack is not Lack.CODE for gap in gaps)))
    return found


def is_lent(read: Read, notebook: Program) -> bool:
    """Whether code in a worker module reads a name that only the notebook binds."""
    return program_of(read.code) is not notebook and any(b.scope is notebook.index.globals for b in read.bindings)
