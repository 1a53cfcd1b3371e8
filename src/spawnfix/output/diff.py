"""Changes as a diff for people: a notebook cell by cell. `diff_lines` suits any renderer."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal

from spawnfix.documents.lines import whole_lines
from spawnfix.findings import Change
from spawnfix.output.terminal import Style, paint

Kind = Literal["header", "hunk", "context", "removed", "added", "note"]

_STYLES: dict[Kind, Style] = {
    "header": Style.BOLD,
    "hunk": Style.CYAN,
    "context": Style.PLAIN,
    "removed": Style.RED,
    "added": Style.GREEN,
    "note": Style.DIM,
}
_THOROUGH_LINES = 2000
"""Up to here, difflib may also match blank and other frequent lines, which takes quadratic time."""


@dataclass(frozen=True, slots=True)
class DiffLine:
    kind: Kind
    text: str
    """With its leading sign, without its line feed, and not yet escaped."""

    def painted(self, colour: bool) -> str:
        return paint(self.text, _STYLES[self.kind], colour)


def render_diff(changes: Iterable[Change], *, colour: bool = False) -> str:
    lines = (line for change in changes for line in diff_lines(change))
    return "".join(line.painted(colour) + "\n" for line in lines)


def diff_lines(change: Change) -> Iterator[DiffLine]:
    """The old side gives a cell's number before the fix, and the new side its number after it."""
    before, after = change.before, change.after
    if before is None or not after.is_notebook:
        old = "".join(cell.source for cell in before.cells) if before else ""
        new = "".join(cell.source for cell in after.cells)
        yield from _section(str(before.path) if before else "/dev/null", str(after.path), old, new)
        return
    for index, cell in enumerate(after.cells):
        name = f"{after.path}:cell {index + 1}"
        if cell.origin is None:
            yield from _section("/dev/null", f"{name} (new)", "", _ended(cell.source))
        else:
            old = before.cells[cell.origin].source
            yield from _section(f"{before.path}:cell {cell.origin + 1}", name, _ended(old), _ended(cell.source))


def hunks(old_text: str, new_text: str) -> Iterator[DiffLine]:
    """The body of a unified diff. Only a line feed ends a line, as in git."""
    old, new = whole_lines(old_text), whole_lines(new_text)
    matcher = SequenceMatcher(None, old, new, autojunk=len(new) > _THOROUGH_LINES)
    for group in matcher.get_grouped_opcodes():
        yield DiffLine("hunk", f"@@ -{_span(group[0][1], group[-1][2])} +{_span(group[0][3], group[-1][4])} @@")
        for tag, old_start, old_end, new_start, new_end in group:
            if tag == "equal":
                yield from _signed("context", " ", old[old_start:old_end])
            else:
                yield from _signed("removed", "-", old[old_start:old_end])
                yield from _signed("added", "+", new[new_start:new_end])


def _section(old_name: str, new_name: str, old: str, new: str) -> Iterator[DiffLine]:
    if old != new:
        yield DiffLine("header", f"--- {old_name}")
        yield DiffLine("header", f"+++ {new_name}")
        yield from hunks(old, new)


def _ended(source: str) -> str:
    """Most cells have no final line feed, and that is not worth a remark."""
    return source + "\n" if source and not source.endswith("\n") else source


def _span(start: int, end: int) -> str:
    return str(start + 1) if end - start == 1 else f"{start + (end > start)},{end - start}"


def _signed(kind: Kind, sign: str, lines: list[str]) -> Iterator[DiffLine]:
    for line in lines:
        yield DiffLine(kind, sign + line.removesuffix("\n"))
        if not line.endswith("\n"):
            yield DiffLine("note", "\\ No newline at end of file")
