"""An open notebook, with what its kernel has run of it."""

import json
import re
import sys
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from spawnfix.documents import storage
from spawnfix.documents.lines import with_line_feeds
from spawnfix.documents.model import Document, Hints
from spawnfix.findings import Finding, Launch, Notice
from spawnfix.live.own_lines import is_own_cell
from spawnfix.output.text import location
from spawnfix.project.target import Target, this_platform
from spawnfix.settings import Settings

_LONGEST_QUOTE = 50


@dataclass(frozen=True)
class Kernel:
    inputs: Mapping[int, str]
    """It has run these sources, by the number in their `In [n]`."""
    variables: Container[str]
    start_method: str | None = None
    """This is multiprocessing's, once something has settled it."""
    python_version: tuple[int, int] = sys.version_info[:2]
    has_cloudpickle: bool = True
    has_lost_streams: bool = False
    host: Literal["colab", "kaggle"] | None = None
    first_folder: str | None = None
    iterators: Container[str] = ()
    """These variables hold an iterator or an open file."""


@dataclass(frozen=True)
class LiveNotebook:
    """Cells are given by their index in the document."""

    document: Document
    settings: Settings
    kernel: Kernel | None
    """This is None if there is no kernel, or it does not answer."""
    counts: tuple[int | None, ...]
    """The user sees these numbers beside the cells."""
    is_busy: bool = False
    edited: frozenset[int] = frozenset()
    """The front end knows that these have changed since they ran."""
    is_rebuilt: bool = False
    """It is put together from the saved file and the kernel's history."""
    may_be_outdated: bool = False
    """A cell's last run differs from the saved notebook, and it is not known which is the newer."""

    def name_of(self, cell: int) -> str:
        """Returns `In [3]`, or `cell 5` for one that has no number of its own."""
        return f"In [{self.counts[cell]}]" if self._has_own_number(cell) else f"cell {cell + 1}"

    def landmark_of(self, cell: int, sources: Sequence[str], index: int) -> str:
        """Returns a cell's name at a time when the notebook holds these sources, and it stands at this index."""
        if self._has_own_number(cell):
            return self.name_of(cell)
        for line in filter(None, map(str.strip, sources[index].split("\n"))):
            if sum(line[:_LONGEST_QUOTE] in source for source in sources) == 1:
                return f"the cell that has {quoted(line)}"
        return f"cell {index + 1}"

    def _has_own_number(self, cell: int) -> bool:
        return bool(self.counts[cell]) and self.counts.count(self.counts[cell]) == 1

    def has_run(self, cell: int) -> bool:
        """Tells whether the kernel has run the cell as it now reads."""
        if self.kernel is None:
            return self.is_busy and bool(self.counts[cell]) and cell not in self.edited
        source = self.kernel.inputs.get(self.counts[cell] or 0)
        return source is not None and is_same_code(source, self.document.cells[cell].source)

    def place_of(self, item: Finding | Launch | Notice) -> str:
        """Returns a place such as `In [3], line 2`."""
        if item.cell is None:
            return location(item)
        return f"{self.name_of(item.cell - 1)}, line {item.line}"

    def in_own_terms(self, message: str) -> str:
        """Rewrites the cells in a message: the engine counts them from the top, but the user sees their `In [n]`."""

        def name(match: re.Match[str]) -> str:
            index = int(match[1]) - 1
            return self.name_of(index) if 0 <= index < len(self.counts) else match[0]

        return re.sub(r"\b[Cc]ell (\d+)", name, message.replace("error saved in cell", "error in cell"))

    def with_local_imports(self) -> "LiveNotebook":
        hints = replace(self.document.hints, keeps_imports_local=True)
        return replace(self, document=replace(self.document, hints=hints))

    def with_cells_in_place(self) -> "LiveNotebook":
        """Returns the same notebook, for a fix that touches as few cells as it can."""
        return replace(self.with_local_imports(), settings=replace(self.settings, keeps_cells=True))

    @property
    def code_cells(self) -> list[int]:
        return code_cells_of(self.document)


def code_cells_of(document: Document) -> list[int]:
    """Returns the cells that hold the user's Python, and not just spawnfix's lines."""
    return [n for n, cell in enumerate(document.cells) if cell.is_python and not is_own_cell(cell.source)]


def quoted(line: str) -> str:
    """Returns the start of a line of code, for a sentence."""
    text = line.strip().replace("`", "'")
    return f"`{text[:_LONGEST_QUOTE]}…`" if len(text) > _LONGEST_QUOTE else f"`{text}`"


def is_same_code(one: str, other: str) -> bool:
    return with_line_feeds(one).strip() == with_line_feeds(other).strip()


def from_front_end(path: Path, content: Mapping[str, Any], settings: Settings, kernel: Kernel | None) -> LiveNotebook:
    """Returns the notebook that a front end has sent as JSON. Raises `UnreadableError` if it is none."""
    document = storage.read(path, json.dumps(content, indent=1).encode())
    counts = tuple(cell.get("execution_count") for cell in content["cells"])
    return on_kernel(document, counts, settings, kernel)


def on_kernel(
    document: Document, counts: tuple[int | None, ...], settings: Settings, kernel: Kernel | None
) -> LiveNotebook:
    """Returns the notebook as it runs here. Its metadata may still be that of the machine on which it was written."""
    stored = document.hints
    hints = Hints(python_version=stored.python_version)
    if kernel:
        if kernel.host and kernel.host == stored.host:
            hints = stored
        usual = Target(this_platform(), kernel.python_version).default_method
        method = None if kernel.start_method == usual else kernel.start_method
        hints = replace(hints, host=kernel.host, python_version=kernel.python_version, start_method=method)
    return LiveNotebook(replace(document, hints=hints), replace(settings, is_in_editor=True), kernel, counts)


def target_here(overrides: Mapping[str, Any], python_version: tuple[int, int] | None) -> dict[str, Any]:
    """Adds this machine and the kernel's Python to the flags, since a project's own target may not be what fails."""
    return {"platform": this_platform(), "python_version": python_version, **overrides}
