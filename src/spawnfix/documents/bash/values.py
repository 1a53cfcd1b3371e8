"""The values of shell words. Each stretch of a value remembers where it is written."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate

HOLE = "\ufffd"
"""This stands in a value's text for a stretch that is not known."""
START = "/\ue000"
"""This stands at the head of a path for the folder in which the shell was started."""
OWN_FOLDER = "/\ue001"
"""This stands at the head of a path for the folder that holds the shell script."""


@dataclass(frozen=True, slots=True)
class Piece:
    text: str
    start: int | None = None
    """The text stands at this offset of the cell. It is None for text that is computed."""
    is_setting: bool = False
    """This is only a default, which the user can override from outside."""
    in_single_quotes: bool = False


@dataclass(frozen=True)
class Value:
    pieces: tuple[Piece, ...] = ()

    @cached_property
    def text(self) -> str:
        return "".join(piece.text for piece in self.pieces)

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(len(piece.text) for piece in self.pieces)]

    @property
    def is_known(self) -> bool:
        return HOLE not in self.text

    @property
    def is_setting(self) -> bool:
        return any(piece.is_setting for piece in self.pieces)

    @property
    def span(self) -> tuple[int, int] | None:
        """This is where the value is written, if that is one stretch of the cell."""
        match self.pieces:
            case [Piece(start=int(start), text=text)]:
                return start, start + len(text)
        return None

    def part(self, first: int, last: int | None = None) -> Value:
        """Returns the value of `text[first:last]`."""
        last = len(self.text) if last is None else last
        found = []
        for position in range(bisect_right(self._starts, first) - 1, len(self.pieces)):
            piece, offset = self.pieces[position], self._starts[position]
            if offset >= last:
                break
            skipped = max(first - offset, 0)
            if text := piece.text[skipped : last - offset]:
                found.append(replace(piece, text=text, start=None if piece.start is None else piece.start + skipped))
        return Value(tuple(found))

    def as_setting(self) -> Value:
        return Value(tuple(replace(piece, is_setting=True) for piece in self.pieces))

    def single_quoted(self) -> Value:
        return Value(tuple(replace(piece, in_single_quotes=True) for piece in self.pieces))


def computed(text: str) -> Value:
    return Value((Piece(text),))


def written(code: str, start: int, end: int) -> Value:
    return Value((Piece(code[start:end], start),))


def joined(values: Iterable[Value], separator: str = "") -> Value:
    pieces: list[Piece] = []
    for position, value in enumerate(values):
        if position and separator:
            pieces.append(Piece(separator))
        pieces += value.pieces
    return Value(tuple(pieces))


UNKNOWN = computed(HOLE)
