"""Findings, notices and statistics, for people."""

import textwrap
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from spawnfix.findings import Finding, Launch, Notice
from spawnfix.output.terminal import Style, paint, printable

_INDENT = "    "
_NARROWEST_TEXT = 20
_FIX_MARKS = {"safe": ("[fixable]", Style.GREEN), "unsafe": ("[unsafe fix]", Style.YELLOW)}


def location(item: Finding | Launch | Notice) -> str:
    """Returns a place such as `train.py:12:5` or `train.ipynb:cell 3:2:5`. It is not yet escaped."""
    parts = [str(item.path)]
    if item.cell is not None:
        parts.append(f"cell {item.cell}")
    parts.append(str(item.line))
    if not isinstance(item, Notice):
        parts.append(str(item.column))
    return ":".join(parts)


def render_findings(findings: Sequence[Finding], *, colour: bool = False, width: int | None = None) -> str:
    """Gives each finding one line, for grep and editors; or, given a terminal's width, a short paragraph."""
    lines = []
    for finding in findings:
        head = f"{paint(location(finding), Style.BOLD, colour)}: {paint(finding.rule, Style.RED, colour)}"
        mark = ""
        if finding.fix:
            words, style = _FIX_MARKS[finding.fix]
            mark = " " + paint(words, style, colour)
        if width is None:
            lines.append(f"{head} {printable(finding.message)}{mark}")
        else:
            lines += [head + mark, *indented_paragraph(finding.message, width), ""]
    return "".join(f"{line}\n" for line in lines)


def indented_paragraph(text: str, width: int) -> list[str]:
    """Escapes the text, and breaks it into indented lines that fit the width."""
    room = max(width - len(_INDENT), _NARROWEST_TEXT)
    lines = textwrap.wrap(printable(text), room, break_long_words=False, break_on_hyphens=False)
    return [_INDENT + line for line in lines]


def notice_lines(notices: Sequence[Notice]) -> list[str]:
    """Returns one line, not yet escaped, for each cause in a file: a course's exercises are full of blanks."""
    by_cause: defaultdict[tuple[Path, str], list[Notice]] = defaultdict(list)
    for notice in notices:
        by_cause[notice.path, notice.message].append(notice)
    lines = []
    for first, *others in by_cause.values():
        line = f"{location(first)}: not checked: {first.message}"
        if others:
            line += f" (also {', '.join(_place_in_file(notice) for notice in others)})"
        lines.append(line)
    return lines


def internal_error(cause: str) -> str:
    return f"internal error, a bug in spawnfix: {cause}"


def render_statistics(findings: Sequence[Finding], fixed: Counter[str]) -> str:
    """Returns a table of the fixed and the remaining findings by rule, the commonest first."""
    left = Counter((finding.rule, finding.fix) for finding in findings)
    rules = set(fixed) | {finding.rule for finding in findings}
    rows = []
    for rule in sorted(rules):
        rows.append((rule, [fixed[rule], left[rule, "safe"], left[rule, "unsafe"], left[rule, None]]))
    rows.sort(key=lambda row: sum(row[1]), reverse=True)
    headings = ["fixed", "fixable", "unsafe", "blocked"]
    totals = []
    for column in range(len(headings)):
        totals.append(sum(numbers[column] for _, numbers in rows))
    rows.append(("total", totals))
    width = max(len(name) for name, _ in rows)
    lines = [_table_row("rule", headings, width)]
    lines += [_table_row(name, numbers, width) for name, numbers in rows]
    return "".join(lines)


def _table_row(name: str, cells: Sequence[object], name_width: int) -> str:
    return name.ljust(name_width) + "".join(str(cell).rjust(9) for cell in cells) + "\n"


def _place_in_file(notice: Notice) -> str:
    if notice.cell is None:
        return f"line {notice.line}"
    return f"cell {notice.cell}:{notice.line}"
