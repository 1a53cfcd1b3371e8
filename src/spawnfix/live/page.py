"""What spawnfix shows in a notebook, as HTML and as text. Whatever goes in is the user's text, and is escaped here."""

import json
import re
from collections.abc import Iterable
from html import escape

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
_CODE = re.compile(r"`([^`]+)`")
_LONGEST_OPEN_BOX = 60
# Unlike `navigator.clipboard`, this also works over plain HTTP and in the frames in which hosts show outputs.
_COPY = (
    "const put = event => { event.clipboardData.setData('text/plain', JSON.parse(this.dataset.code));"
    " event.preventDefault(); event.stopPropagation(); this.textContent = 'Copied'; };"
    "getSelection().selectAllChildren(this);"
    "addEventListener('copy', put, true); document.execCommand('copy'); removeEventListener('copy', put, true);"
    "getSelection().removeAllRanges();"
)
_FIX_MARKS = {"safe": " [fixable]", "unsafe": " [fixable with --unsafe-fixes]", None: ""}


class Page:
    """This collects one output. All of it stands in `pre` elements, where no front end reads `$` as mathematics."""

    def __init__(self) -> None:
        self._text: list[str] = []
        self._html: list[str] = []

    def say(self, text: str = "", *, lead: str = "") -> None:
        """Adds a paragraph, under a line in bold if there is a lead. What stands between backticks is shown as code."""
        plain, html = [], []
        if lead:
            plain.append(paint(_CODE.sub(r"\1", lead), Style.BOLD, colour=True))
            html.append(f"<b>{_prose(lead)}</b>")
        if text:
            plain.append(printable(_CODE.sub(r"\1", text)))
            html.append(_prose(text))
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

    def code(self, title: str, source: str) -> None:
        """Adds a box with a button that copies its code. A long one is folded."""
        lines = source.removesuffix("\n").split("\n")
        self.say(lead=title)
        self._text[-1] += "".join(f"\n{printable(line)}" for line in lines)
        data = escape(json.dumps(source))
        self._html.append(f'<button type="button" data-code="{data}" onclick="{escape(_COPY)}">Copy</button>')
        is_long = len(lines) > _LONGEST_OPEN_BOX
        self._html.append(f"<details><summary>{len(lines)} lines</summary>" if is_long else "")
        self._pre(f"{_BOX_CSS};user-select:all", map(_escaped, lines))
        self._html.append("</details>" if is_long else "")

    def preformatted(self, text: str) -> None:
        lines = text.rstrip("\n").split("\n")
        self._text.append("\n".join(map(printable, lines)))
        self._pre(_BOX_CSS, map(_escaped, lines))

    def fix_button(self) -> None:
        """Adds a button that only the JupyterLab extension makes visible."""
        self._html.append('<button type="button" class="spawnfix-fix" style="display:none">Fix processes</button>')

    def extend(self, other: "Page") -> None:
        self._text += other._text
        self._html += other._html

    @property
    def text(self) -> str:
        return "\n\n".join(self._text)

    @property
    def html(self) -> str:
        return "".join(self._html)

    def _pre(self, css: str, lines: Iterable[str]) -> None:
        content = "\n".join(lines)
        self._html.append(f'<pre style="{css}">{content}</pre>')


def _prose(text: str) -> str:
    return _CODE.sub(r'<code style="background:rgba(128,128,128,.15)">\1</code>', _escaped(text))


def _escaped(text: str) -> str:
    return escape(printable(text))
