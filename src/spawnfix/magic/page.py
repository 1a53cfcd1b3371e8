"""A cell's output, as HTML and as text. Whatever goes in is the user's text, and is escaped here."""

import io
import sys
from collections.abc import Iterable
from contextlib import redirect_stderr, redirect_stdout
from html import escape
from typing import Any

from spawnfix.output.diff import DiffLine, Kind
from spawnfix.output.terminal import Style, paint, printable

# See-through colours suit light and dark themes alike.
_LOOKS: dict[Kind, str] = {
    "header": "font-weight:bold",
    "hunk": "opacity:.6",
    "context": "",
    "removed": "background:rgba(248,81,73,.2)",
    "added": "background:rgba(46,160,67,.2)",
    "note": "opacity:.6",
}
_PROSE = "white-space:pre-wrap;word-break:normal;margin:.5em 0"
_BOX = "white-space:pre;overflow-x:auto;margin:.5em 0;padding:.5em;border:1px solid rgba(128,128,128,.4)"


class Page:
    """All of it stands in `pre` elements, where no front end reads `$` as mathematics."""

    def __init__(self) -> None:
        self._text: list[str] = []
        self._html: list[str] = []

    def say(self, text: str = "", *, lead: str = "") -> None:
        self._text.append("\n    ".join(filter(None, [lead and paint(lead, Style.BOLD, True), printable(text)])))
        self._pre(_PROSE, filter(None, [lead and f"<b>{_escaped(lead)}</b>", _escaped(text)]))

    def diff(self, lines: Iterable[DiffLine]) -> None:
        if lines := list(lines):
            self._text.append("\n".join(line.painted(colour=True) for line in lines))
            self._pre(_BOX, (f'<span style="{_LOOKS[line.kind]}">{_escaped(line.text)}</span>' for line in lines))

    def cell(self, title: str, source: str) -> None:
        lines = source.split("\n")
        self._text.append("\n".join([paint(f"---- {title} ----", Style.BOLD, True), *map(printable, lines)]))
        self._pre(_PROSE, [f"<b>{_escaped(title)}</b>"])
        self._pre(f"{_BOX};user-select:all", map(_escaped, lines))

    def show(self, shell: Any) -> None:
        """ipykernel flushes the standard streams first, and those are among what the user's code may have broken."""
        data = {"text/plain": "\n\n".join(self._text), "text/html": "".join(self._html)}
        out, err = (io.StringIO() if is_lost(stream) else stream for stream in (sys.stdout, sys.stderr))
        with redirect_stdout(out), redirect_stderr(err):
            shell.display_pub.publish(data, {})

    def _pre(self, css: str, lines: Iterable[str]) -> None:
        content = "\n".join(lines)
        self._html.append(f'<pre style="{css}">{content}</pre>')


def is_lost(stream: object) -> bool:
    return stream is None or bool(getattr(stream, "closed", False))


def _escaped(text: str) -> str:
    return escape(printable(text))
