"""Rewrites stored lines so that those which did not change keep their bytes."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

_CARRIAGE_RETURNS = (b"\r", rb"\r", rb"\u000d")
_LINE_FEEDS = (b"\n", rb"\n", rb"\u000a")
_FIRST_INDENT = re.compile(r"^([ \t]*+)[^#\s]", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Line:
    text: str
    body: bytes
    ending: bytes
    """Empty on a last line that has none."""
    gap: bytes | None = None
    """What the file holds between this line and the next, such as the comma between two JSON strings."""


def with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, leaves form feeds and Unicode separators inside their line, as Python does."""
    return text.removesuffix("\n").split("\n") if text else []


def whole_lines(text: str) -> list[str]:
    """As `split_lines`, but each keeps its line feed."""
    *ended, rest = text.split("\n")
    return [f"{line}\n" for line in ended] + [rest] * bool(rest)


def margin_of(source: str) -> str:
    """The indent of the first line of code, which IPython takes off the whole cell."""
    return found[1] if (found := _FIRST_INDENT.search(source)) else ""


def rewrite(old: list[Line], text: str, encode: Callable[[str], bytes], ending: bytes, gap: bytes = b"") -> bytes:
    """The bytes of `text`. A new line ends like the line that it replaces or follows, else with `ending`."""
    new = split_lines(text)
    bodies = {line.text: line.body for line in old}
    pieces: list[bytes] = []
    previous = b""
    for row, (line, model) in enumerate(zip(new, _models([line.text for line in old], new), strict=True)):
        like = old[model] if old else Line("", b"", b"")
        body = like.body if like.text == line else bodies.get(line) or encode(line)
        end = like.ending or previous or ending
        if not body and previous.lower() in _CARRIAGE_RETURNS and end.lower() in _LINE_FEEDS:
            end = previous  # the two would read as a single line break
        is_last = row == len(new) - 1
        pieces.append(body if is_last and not text.endswith("\n") else body + end)
        if not is_last:
            pieces.append(gap if like.gap is None else like.gap)
        previous = end
    return b"".join(pieces)


def _models(old: list[str], new: list[str]) -> Iterator[int]:
    """For each new line, the index of the old line that it is, replaces or follows."""
    from difflib import SequenceMatcher

    shorter = min(len(old), len(new))
    head = next((row for row in range(shorter) if old[row] != new[row]), shorter)
    tail = next((row for row in range(shorter - head) if old[~row] != new[~row]), shorter - head)
    yield from range(head)
    matcher = SequenceMatcher(None, old[head : len(old) - tail], new[head : len(new) - tail])
    for _, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        for step in range(new_end - new_start):
            yield max(head + min(old_start + step, old_end - 1), 0)
    yield from range(len(old) - tail, len(old))
