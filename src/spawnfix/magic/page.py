"""A cell's output, as HTML and as text. Whatever goes in is the user's text, and is escaped here."""

import io
import sys
from collections.abc import Iterable
from contextlib import redirect_stderr, redirect_stdout
from html import escape
from typing import Any, TextIO

from spawnfix.findings import Finding, Launch
from spawnfix.output.diff import DiffLine, Kind
from spawnfix.output.launches import details, verdict_sentence
from spawnfix.output.terminal import Style, paint, printable

# See-through colours suit light and dark themes alike.
_LINE_CSS: dict[Kind, str] = {
    "header": "font-weight:bold",
    "hunk": "opacity:.6",
    "context": "",
    "removed": "background:rgba(248,81,73,.2)",
    "added": "background:rgba(46,160,67,.2)",
    "note": "opacity:.6",
}
_PROSE_CSS = "white-space:pre-wrap;word-break:normal;margin:.5em 0"
_BOX_CSS = "white-space:pre;overflow-x:auto;margin:.5em 0;padding:.5em;border:1px solid rgba(128,128,128,.4)"
_FIX_MARKS = {"safe": " [fixable]", "unsafe": " [fixable with --unsafe-fixes]", None: ""}


class Page:
    """This collects one output. All of it stands in `pre` elements, where no front end reads `$` as mathematics."""

    def __init__(self) -> None:
        self._text: list[str] = []
        self._html: list[str] = []

    def say(self, text: str = "", *, lead: str = "") -> None:
        """Adds a paragraph, under a line in bold if there is a lead."""
        plain, html = [], []
        if lead:
            plain.append(paint(lead, Style.BOLD, colour=True))
            html.append(f"<b>{_escaped(lead)}</b>")
        if text:
            plain.append(printable(text))
            html.append(_escaped(text))
        self._text.append("\n    ".join(plain))
        self._pre(_PROSE_CSS, html)

    def finding(self, place: str, finding: Finding) -> None:
        self.say(finding.message, lead=f"{place}: {finding.rule}{_FIX_MARKS[finding.fix]}")

    def launch(self, place: str, launch: Launch) -> None:
        self.say(" ".join([verdict_sentence(launch), *details(launch)]), lead=f"{place}: {launch.launcher}")

    def diff(self, lines: Iterable[DiffLine]) -> None:
        plain, html = [], []
        for line in lines:
            plain.append(line.painted(colour=True))
            html.append(f'<span style="{_LINE_CSS[line.kind]}">{_escaped(line.text)}</span>')
        if plain:
            self._text.append("\n".join(plain))
            self._pre(_BOX_CSS, html)

    def cell(self, title: str, source: str) -> None:
        """Adds code that one click selects."""
        lines = source.split("\n")
        plain = [paint(f"---- {title} ----", Style.BOLD, colour=True)]
        plain += [printable(line) for line in lines]
        self._text.append("\n".join(plain))
        self._pre(_PROSE_CSS, [f"<b>{_escaped(title)}</b>"])
        self._pre(f"{_BOX_CSS};user-select:all", [_escaped(line) for line in lines])

    def show(self, shell: Any) -> None:
        data = {"text/plain": "\n\n".join(self._text), "text/html": "".join(self._html)}
        # ipykernel flushes the standard streams first, and the user's code may have broken those.
        with redirect_stdout(_usable(sys.stdout)), redirect_stderr(_usable(sys.stderr)):
            shell.display_pub.publish(data, {})

    def _pre(self, css: str, lines: Iterable[str]) -> None:
        content = "\n".join(lines)
        self._html.append(f'<pre style="{css}">{content}</pre>')


def is_lost(stream: object) -> bool:
    """Returns whether nothing can be written to a standard stream. The user may have put any object in its place."""
    return stream is None or bool(getattr(stream, "closed", False))


def _usable(stream: TextIO) -> TextIO:
    return io.StringIO() if is_lost(stream) else stream


def _escaped(text: str) -> str:
    return escape(printable(text))
