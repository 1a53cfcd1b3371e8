"""A notebook or a script as a row of cells, apart from how it is stored."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol


class UnreadableError(Exception):
    """The bytes are no notebook or script. The message is the cause, without the file's name."""


@dataclass(frozen=True, slots=True)
class Cell:
    source: str
    """Every line ends in a plain line feed, whatever the file uses."""
    is_python: bool = True
    origin: int | None = None
    """Its index among the cells that were read; None for a cell that a fix added."""
    tags: frozenset[str] = frozenset()
    errors: tuple[str, ...] = ()
    """Tracebacks among its saved outputs, without colour codes."""


@dataclass(frozen=True, slots=True)
class Hints:
    """What a notebook's metadata says about where it ran."""

    host: Literal["colab", "kaggle"] | None = None
    python_version: tuple[int, int] | None = None


@dataclass(frozen=True, slots=True)
class Document:
    """A script is one cell. Fixes change the source of cells and add cells; they never drop or reorder any."""

    path: Path
    cells: tuple[Cell, ...]
    is_notebook: bool
    hints: Hints = Hints()
    data: bytes | None = field(default=None, repr=False, compare=False)
    """The bytes that it was read from; None if it comes from an editor, a kernel or a fix."""


class Files(Protocol):
    """The files around a document. Front ends provide it, so that nothing below them does I/O."""

    def script(self, path: Path) -> Document | None:
        """The Python file at this path; None if there is none that can be read."""

    def names(self, folder: Path) -> frozenset[str]:
        """The names of all entries in a folder; empty if there is no such folder."""
