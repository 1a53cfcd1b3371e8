"""An open notebook, with what its kernel has run of it."""

import json
import re
import sys
from collections import Counter
from collections.abc import Container, Mapping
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


@dataclass(frozen=True)
class Kernel:
    inputs: Mapping[int, str]
    """It has run these sources, by the number in their `In [n]`."""
    variables: Container[str]
    start_method: str | None = None
    """This is multiprocessing's, once something has settled it."""
    python_version: tuple[int, int] = sys.version_info[:2]
    has_cloudpickle: bool = True
    host: Literal["colab", "kaggle"] | None = None


@dataclass(frozen=True)
class LiveNotebook:
    """Cells are given by their index in the document."""

    document: Document
    settings: Settings
    kernel: Kernel | None
    """This is None if the kernel is busy, and so cannot be asked."""
    counts: tuple[int | None, ...]
    """The user sees these numbers beside the cells."""

    def name_of(self, cell: int) -> str:
        """Returns `In [3]`, or `cell 5` for one that has no number of its own."""
        count = self.counts[cell]
        return f"In [{count}]" if count and Counter(self.counts)[count] == 1 else f"cell {cell + 1}"

    def has_run(self, cell: int) -> bool:
        """Tells whether the kernel has run the cell as it now reads."""
        if self.kernel is None:
            return True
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

    @property
    def code_cells(self) -> list[int]:
        """These hold the user's Python, and not just spawnfix's lines."""
        return [n for n, cell in enumerate(self.document.cells) if cell.is_python and not is_own_cell(cell.source)]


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
    hints = Hints(python_version=stored.python_version, is_rebuilt=stored.is_rebuilt)
    if kernel:
        if kernel.host and kernel.host == stored.host:
            hints = stored
        method = _method_from_outside(document, kernel)
        hints = replace(hints, host=kernel.host, python_version=kernel.python_version, start_method=method)
    return LiveNotebook(replace(document, hints=hints), replace(settings, is_in_editor=True), kernel, counts)


def target_here(overrides: Mapping[str, Any], python_version: tuple[int, int] | None) -> dict[str, Any]:
    """Adds this machine and the kernel's Python to the flags, since a project's own target may not be what fails."""
    return {"platform": this_platform(), "python_version": python_version, **overrides}


def _method_from_outside(document: Document, kernel: Kernel) -> str | None:
    """Returns an unusual start method that no cell accounts for: a library has chosen it, or a cell since edited."""
    is_written = any("set_start_method" in cell.source and cell.is_python for cell in document.cells)
    if is_written or kernel.start_method == Target(this_platform(), kernel.python_version).default_method:
        return None
    return kernel.start_method
