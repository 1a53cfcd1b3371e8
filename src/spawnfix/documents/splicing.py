"""Changes, adds and drops cells in a notebook's bytes, and touches no other byte."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from spawnfix.documents.layout import CellStyle, Layout, StoredCell, find_style
from spawnfix.documents.model import Cell
from spawnfix.documents.sources import render_source, split_source


@dataclass(frozen=True, slots=True)
class Splice:
    start: int
    end: int
    data: bytes
    new_cell: bytes | None = None
    """This is the JSON of the cell that it adds, without the comma."""


def apply(data: bytes, splices: Sequence[Splice]) -> bytes:
    if not splices:
        return data
    view, position = memoryview(data), 0
    pieces: list[bytes | memoryview] = []
    for splice in splices:
        pieces += view[position : splice.start], splice.data
        position = splice.end
    return b"".join([*pieces, view[position:]])


def find_splices(data: bytes, layout: Layout, cells: Sequence[Cell]) -> list[Splice]:
    """Returns what must change in the bytes for them to hold these cells, in the order of the file."""
    splices = [*_changed_and_new(data, layout, cells), *_dropped(layout, {cell.origin for cell in cells})]
    return sorted(splices, key=lambda splice: splice.start)


def _dropped(layout: Layout, kept: set[int | None]) -> Iterator[Splice]:
    """A cell goes with the comma before it, or with the one after it if no cell before it stays."""
    stored = [cell.span for cell in layout.cells]
    for array in layout.lists:
        own = [(origin, span) for origin, span in enumerate(stored) if array.start < span.start < array.end]
        spans = [span for _, span in own]
        is_after_kept = False
        for number, (origin, span) in enumerate(own):
            if origin in kept:
                is_after_kept = True
            elif is_after_kept:
                yield Splice(spans[number - 1].end, span.end, b"")
            else:
                yield Splice(span.start, spans[number + 1].start if spans[number + 1 :] else span.end, b"")


def _changed_and_new(data: bytes, layout: Layout, cells: Sequence[Cell]) -> Iterator[Splice]:
    style = find_style(data, layout)
    taken: set[str] = set()
    if any(cell.origin is None for cell in cells):
        taken = {str(cell.get(data, "id")) for cell in layout.cells}
    previous: StoredCell | None = None
    for index, cell in enumerate(cells):
        if cell.origin is not None:
            previous = layout.cells[cell.origin]
            if previous.text != cell.source:
                yield _source_splice(data, previous, cell.source, style, layout)
            continue
        added = _new_cell(cell, layout.version, style, taken)
        if previous:
            position, text = previous.span.end, style.between_cells + added
        elif layout.cells:
            position, text = layout.cells[0].span.start, added + style.between_cells
        elif index > 0:
            position, text = layout.lists[0].start + 1, style.between_cells + added
        else:
            position, text = layout.lists[0].start + 1, added
        yield Splice(position, position, text, added)


def _source_splice(data: bytes, cell: StoredCell, text: str, style: CellStyle, layout: Layout) -> Splice:
    if cell.source:
        start, end = cell.source
        return Splice(start, end, render_source(text, style.source, split_source(data[start:end], cell.text)))
    key = b'"input"' if layout.version < (4, 0) else b'"source"'
    member = key + style.colon + render_source(text, style.source)
    if not cell.members:
        return Splice(cell.span.start + 1, cell.span.start + 1, member)
    end = cell.members[-1].value.end
    return Splice(end, end, style.comma + member)


def _new_cell(cell: Cell, version: tuple[int, int], style: CellStyle, taken: set[str]) -> bytes:
    """Returns the JSON of a code cell, with its keys in the order of the file's other cells."""
    values = {"cell_type": b'"code"', "metadata": b"{}", "outputs": b"[]"}
    if cell.is_folded:
        values["metadata"] = b'{"cellView": "form", "jupyter": {"source_hidden": true}}'  # for Colab, and for Jupyter
    source = render_source(cell.source, style.source)
    if version < (4, 0):
        values |= {"collapsed": b"false", "input": source, "language": b'"python"'}
    else:
        values |= {"execution_count": b"null", "source": source}
    if version >= (4, 5):
        values["id"] = f'"{_new_id(cell.source, taken)}"'.encode()
    keys = sorted(values)
    if list(style.keys) != sorted(style.keys):
        keys = list(dict.fromkeys(key for key in [*style.keys, *keys] if key in values))
    members = (f'"{key}"'.encode() + style.colon + values[key] for key in keys)
    return style.opening + style.comma.join(members) + style.closing


def _new_id(text: str, taken: set[str]) -> str:
    """Returns an id that follows from the text, so that the same fix always writes the same bytes."""
    number = zlib.crc32(text.encode(errors="surrogatepass"))
    while f"{number:08x}" in taken:
        number += 1
    taken.add(f"{number:08x}")
    return f"{number:08x}"
