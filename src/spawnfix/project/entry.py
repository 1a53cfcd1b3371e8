"""A way to run code: which module is `__main__`, on which platform, and how much work its analysis may take."""

import ast
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from enum import Enum, auto
from functools import cached_property
from typing import Any, NoReturn

from spawnfix.project.project import Project
from spawnfix.project.surroundings import MOST_MODULES, surrounding_modules
from spawnfix.syntax.functions import has_decorator
from spawnfix.syntax.module import Module
from spawnfix.syntax.nodes import Function, where

_STEPS = 45_000
_STEPS_PER_STATEMENT = 400
"""A long notebook may take more steps than a short one. A long library has few statements outside its functions."""
_CHARACTERS_PER_STEP = 16
"""Reading another module is charged by its length, whether or not it was parsed before."""
_MOST_CHARACTERS = 600_000
"""However long the entry is, no more than this much of other modules is opened for it."""
_MOST_RESERVES = 8


class Form(Enum):
    SCRIPT = auto()
    """A spawned child imports it again."""
    NOTEBOOK = auto()
    """A spawned child has nothing of it."""
    EXPORTED_CELLS = auto()
    """It is a notebook's cells saved as a file, which only a kernel can run."""
    MARIMO = auto()
    """Its functions are cells, whose globals marimo wires together."""


class OutOfStepsError(Exception):
    """The analysis of an entry has used up its budget."""


class Entry:
    """Every question that depends on how the code is run takes an entry, and keeps its answer there."""

    def __init__(
        self, project: Project, main: Module, notebook: "Entry | None" = None, *, follows_imports: bool = True
    ) -> None:
        self.project = project
        self.main = main
        self.notebook = notebook
        """If a `%%writefile` cell holds this script, this is the entry of that cell's notebook."""
        self.follows_imports = follows_imports and not main.document.is_shell
        """If this is False, only the launches in its own module count."""
        self.settings = project.settings
        self.target = project.target
        self.launchers = project.launchers
        self.facts: dict[Hashable, Any] = {}
        self.cut_off: list[ast.AST] = []
        """At these nodes, a search that has no way to say so itself stopped at one of its limits."""
        self.is_out_of_steps = False
        """Some question has gone unanswered for want of steps."""
        self._steps = self._characters = self._reserves = 0
        self._limit: int | None = None
        self._visited = set(project.own_modules)

    @property
    def in_kernel(self) -> bool:
        return self.main.in_kernel

    @property
    def is_script_in_kernel(self) -> bool:
        """Whether this is a script in percent format, as it is run cell by cell."""
        return self.in_kernel and not self.main.document.is_notebook

    @cached_property
    def form(self) -> Form:
        if self.in_kernel:
            return Form.NOTEBOOK
        is_databricks = self.main.text.startswith("# Databricks notebook source")
        if is_databricks or any(source.parsed.magics for source in self.main.sources):
            return Form.EXPORTED_CELLS
        if self.main.mentions("marimo") and _is_marimo_notebook(self.main):
            return Form.MARIMO
        return Form.SCRIPT

    def may_reach(self, *words: str) -> bool:
        """Returns False if no code that the entry can run holds one of the words. It must never decide a fact."""
        if self.main.mentions(*words):
            return True
        return len(self.surroundings) > MOST_MODULES or any(module.mentions(*words) for module in self.surroundings)

    @cached_property
    def surroundings(self) -> list[Module]:
        return surrounding_modules(self.main, self.project.imported)

    @cached_property
    def on_the_way(self) -> list[Module]:
        """The entry may come to a launch by way of these other modules."""
        return self.project.on_the_way(self.main) if self.follows_imports else []

    def limit_reached(self) -> str | None:
        """Returns, as a clause, where the first search was cut off."""
        if not self.cut_off:
            return None
        return f"the analysis reached one of its limits at {where(self.cut_off[0])}"

    def spend(self, steps: int = 1) -> None:
        """Counts work. Steps, unlike seconds, give the same result on every machine."""
        self._steps += steps
        if self._limit is not None and self._steps > self._limit:
            self._run_out()
        if self._steps > _STEPS and self._steps > self._budget:
            self._run_out()

    @property
    def _budget(self) -> int:
        return _STEPS + _STEPS_PER_STATEMENT * len(self.main.index.statements)

    @property
    def steps_left(self) -> int:
        return min(self._budget, self._limit or self._budget) - self._steps

    @contextmanager
    def spending_at_most(self, steps: int) -> Iterator[None]:
        """Gives a question less than the whole budget, for one that is not worth it."""
        self._limit = self._steps + steps
        try:
            yield
        finally:
            self._limit = None

    def _run_out(self) -> NoReturn:
        self.is_out_of_steps = True
        raise OutOfStepsError

    def renew_budget(self) -> None:
        """Gives the writing of fixes a budget of its own."""
        self._steps = self._characters = 0

    def grant_reserve(self) -> None:
        """After one costly question has used up the budget, gives the next a little, since it may need no more."""
        if self.is_out_of_steps and self._reserves < _MOST_RESERVES:
            self._reserves += 1
            self._steps = min(self._steps, self._budget - _STEPS // _MOST_RESERVES)
            self._characters = min(self._characters, _MOST_CHARACTERS - _MOST_CHARACTERS // _MOST_RESERVES)

    def visit(self, module: Module | None) -> Module | None:
        """Charges for the first look into a module, and returns it."""
        if module and module not in self._visited:
            self._characters += len(module.text)
            if self._characters > _MOST_CHARACTERS:
                self._run_out()
            steps = len(module.text) // _CHARACTERS_PER_STEP
            self._limit = self._limit and self._limit + steps
            self.spend(steps)
            self._visited.add(module)
        return module

    def imported(self, importer: Module, name: str) -> Module | None:
        """Returns the user's own module that a dotted name stands for in the importer."""
        return self.visit(self.project.imported(importer, name))


def _is_marimo_notebook(module: Module) -> bool:
    imported = [binding.node.name for binding in module.index.imports if isinstance(binding.node, ast.alias)]
    cells = [s for s in module.index.statements if isinstance(s, Function) and has_decorator(s, "cell")]
    return "marimo" in imported and bool(cells)
