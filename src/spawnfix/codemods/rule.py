"""What a rule is made of."""

import ast
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from spawnfix.cures.remedy import Fix
from spawnfix.processes.launches import Launch
from spawnfix.program import Program


@dataclass(frozen=True)
class Problem:
    node: ast.AST
    """It is reported here, where the cure goes. That may be in another of the user's modules."""
    message: str
    fix: Fix | None = None
    launches: tuple[Launch, ...] = ()
    """These are all the launches that the fault breaks. Each gets the verdict "faulty"."""


@dataclass(frozen=True)
class Rule:
    name: str
    doc: str | None
    """The rule file's docstring: a summary line, then Markdown."""
    check: Callable[[Program], Iterable[Problem]]
    symptoms: tuple[str, ...] = ()
    """Error texts that people see, with … where they vary."""
    revives_launches: bool = False
    """Before its fix, no child of the launch has ever run."""

    @property
    def summary(self) -> str:
        return (self.doc or "").partition("\n")[0]

    @property
    def page(self) -> str:
        return f"# {self.name}\n\n{(self.doc or '').strip()}\n"
