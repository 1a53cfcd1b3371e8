"""What a rule is made of."""

import ast
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from spawnfix.analysis.program import Program
from spawnfix.documents.edits import Step


@dataclass(frozen=True, eq=False)
class Fix:
    """Applied whole or not at all. Problems that one change cures share one Fix."""

    title: str
    """An imperative phrase, as an editor's menu shows it."""
    steps: Callable[[], Iterable[Step]]
    """Called only when the fix is wanted, so that a report never loads libcst."""
    safe: bool = True
    moved: tuple[ast.stmt, ...] = ()
    """Statements that must come out with the same syntax tree."""


@dataclass(frozen=True)
class Problem:
    node: ast.AST
    """Where it is reported: in the program that was checked, never in a neighbour."""
    message: str
    fix: Fix | None = None


@dataclass(frozen=True)
class Rule:
    name: str
    doc: str | None
    """The rule file's docstring: a summary line, then Markdown."""
    check: Callable[[Program], Iterable[Problem]]
    symptoms: tuple[str, ...] = ()
    """Error texts that people see, with … where they vary."""

    @property
    def summary(self) -> str:
        return (self.doc or "").partition("\n")[0]

    @property
    def page(self) -> str:
        return f"# {self.name}\n\n{(self.doc or '').strip()}\n"
