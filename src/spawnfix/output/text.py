"""Findings, the summary and the statistics, for people."""

import textwrap
from collections import Counter
from collections.abc import Sequence

from spawnfix.findings import Finding, Notice
from spawnfix.output.terminal import Style, paint, printable


def location(item: Finding | Notice) -> str:
    cell = "" if item.cell is None else f"cell {item.cell}:"
    column = f":{item.column}" if isinstance(item, Finding) else ""
    return f"{item.path}:{cell}{item.line}{column}"


def render_findings(findings: Sequence[Finding], *, colour: bool = False, width: int | None = None) -> str:
    """One line each, for grep and editors; or, given a terminal's width, a short paragraph each."""
    lines = []
    for finding in findings:
        head = f"{paint(location(finding), Style.BOLD, colour)}: {paint(finding.rule, Style.RED, colour)}"
        mark = {"safe": "[fixable]", "unsafe": "[unsafe fix]", None: ""}[finding.fix]
        tail = mark and " " + paint(mark, Style.GREEN if finding.fix == "safe" else Style.YELLOW, colour)
        message = printable(finding.message)
        if width is None:
            lines.append(f"{head} {message}{tail}")
        else:
            body = textwrap.wrap(message, max(width - 4, 20), break_long_words=False, break_on_hyphens=False)
            lines += [head + tail, *(f"    {line}" for line in body), ""]
    return "".join(f"{line}\n" for line in lines)


def notice_lines(notices: Sequence[Notice]) -> list[str]:
    """Not yet escaped. Cells with one cause share a line: a course's exercises are full of blanks."""
    groups: dict[object, list[Notice]] = {}
    for notice in notices:
        groups.setdefault((notice.path, notice.message), []).append(notice)
    lines = []
    for first, *others in groups.values():
        places = [f"cell {each.cell}:{each.line}" if each.cell else f"line {each.line}" for each in others]
        also = f" (also {', '.join(places)})" if places else ""
        lines.append(f"{location(first)}: not checked: {first.message}{also}")
    return lines


def render_summary(findings: Sequence[Finding], *, files: int, fixed: int, changed: int, written: bool) -> str:
    """`findings` are those left after `fixed` others were cured by changing `changed` files."""
    if not findings and not changed:
        return f"No problems found in {count(files, 'file')}."
    safety = Counter(finding.fix for finding in findings)
    kinds = [
        f"{safety['safe']} fixable with --fix" * bool(safety["safe"]),
        f"{safety['unsafe']} fixable with --fix --unsafe-fixes" * bool(safety["unsafe"]),
        f"{safety[None]} to fix by hand" * bool(safety[None]),
    ]
    detail = ", ".join(filter(None, kinds))
    if not changed:
        return f"Found {count(len(findings), 'problem')} in {count(len({f.path for f in findings}), 'file')}: {detail}."
    done = f"{'Fixed' if written else 'Would fix'} {count(fixed, 'problem')}, changing {count(changed, 'file')}."
    return f"{done} {len(findings)} left: {detail}." if findings else done


def render_statistics(findings: Sequence[Finding], fixed: Counter[str]) -> str:
    left = Counter((finding.rule, finding.fix) for finding in findings)
    rows = {
        rule: [fixed[rule], left[rule, "safe"], left[rule, "unsafe"], left[rule, None]]
        for rule in sorted({*fixed, *(finding.rule for finding in findings)})
    }
    table = sorted(rows.items(), key=lambda row: -sum(row[1]))
    table.append(("total", [sum(row[column] for row in rows.values()) for column in range(4)]))
    width = max(len(rule) for rule, _ in table)
    lines = [("rule", ("fixed", "fixable", "unsafe", "blocked")), *table]
    return "".join(f"{rule:<{width}}{''.join(f'{cell:>9}' for cell in cells)}\n" for rule, cells in lines)


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
