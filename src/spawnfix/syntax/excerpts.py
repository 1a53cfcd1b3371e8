"""A place in a cell's text where there is no Python, such as a word of a shell command."""

import ast
from bisect import bisect_right

from spawnfix.syntax.nodes import Source


class Excerpt(ast.stmt):
    """An excerpt can be reported, ignored and replaced as a statement can. It is in no tree, and has no scope."""

    def __init__(self, source: Source, first: int, last: int) -> None:
        self.source = source
        self.lineno, self.col_offset = _line_and_byte_column(source, first)
        self.end_lineno, self.end_col_offset = _line_and_byte_column(source, last)


def _line_and_byte_column(source: Source, offset: int) -> tuple[int, int]:
    line = bisect_right(source.line_starts, offset)
    return line, len(source.parsed.python[source.line_starts[line - 1] : offset].encode())
