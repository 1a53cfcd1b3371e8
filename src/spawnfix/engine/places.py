"""Where a node is, as reports count it."""

import ast
from bisect import bisect_right
from pathlib import Path

from spawnfix.syntax.nodes import Source, source_of, span

Place = tuple[Path, int | None, int, int, int, int]


def place_of(node: ast.AST) -> Place:
    """Returns the file, the cell, and the line and column of both ends. A block ends with its first line."""
    source = source_of(node)
    first, last = span(node)
    if hasattr(node, "body") and "\n" in source.text[first:last]:
        last = source.text.index("\n", first)
    cell = source.cell + 1 if source.in_notebook else None
    return source.path, cell, *_line_and_column(source, first), *_line_and_column(source, last)


def _line_and_column(source: Source, offset: int) -> tuple[int, int]:
    line = bisect_right(source.line_starts, offset)
    return line, offset - source.line_starts[line - 1] + 1
