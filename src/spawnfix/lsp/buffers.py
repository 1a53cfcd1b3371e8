"""The text of one editor buffer, and positions in it.

pygls has its own, but that breaks lines at form feeds and U+2028, and moves a position past a line's end back too far.
"""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from lsprotocol import types

from spawnfix.documents.lines import with_line_feeds

_LINE_BREAK = re.compile(r"\r\n?|\n")
_BOM = "\ufeff"
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


@dataclass(frozen=True)
class Buffer:
    uri: str
    text: str
    encoding: str
    """This is the unit in which the editor counts columns."""
    version: int | None = None
    """This is None for a file that is not open."""
    language: str = "python"

    @cached_property
    def source(self) -> str:
        return with_line_feeds(self.text.removeprefix(_BOM))

    @cached_property
    def lines(self) -> list[str]:
        return self.source.split("\n")

    @property
    def line_break(self) -> str:
        first = _LINE_BREAK.search(self.text)
        return first[0] if first else "\n"

    def position(self, row: int, column: int) -> types.Position:
        """Returns a place as the editor counts it. Row and column count from 0, and the column counts characters."""
        row = min(row, len(self.lines) - 1)
        return types.Position(row, self._units(self._byte_order_mark(row) + self.lines[row][:column]))

    def end_of_line(self, row: int) -> types.Position:
        row = min(row, len(self.lines) - 1)
        return self.position(row, len(self.lines[row]))

    def changed(self, change: types.TextDocumentContentChangeEvent, version: int) -> Self:
        text = change.text
        if isinstance(change, types.TextDocumentContentChangePartial):
            start, end = sorted([self._offset(change.range.start), self._offset(change.range.end)])
            text = self.text[:start] + text + self.text[end:]
        return replace(self, text=text, version=version)

    def _offset(self, position: types.Position) -> int:
        if position.line >= len(self.lines):
            return len(self.text)
        starts = [0, *(found.end() for found in _LINE_BREAK.finditer(self.text))]
        line = self._byte_order_mark(position.line) + self.lines[position.line]
        units = 0
        for column, character in enumerate(line):
            if units >= position.character:
                return starts[position.line] + column
            units += self._units(character)
        return starts[position.line] + len(line)

    def _byte_order_mark(self, row: int) -> str:
        """Returns the mark if this row starts with one. It is no part of the code, but the editor counts it."""
        return _BOM if row == 0 and self.text.startswith(_BOM) else ""

    def _units(self, text: str) -> int:
        codec, width = _CODECS[self.encoding]
        return len(text.encode(codec, "surrogatepass")) // width
