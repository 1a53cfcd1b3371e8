"""Describes changes to documents as values, and applies them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from spawnfix.documents.lines import common_ends
from spawnfix.documents.model import Cell, Document


@dataclass(frozen=True, slots=True)
class Edit:
    """Replaces `source[start:end]` of one cell. Insertions at one place land in the order given."""

    path: Path
    cell: int
    start: int
    end: int
    text: str


@dataclass(frozen=True, slots=True)
class NewCell:
    path: Path
    before: int
    source: str
    is_folded: bool = False


@dataclass(frozen=True, slots=True)
class NewFile:
    path: Path
    source: str


Step = Edit | NewCell | NewFile


class OverlapError(ValueError):
    """Two edits replace the same text."""


def apply(source: str, edits: Iterable[Edit], first: int = 0, last: int | None = None) -> str:
    """Returns `source[first:last]` with the edits that fall inside it. They must all be to this cell."""
    if last is None:
        last = len(source)
    pieces = []
    position = first
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        if edit.start < first or edit.end > last:
            continue
        if edit.start < position:
            raise OverlapError("its edits overlap")
        pieces += [source[position : edit.start], edit.text]
        position = edit.end
    pieces.append(source[position:last])
    return "".join(pieces)


def applied(document: Document, steps: Iterable[Edit | NewCell]) -> Document:
    """Returns the document after these steps, which must all be to it. A step that is given twice is made once."""
    edits: defaultdict[int, list[Edit]] = defaultdict(list)
    added: defaultdict[int, list[Cell]] = defaultdict(list)
    for step in dict.fromkeys(steps):
        if isinstance(step, Edit):
            edits[step.cell].append(step)
        else:
            added[step.before].append(Cell(_completed(step.source), is_folded=step.is_folded))

    cells = []
    for index, cell in enumerate(document.cells):
        cells += added[index]
        if index in edits:
            source = apply(cell.source, edits[index])
            cell = replace(cell, source=source if document.is_shell else _completed(source))
        cells.append(cell)
    cells += added[len(document.cells)]
    return replace(document, cells=tuple(cells))


def _completed(source: str) -> str:
    """A statement may end in a backslash and a blank line. At the end of a cell, that line must not get lost."""
    if source.endswith("\\\n"):
        return source + "\n"
    return source


def difference(old: str, new: str) -> tuple[int, int, str]:
    """Returns the start and end of the one stretch of `old` that differs, and what stands there in `new`."""
    head, tail = common_ends(old, new)
    return head, len(old) - tail, new[head : len(new) - tail]
