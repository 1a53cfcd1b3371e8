"""Changes to documents, as values."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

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


@dataclass(frozen=True, slots=True)
class NewFile:
    path: Path
    source: str


Step = Edit | NewCell | NewFile


class OverlapError(ValueError):
    """Two edits replace the same text."""


def apply(source: str, edits: Iterable[Edit], first: int = 0, last: int | None = None) -> str:
    """`source[first:last]` with the edits that fall inside it. They must all be to this cell."""
    pieces, position = [], first
    within = (edit for edit in edits if first <= edit.start and (last is None or edit.end <= last))
    for edit in sorted(within, key=lambda edit: (edit.start, edit.end)):
        if edit.start < position:
            raise OverlapError("its edits overlap")
        pieces += [source[position : edit.start], edit.text]
        position = edit.end
    return "".join([*pieces, source[position:last]])


def applied(document: Document, steps: Iterable[Edit | NewCell]) -> Document:
    """Returns the document after these steps, which must all be to it. A step that is given twice is made once."""
    edits: defaultdict[int, list[Edit]] = defaultdict(list)
    added: defaultdict[int, list[Cell]] = defaultdict(list)
    for step in dict.fromkeys(steps):
        if isinstance(step, Edit):
            edits[step.cell].append(step)
        else:
            added[step.before].append(Cell(_completed(step.source)))

    cells = []
    for index, cell in enumerate(document.cells):
        cells += added[index]
        if index in edits:
            cell = replace(cell, source=_completed(apply(cell.source, edits[index])))
        cells.append(cell)
    cells += added[len(document.cells)]
    return replace(document, cells=tuple(cells))


def _completed(source: str) -> str:
    """A statement may end in a backslash and a blank line. At the end of a cell, that line must not get lost."""
    if source.endswith("\\\n"):
        return source + "\n"
    return source


def difference(old: str, new: str) -> tuple[int, int, str]:
    """The one stretch of `old` that differs, and what stands there in `new`."""
    head = _same_start(old, new)
    tail = _same_start(old[head:][::-1], new[head:][::-1])
    return head, len(old) - tail, new[head : len(new) - tail]


def _same_start(one: str, other: str) -> int:
    return next((i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))
