"""Finds the errors that a cell's saved outputs show."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from spawnfix.documents import spans
from spawnfix.documents.spans import Span

MAX_ERRORS = 8
MAX_LENGTH = 20_000

_MARK = "Traceback (most recent call last)"
_LARGE_OUTPUT = 1_000_000
_ANSI = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\))?"


def saved_errors(outputs: Iterable[Any]) -> tuple[str, ...]:
    """Returns the tracebacks that were printed, and then those that the cell itself raised."""
    errors: list[str] = []
    streams: dict[str, str] = {}
    for output in outputs:
        if not isinstance(output, dict):
            continue
        kind = output.get("output_type")
        if kind in ("error", "pyerr") and len(errors) < MAX_ERRORS:
            heading = f"{_joined(output.get('ename'))}: {_joined(output.get('evalue'))}"
            errors.append(_tidy(heading + "\n" + _joined(output.get("traceback"), "\n")))
        elif kind == "stream":
            # A child's traceback reaches the notebook in pieces, between the lines of other streams.
            name = str(output.get("name") or output.get("stream"))
            text = _joined(output.get("text"))
            if name in streams:
                streams[name] = _capped(streams[name] + text)
            elif (mark := text.find(_MARK)) >= 0:
                line_start = text.rfind("\n", 0, mark) + 1
                streams[name] = _capped(text[max(line_start, mark - 200) :])
    return (*map(_tidy, streams.values()), *errors)[-MAX_ERRORS:]


def outputs_in_brief(data: bytes, span: Span) -> Iterator[Any]:
    """Yields the outputs at `span`, with only that part of a large one which can hold an error."""
    if not data.startswith(b"[", span.start):
        return
    if all(data.find(sign, span.start, span.end) < 0 for sign in (_MARK.encode(), b'"error"', b'"pyerr"')):
        return
    for item in spans.items(data, span):
        if item.size <= _LARGE_OUTPUT:
            yield spans.load(data, item)
        elif data.startswith(b"{", item.start):
            yield {name: _in_brief(data, value) for name, value in spans.fields(data, item).items()}


def _in_brief(data: bytes, span: Span) -> Any:
    if span.size <= _LARGE_OUTPUT:
        return spans.load(data, span)
    return _excerpt(data, span)


def _excerpt(data: bytes, span: Span) -> str:
    """Returns the text from the first traceback on, of a string or a list of strings that is too large to load."""
    start = data.find(_MARK.encode(), span.start, span.end)
    if start < 0:
        return ""
    window = b'"' + data[start : min(start + 4 * MAX_LENGTH, span.end)]
    strings = re.findall(rb'"((?:[^"\\]|\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])*)"?', window)
    return "".join(json.loads(f'"{string.decode(errors="replace")}"', strict=False) for string in strings)


def _joined(value: object, separator: str = "") -> str:
    if isinstance(value, list):
        return separator.join([item for item in value if isinstance(item, str)])
    if isinstance(value, str):
        return value
    return ""


def without_colour(text: str) -> str:
    return re.sub(_ANSI, "", text) if "\x1b" in text else text


def _tidy(text: str) -> str:
    return _capped(without_colour(text))


def _capped(text: str) -> str:
    """Keeps both ends: the first error is the cause, and the last line of a traceback names it."""
    if len(text) <= MAX_LENGTH:
        return text
    half = MAX_LENGTH // 2 - 3
    return f"{text[:half]}\n...\n{text[-half:]}"
