"""Rewrites stored lines so that those which did not change keep their bytes."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

_CARRIAGE_RETURNS = (b"\r", rb"\r", rb"\u000d")
_LINE_FEEDS = (b"\n", rb"\n", rb"\u000a")
_FIRST_INDENT = re.compile(r"^(?:[ \t]*+\f)*+([ \t]*+)[^#\s]", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Line:
    text: str
    body: bytes
    ending: bytes
    """This is empty on a last line that has no line break."""
    gap: bytes | None = None
    """This is what the file holds between this line and the next, such as the comma between two JSON strings."""


def with_line_feeds(text: str) -> str:
    if "\r" not in text:
        return text
    return text.replace("\r\n", "\n").replace("\r", "\n")


def split_lines(text: str) -> list[str]:
    """Splits as Python's parser does: unlike `str.splitlines`, it does not at a form feed or a Unicode separator."""
    if not text:
        return []
    return text.removesuffix("\n").split("\n")


def whole_lines(text: str) -> list[str]:
    """Splits as `split_lines` does, but each line keeps its line feed."""
    *ended, rest = text.split("\n")
    lines = [f"{line}\n" for line in ended]
    if rest:
        lines.append(rest)
    return lines


def margin_of(source: str) -> str:
    """Returns the indent of the first line of code, which IPython takes off the whole cell."""
    if found := _FIRST_INDENT.search(source):
        return found[1]
    return ""


def common_ends(old: Sequence[str], new: Sequence[str]) -> tuple[int, int]:
    """Counts the items that are the same at the start of both, and then those of the rest at the end."""
    shorter = min(len(old), len(new))
    head = 0
    while head < shorter and old[head] == new[head]:
        head += 1
    tail = 0
    while head + tail < shorter and old[-1 - tail] == new[-1 - tail]:
        tail += 1
    return head, tail


def rewrite(old: list[Line], text: str, encode: Callable[[str], bytes], ending: bytes, gap: bytes = b"") -> bytes:
    """Returns the bytes of `text`. A new line ends like the line that it replaces or follows, else with `ending`."""
    new = split_lines(text)
    old = old or [Line("", b"", b"")]
    bodies = {line.text: line.body for line in old}
    models = _models([line.text for line in old], new)
    pieces: list[bytes] = []
    previous_end = b""
    for row, (line, index) in enumerate(zip(new, models, strict=True)):
        model = old[index]
        body = model.body
        if model.text != line:
            body = bodies.get(line) or encode(line)
        end = model.ending or previous_end or ending
        if not body and previous_end.lower() in _CARRIAGE_RETURNS and end.lower() in _LINE_FEEDS:
            end = previous_end  # The two would read as a single line break.
        previous_end = end

        pieces.append(body)
        is_last = row == len(new) - 1
        if not is_last or text.endswith("\n"):
            pieces.append(end)
        if not is_last:
            pieces.append(gap if model.gap is None else model.gap)
    return b"".join(pieces)


def _models(old: list[str], new: list[str]) -> Iterator[int]:
    """Yields for each new line the index of the old line that it is, replaces or follows."""
    from difflib import SequenceMatcher

    head, tail = common_ends(old, new)
    yield from range(head)
    matcher = SequenceMatcher(None, old[head : len(old) - tail], new[head : len(new) - tail])
    for _, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        for step in range(new_end - new_start):
            yield max(head + min(old_start + step, old_end - 1), 0)
    yield from range(len(old) - tail, len(old))
