"""The errors that a cell's saved outputs show."""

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
    errors: list[str] = []
    streams: dict[str, str] = {}
    for output in outputs:
        kind = output.get("output_type") if isinstance(output, dict) else None
        if kind in ("error", "pyerr") and len(errors) < MAX_ERRORS:
            heading = f"{_joined(output.get('ename'))}: {_joined(output.get('evalue'))}"
            errors.append(_tidy(heading + "\n" + _joined(output.get("traceback"), "\n")))
        elif kind == "stream":
            # A child's traceback reaches the notebook in pieces, between the lines of other streams.
            name, text = str(output.get("name") or output.get("stream")), _joined(output.get("text"))
            if name in streams:
                streams[name] = _capped(streams[name] + text)
            elif (start := text.find(_MARK)) >= 0:
                streams[name] = _capped(text[max(text.rfind("\n", 0, start) + 1, start - 200) :])
    return (*map(_tidy, streams.values()), *errors)[-MAX_ERRORS:]


def outputs_in_brief(data: bytes, span: Span) -> Iterator[Any]:
    """The outputs at `span`, one at a time, with only the part of a large one that can hold an error."""
    if not data.startswith(b"[", span.start):
        return
    if all(data.find(sign, span.start, span.end) < 0 for sign in (_MARK.encode(), b'"error"', b'"pyerr"')):
        return
    for item in spans.items(data, span):
        if item.size <= _LARGE_OUTPUT:
            yield spans.load(data, item)
        elif data.startswith(b"{", item.start):
            yield {
                name: spans.load(data, value) if value.size <= _LARGE_OUTPUT else _excerpt(data, value)
                for name, value in spans.fields(data, item).items()
            }


def _excerpt(data: bytes, span: Span) -> str:
    start = data.find(_MARK.encode(), span.start, span.end)
    if start < 0:
        return ""
    window = b'"' + data[start : min(start + 4 * MAX_LENGTH, span.end)]
    strings = re.findall(rb'"((?:[^"\\]|\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])*)"?', window)
    return "".join(json.loads(f'"{string.decode(errors="replace")}"', strict=False) for string in strings)


def _joined(value: object, separator: str = "") -> str:
    if isinstance(value, list):
        return separator.join([item for item in value if isinstance(item, str)])
    return value if isinstance(value, str) else ""


def _tidy(text: str) -> str:
    return _capped(re.sub(_ANSI, "", text) if "\x1b" in text else text)


def _capped(text: str) -> str:
    """Keeps both ends: the first error is the cause, and the last line of a traceback names it."""
    half = MAX_LENGTH // 2 - 3
    return text if len(text) <= MAX_LENGTH else f"{text[:half]}\n...\n{text[-half:]}"
