"""Finds where JSON values lie in a file's bytes, without building them."""

import codecs
import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from spawnfix.documents.model import UnreadableError

TOO_DEEP = "its JSON is nested too deeply"
CUT_OFF = "it is cut off: its JSON stops before the end of the notebook"

_MAX_DEPTH = 100_000
_STRING = rb'"[^"\\]*+(?>\\.[^"\\]*+)*+"'
_SPACE = re.compile(rb"[ \t\r\n]*")
_SCALAR = re.compile(_STRING + rb"|[-+.\w]+")


class Span(NamedTuple):
    start: int
    end: int

    @property
    def size(self) -> int:
        return self.end - self.start


class Member(NamedTuple):
    name: str
    key: Span
    value: Span


Reader = Callable[[bytes, int], Span]
"""A reader reads the value that starts at an offset, and says where it lay."""


def load(data: bytes, span: Span) -> Any:
    """Builds the value at `span`. If it is not valid JSON, the error names the line of the file."""
    try:
        text = str(memoryview(data)[span.start : span.end], "utf-8")
    except UnicodeDecodeError as error:
        offset = span.start + error.start
        if error.reason == "unexpected end of data" and span.end == len(data):
            raise UnreadableError(CUT_OFF) from None
        raise UnreadableError(
            f"line {line_at(data, offset)} is not valid UTF-8 (byte 0x{data[offset]:02x}); save the file as UTF-8"
        ) from None
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        rest = text[error.pos : error.pos + 20].strip()
        stops = error.msg.startswith("Unterminated") or re.fullmatch(r"[-+.\w\\]{0,12}", rest)
        if stops and error.pos and error.msg != "Extra data" and span.end == len(data):
            raise UnreadableError(CUT_OFF) from None
        offset = span.start + len(text[: error.pos].encode())
        raise _invalid(data, offset, error.msg.removesuffix(" at").removesuffix(" starting")) from None
    except RecursionError:
        raise UnreadableError(TOO_DEEP) from None
    except ValueError:
        raise UnreadableError("its JSON holds a number with thousands of digits") from None


def line_at(data: bytes, offset: int) -> int:
    return data.count(b"\n", 0, offset) + 1


def whole(data: bytes) -> Span:
    """Returns the span of the file without its byte order mark and leading space."""
    start = 0
    if data.startswith(codecs.BOM_UTF8):
        start = len(codecs.BOM_UTF8)
    return Span(_skip_space(data, start), len(data))


def members(data: bytes, span: Span, readers: Mapping[str, Reader] | None = None) -> Iterator[Member]:
    """Yields the members of the object at `span`. A value that has a reader is left to it, and is scanned only once."""
    position = _open(data, span, b"{}")
    while position is not None:
        if data[position : position + 1] != b'"':
            raise _invalid(data, position, "Expecting property name enclosed in double quotes")
        key = _value(data, position)
        colon = _skip_space(data, key.end)
        if data[colon : colon + 1] != b":":
            raise _invalid(data, colon, "Expecting ':' delimiter")
        name = _name(data, key)
        read = (readers or {}).get(name, _value)
        value = read(data, _skip_space(data, colon + 1))
        yield Member(name, key, value)
        position = _next(data, value.end, span, b"}")


def fields(data: bytes, span: Span) -> dict[str, Span]:
    """Returns where each value of the object at `span` lies."""
    return {member.name: member.value for member in members(data, span)}


def items(data: bytes, span: Span, reader: Reader | None = None) -> Iterator[Span]:
    """Yields the items of the array at `span`."""
    position = _open(data, span, b"[]")
    while position is not None:
        item = (reader or _value)(data, position)
        yield item
        position = _next(data, item.end, span, b"]")


def around(data: bytes, start: int, parts: Sequence[Span]) -> Span:
    """Returns the span of the object or array that opens at `start` and holds these values."""
    inner_end = start + 1
    if parts:
        inner_end = parts[-1].end
    return Span(start, _skip_space(data, inner_end) + 1)


def _name(data: bytes, key: Span) -> str:
    plain = data[key.start + 1 : key.end - 1]
    if plain.replace(b"_", b"").isalnum():
        return plain.decode()
    return str(load(data, key))


def _open(data: bytes, span: Span, brackets: bytes) -> int | None:
    """Returns where the first item starts, or None if the brackets are empty."""
    if not data.startswith(brackets[:1], span.start):
        raise _invalid(data, span.start, f"Expecting '{brackets[:1].decode()}'")
    position = _skip_space(data, span.start + 1)
    if data.startswith(brackets[1:], position):
        return None
    return position


def _next(data: bytes, position: int, span: Span, closing: bytes) -> int | None:
    """Returns where the item after `position` starts, or None at the closing bracket."""
    position = _skip_space(data, position)
    if data.startswith(b",", position):
        return _skip_space(data, position + 1)
    if not data.startswith(closing, position):
        raise _invalid(data, position, "Expecting ',' delimiter")
    if (after := _skip_space(data, position + 1)) < span.end:
        raise _invalid(data, after, "Extra data")
    return None


def _skip_space(data: bytes, position: int) -> int:
    match = _SPACE.match(data, position)
    assert match is not None
    return match.end()


@cache
def _balanced() -> re.Pattern[bytes]:
    """Matches text whose brackets close. The usual levels are spelled out, so that they cost no Python loop."""
    plain = rb'[^"\[\]{}]++|' + _STRING
    pattern = rb"(?>" + plain + rb")*+"
    for _ in range(4):
        pattern = rb"(?>" + plain + rb"|[\[{]" + pattern + rb"[\]}])*+"
    return re.compile(pattern)


def _value(data: bytes, start: int) -> Span:
    """Returns the span of the value that starts here. It checks only that strings and brackets close."""
    if not data.startswith((b"[", b"{"), start):
        if scalar := _SCALAR.match(data, start):
            return Span(start, scalar.end())
        if data.startswith(b'"', start):
            raise UnreadableError(CUT_OFF)
        raise _invalid(data, start, "Expecting value")
    depth, position = 1, start + 1
    while depth and (match := _balanced().match(data, position)):
        position = match.end() + 1
        bracket = data[position - 1 : position]
        if bracket in (b"", b'"'):
            raise UnreadableError(CUT_OFF)
        depth += 1 if bracket in b"[{" else -1
        if depth > _MAX_DEPTH:
            raise UnreadableError(TOO_DEEP)
    return Span(start, position)


def _invalid(data: bytes, offset: int, reason: str) -> UnreadableError:
    if offset >= len(data):
        return UnreadableError(CUT_OFF)
    return UnreadableError(f"it is not valid JSON at line {line_at(data, offset)}: {reason[0].lower()}{reason[1:]}")
