"""Reads and writes a cell's source as a notebook stores it: one JSON string, or a list of them."""

import codecs
import json
import re
from dataclasses import dataclass

from spawnfix.documents.lines import Line, rewrite, split_lines

# Inside a source a quote without a backslash is always the edge of a string.
_GAP = rb'(?:"\s*,\s*")*'
_OPENING = re.compile(rb'\[?\s*"' + _GAP)
_LINE_FEED = rb"\\(?:n|u000[aA])"
_LINE = re.compile(
    rb'((?>[^"\\]+|\\(?![nr]|u000[aAdD]).|(?>"\s*,\s*")++(?!"))*+)'
    rb"(\\(?:r|u000[dD])(?:" + _GAP + _LINE_FEED + rb")?|" + _LINE_FEED + rb"|)(" + _GAP + rb")"
)


@dataclass(frozen=True, slots=True)
class SourceStyle:
    opening: bytes
    gap: bytes
    closing: bytes
    ending: bytes
    ascii_only: bool
    escapes: tuple[tuple[bytes, bytes], ...]

    def encode(self, text: str) -> bytes:
        encoded = json.dumps(text, ensure_ascii=self.ascii_only)[1:-1].encode(errors="backslashreplace")
        for plain, escaped in self.escapes:
            encoded = encoded.replace(plain, escaped)
        return encoded


@dataclass(frozen=True, slots=True)
class StoredSource:
    opening: bytes
    lines: list[Line]
    closing: bytes
    offsets: list[int]
    """These say where each line starts in the stored value."""


def split_source(value: bytes, text: str) -> StoredSource | None:
    """Finds the bytes of each line of `text`. Returns None if the value has no lines, or leaves out their breaks."""
    texts, opening = split_lines(text), _OPENING.match(value)
    if not texts or not opening:
        return None
    lines = []
    offsets = []
    position = end = opening.end()
    for row, line in enumerate(texts, 1):
        match = _LINE.match(value, position)
        if match is None:
            return None
        body, ending, gap = match.groups()
        if row == len(texts):
            lines.append(Line(line, body, ending))
        elif ending:
            lines.append(Line(line, body, ending, gap))
        else:
            return None
        offsets.append(position)
        position, end = match.end(), match.end(2)
    return StoredSource(opening[0], lines, value[end:], offsets)


def render_source(text: str, style: SourceStyle, old: StoredSource | None = None) -> bytes:
    """Returns the JSON for a source, laid out like the value that it replaces, or else in the file's style."""
    if old is None:
        old = StoredSource(style.opening, [], style.closing, [])
    is_list = old.opening.startswith(b"[")
    if not text:
        return b"[]" if is_list else b'""'
    gap = style.gap if is_list else b""
    for line in old.lines:
        if line.gap is not None:
            gap = line.gap
    return old.opening + rewrite(old.lines, text, style.encode, style.ending, gap) + old.closing


def file_escapes(data: bytes) -> tuple[bool, tuple[tuple[bytes, bytes], ...]]:
    """Says whether the file's writer escapes all but ASCII, and which ASCII characters it escapes without need."""
    is_ascii = data.isascii() or data.removeprefix(codecs.BOM_UTF8).isascii()
    ascii_only = is_ascii and re.search(rb"\\u(?<!\\\\u)(?!00[0-7])", data) is not None
    escapes = []
    for plain in b"<>&'=":
        if plain in data:
            continue
        for spelling in (b"\\u%04x" % plain, b"\\u%04X" % plain):
            if spelling in data:
                escapes.append((bytes([plain]), spelling))
                break
    if not re.search(rb"/(?<!\\/)", data) and b"\\/" in data:
        escapes.append((b"/", b"\\/"))
    return ascii_only, tuple(escapes)
