"""The gaps that this rule is about, launch by launch."""

import ast
from dataclasses import dataclass
from functools import cached_property

from spawnfix.cures.gap_words import GUESSED_SEED, is_about_state, is_seed
from spawnfix.cures.remedy import Blocker
from spawnfix.processes.gaps import all_gaps
from spawnfix.processes.gaps.gap import Gap, Lack
from spawnfix.processes.gaps.neighbours import changed_by_any_cell
from spawnfix.processes.gaps.notebook import definitions_needed
from spawnfix.processes.launches import Launch
from spawnfix.semantics.needs import Needs, Read
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import start


@dataclass(eq=False)
class LaunchGaps:
    """A launch whose children lack code or values that only the notebook has."""

    launch: Launch
    gaps: list[Gap]

    @property
    def call(self) -> ast.AST:
        """This is the launch's own call, or the first task of its pool that fails.

        For one in another module, it is the notebook's last call on the way there.
        """
        run = self.gaps[0].run
        steps = [step for route in run.routes_to_call[:1] for step in route.steps] or [run.send.call]
        own = [step for step in steps if module_of(step) is run.entry.main]
        return own[-1] if own else run.at or run.send.call

    @property
    def names(self) -> list[str]:
        """These are the notebook's own names that the children lack."""
        return list(dict.fromkeys(gap.name for gap in self.gaps if not is_about_state(gap)))

    @cached_property
    def states(self) -> list[str]:
        """The children also lack these states of libraries and neighbours, as the helper names them."""
        gaps = all_gaps(self.launch.entry, self.launch)
        names = [gap.name for gap in gaps if is_about_state(gap)]
        if self.definitions:
            names += changed_by_any_cell(self.launch)
        return list(dict.fromkeys(names))

    @property
    def overwritten(self) -> list[Gap]:
        return [gap for gap in self.gaps if gap.lack is Lack.OVERWRITTEN]

    @property
    def doubt_about_seeds(self) -> Blocker | None:
        return Blocker(GUESSED_SEED, is_doubt=True) if all(map(is_seed, self.gaps)) else None

    @property
    def is_in_module(self) -> bool:
        """Whether the worker is in a module already, so that it is this module which lacks the names."""
        return all(gap.lack is not Lack.CODE for gap in self.gaps)

    @cached_property
    def needs(self) -> list[Needs]:
        found = []
        for run in self.launch.runs:
            found += run.needs
        return found

    @cached_property
    def reads(self) -> list[Read]:
        """The code that the children need takes these names from outside itself."""
        found = []
        for needs in self.needs:
            found += needs.reads
        return found

    @cached_property
    def definitions(self) -> list[ast.stmt]:
        """These are all the notebook's functions and classes that the children can meet, in reading order."""
        found = set()
        for run in self.launch.runs:
            found.update(definitions_needed(run))
        return sorted(found, key=start)
