"""Finds where a notebook's cells lie in its bytes, and how its writer lays out JSON."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from spawnfix.documents import spans
from spawnfix.documents.notebooks import LOAD_AT_ONCE, cell_lists, is_long_prose, source_key, source_text
from spawnfix.documents.sources import SourceStyle, file_escapes
from spawnfix.documents.spans import Member, Span


@dataclass(frozen=True, slots=True)
class StoredCell:
    span: Span
    members: tuple[Member, ...]
    source: Span | None
    text: str

    def get(self, data: bytes, name: str) -> Any:
        """Returns the value of one of the cell's keys, or None. Of two keys with one name, the last counts."""
        for member in reversed(self.members):
            if member.name == name:
                return spans.load(data, member.value)
        return None


@dataclass(frozen=True, slots=True)
class Layout:
    version: tuple[int, int]
    cells: tuple[StoredCell, ...]
    lists: tuple[Span, ...]


@dataclass(frozen=True, slots=True)
class CellStyle:
    keys: tuple[str, ...]
    opening: bytes
    colon: bytes
    comma: bytes
    closing: bytes
    between_cells: bytes
    source: SourceStyle


def find_layout(data: bytes) -> Layout:
    """Verifying and writing a fix both ask. The last answer is kept, unless that would hold on to a large file."""
    if len(data) <= LOAD_AT_ONCE:
        return _cached_layout(data)
    return _layout(data)


def _layout(data: bytes) -> Layout:
    cells: list[StoredCell] = []

    def read_cell(data: bytes, start: int) -> Span:
        cells.append(_stored_cell(data, start))
        return cells[-1].span

    def read_cells(data: bytes, start: int) -> Span:
        return spans.around(data, start, list(spans.items(data, Span(start, start), read_cell)))

    top = {member.name: member.value for member in spans.members(data, spans.whole(data), {"cells": read_cells})}
    lists = cell_lists(data, top)
    major = 4
    if "cells" not in top:
        major = 3
        for sheet in lists:
            read_cells(data, sheet.start)
    # Of two keys with one name, the last counts.
    counted = tuple(cell for cell in cells if cell.span.start > lists[0].start)
    return Layout((major, _minor_version(data, top)), counted, tuple(lists))


def _stored_cell(data: bytes, start: int) -> StoredCell:
    members = tuple(spans.members(data, Span(start, start)))
    fields = {member.name: member.value for member in members}
    key = source_key(fields)
    source = fields.get(key)
    text = ""
    if source and not is_long_prose(data, fields):
        text = source_text(spans.load(data, source), key) or ""
    span = spans.around(data, start, [member.value for member in members])
    return StoredCell(span, members, source, text)


def _minor_version(data: bytes, top: dict[str, Span]) -> int:
    if "nbformat_minor" in top:
        minor = spans.load(data, top["nbformat_minor"])
        if isinstance(minor, int):
            return minor
    return 0


_cached_layout = lru_cache(maxsize=1)(_layout)


def find_style(data: bytes, layout: Layout) -> CellStyle:
    """Takes the first code cell as the model, and the spacing of compact JSON where there is none."""
    cells = [cell for cell in layout.cells if len(cell.members) > 1]
    source = SourceStyle(b'["', b'", "', b'"]', b"\\n", *file_escapes(data))
    if not cells:
        return CellStyle((), b"{", b": ", b", ", b"}", b", ", source)
    model = next((cell for cell in cells if cell.get(data, "cell_type") == "code"), cells[0])
    first, second = model.members[:2]
    comma = data[first.value.end : second.key.start]
    closing = data[model.members[-1].value.end : model.span.end]
    if len(layout.cells) > 1 and layout.cells[1].span.end < layout.lists[0].end:
        between_cells = data[layout.cells[0].span.end : layout.cells[1].span.start]
    elif b"\n" in closing:
        between_cells = b"," + closing[:-1]
    else:
        between_cells = comma
    if b"\n" in comma:
        margin = comma.partition(b",")[2]
        indent = margin[len(closing) - 1 :]
        source = _spaced(source, b"[" + margin + indent, comma + indent, margin + b"]")
    else:
        source = _spaced(source, b"[", comma, b"]")
    return CellStyle(
        keys=tuple(member.name for member in model.members),
        opening=data[model.span.start : first.key.start],
        colon=data[first.key.end : first.value.start],
        comma=comma,
        closing=closing,
        between_cells=between_cells,
        source=_like_sources(source, data, [model, *cells]),
    )


def _spaced(style: SourceStyle, opening: bytes, comma: bytes, closing: bytes) -> SourceStyle:
    return replace(style, opening=opening + b'"', gap=b'"' + comma + b'"', closing=b'"' + closing)


def _like_sources(style: SourceStyle, data: bytes, cells: list[StoredCell]) -> SourceStyle:
    """Copies the form of the first source with several lines, if there is one."""
    filled = [(cell.source, cell.text) for cell in cells if cell.source and cell.text]
    if not filled:
        return style
    span = next((span for span, text in filled if "\n" in text[:-1]), filled[0][0])
    value = spans.load(data, span)
    if "\r\n" in "".join(value):
        style = replace(style, ending=b"\\r\\n")
    if isinstance(value, str):
        return replace(style, opening=b'"', gap=b"", closing=b'"')
    items = list(spans.items(data, span))
    if len(items) == 1:
        return style
    opening, closing = data[span.start : items[0].start], data[items[-1].end : span.end]
    return _spaced(style, opening, data[items[0].end : items[1].start], closing)
