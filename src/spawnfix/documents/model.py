"""Describes a notebook or a script as a row of cells, apart from how it is stored."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

SHELL_SUFFIXES = (".sh", ".bash")


def names_shell_script(path: Path) -> bool:
    return path.name.lower().endswith(SHELL_SUFFIXES)


class UnreadableError(Exception):
    """The bytes are no notebook or script. The message is the cause, without the file's name."""


class EmptyNotebookError(UnreadableError):
    """The file holds nothing but white space, as an editor leaves a new notebook that was never saved."""


@dataclass(frozen=True, slots=True)
class Cell:
    source: str
    """Every line ends in a plain line feed, whatever the file uses."""
    is_python: bool = True
    origin: int | None = None
    """This is its index among the cells that were read. It is None for a cell that a fix added."""
    tags: frozenset[str] = frozenset()
    errors: tuple[str, ...] = ()
    """These are the tracebacks among its saved outputs, without colour codes."""
    is_folded: bool = False
    """A fix has added it, and front ends should hide its source."""


@dataclass(frozen=True, slots=True)
class Hints:
    """This is what a notebook's metadata, or its running kernel, says about where it runs."""

    host: Literal["colab", "kaggle"] | None = None
    python_version: tuple[int, int] | None = None
    accelerator: Literal["tpu", "gpu"] | None = None
    gpu_count: int | None = None
    """The host gives this many GPUs to a notebook with these settings. It is None where that is not known."""
    start_method: str | None = None
    """The kernel has this in place of the default. It counts if no code that spawnfix sees sets one."""
    keeps_imports_local: bool = False
    """A fix imports in the cell that it changes, since another may have been deleted, or should not run again."""


@dataclass(frozen=True, slots=True)
class Document:
    """A script is one cell. Fixes change and add cells, and never reorder any. One that they empty is dropped last."""

    path: Path
    cells: tuple[Cell, ...]
    is_notebook: bool
    hints: Hints = Hints()
    data: bytes | None = field(default=None, repr=False, compare=False)
    """These are the bytes that it was read from. A document from an editor, a kernel or a fix has none."""

    @property
    def is_shell(self) -> bool:
        return not self.is_notebook and names_shell_script(self.path)


class Files(Protocol):
    """These are the files around a document. Front ends provide them, so that nothing below them does I/O."""

    def script(self, path: Path) -> Document | None:
        """Returns the Python file at this path, or None if there is none that can be read."""

    def mentions(self, path: Path, words: Iterable[str]) -> bool:
        """Tells whether a file's stored bytes hold one of the words, or cannot be read."""

    def enables(self, path: Path, rule: str) -> bool:
        """Tells whether a file's own settings have a rule switched on."""

    def stamp(self, path: Path) -> Hashable:
        """Returns a value that differs once the file does."""

    def names(self, folder: Path) -> frozenset[str]:
        """Returns the names of all entries in a folder, or none if there is no such folder."""
