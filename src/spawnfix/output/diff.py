"""Changes as a diff for people: a notebook cell by cell. `diff_lines` suits any renderer."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal

from spawnfix.documents.lines import whole_lines
from spawnfix.documents.model import Document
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
    """This has its leading sign but no line feed, and is not yet escaped."""

    def painted(self, colour: bool) -> str:
        return paint(self.text, _STYLES[self.kind], colour)


def render_diff(changes: Iterable[Change], *, colour: bool = False) -> str:
    lines = []
    for change in changes:
        for line in diff_lines(change):
            lines.append(line.painted(colour) + "\n")
    return "".join(lines)


def diff_lines(change: Change) -> Iterator[DiffLine]:
    """Yields the diff of one file. The old side gives a cell's number before the fix, and the new side after it."""
    before, after = change.before, change.after
    if before is None:
        yield from _section("/dev/null", str(after.path), "", _whole_text(after))
        return
    if not after.is_notebook:
        yield from _section(str(before.path), str(after.path), _whole_text(before), _whole_text(after))
        return
    dropped = sorted(set(range(len(before.cells))) - {cell.origin for cell in after.cells})
    for index, cell in enumerate(after.cells):
        while dropped and cell.origin is not None and dropped[0] < cell.origin:
            yield from _dropped_cell(before, dropped.pop(0))
        name = f"{after.path}:cell {index + 1}"
        new = _with_final_line_feed(cell.source)
        if cell.origin is None:
            yield from _section("/dev/null", f"{name} (new)", "", new)
        else:
            old = _with_final_line_feed(before.cells[cell.origin].source)
            yield from _section(f"{before.path}:cell {cell.origin + 1}", name, old, new)
    for origin in dropped:
        yield from _dropped_cell(before, origin)


def _dropped_cell(before: Document, origin: int) -> Iterator[DiffLine]:
    old = _with_final_line_feed(before.cells[origin].source)
    yield from _section(f"{before.path}:cell {origin + 1} (deleted)", "/dev/null", old, "")


def hunks(old_text: str, new_text: str) -> Iterator[DiffLine]:
    """Yields the body of a unified diff. Only a line feed ends a line, as in git."""
    old, new = whole_lines(old_text), whole_lines(new_text)
    matcher = SequenceMatcher(None, old, new, autojunk=len(new) > _THOROUGH_LINES)
    for group in matcher.get_grouped_opcodes():
        _, old_first, _, new_first, _ = group[0]
        _, _, old_last, _, new_last = group[-1]
        yield DiffLine("hunk", f"@@ -{_line_range(old_first, old_last)} +{_line_range(new_first, new_last)} @@")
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


def _whole_text(document: Document) -> str:
    return "".join(cell.source for cell in document.cells)


def _with_final_line_feed(source: str) -> str:
    """Adds the line feed that most cells lack, since that is not worth a remark in a diff."""
    if source and not source.endswith("\n"):
        return source + "\n"
    return source


def _line_range(start: int, end: int) -> str:
    """Writes a range of line indexes as a hunk's header does. An empty range is named by the line before it."""
    length = end - start
    if length == 0:
        return f"{start},0"
    if length == 1:
        return str(start + 1)
    return f"{start + 1},{length}"


def _signed(kind: Kind, sign: str, lines: list[str]) -> Iterator[DiffLine]:
    for line in lines:
        yield DiffLine(kind, sign + line.removesuffix("\n"))
        if not line.endswith("\n"):
            yield DiffLine("note", "\\ No newline at end of file")
