"""Puts the findings, the launches and the diff of an open notebook on a page."""

from collections.abc import Iterator
from dataclasses import replace

from spawnfix import support
from spawnfix.batch.distinct import distinct_launches
from spawnfix.batch.job import rule_crashes
from spawnfix.cures.helper import CLOUDPICKLE_NOTE
from spawnfix.findings import Change, Launch, Outcome, Report, Verdict
from spawnfix.live.notebook import LiveNotebook
from spawnfix.live.page import Page
from spawnfix.output import summary
from spawnfix.output.diff import DiffLine, diff_lines, hunks
from spawnfix.output.evidence import evidence_notes, expect_names_to_exist
from spawnfix.output.text import internal_error

INSTALL_CLOUDPICKLE = "%pip install cloudpickle"


def show_findings(page: Page, notebook: LiveNotebook, outcome: Outcome) -> None:
    for finding in outcome.found.findings:
        page.finding(notebook.place_of(finding), replace(finding, message=notebook.in_own_terms(finding.message)))


def show_launches(page: Page, notebook: LiveNotebook, report: Report, *, only: Verdict | None = None) -> None:
    for launch in _launches(notebook, report):
        if only and launch.verdict != only:
            continue
        reworded = replace(
            launch,
            reason=launch.reason and notebook.in_own_terms(launch.reason),
            start_method_reason=notebook.in_own_terms(launch.start_method_reason),
        )
        page.launch(notebook.place_of(launch), reworded)


def show_remarks(page: Page, notebook: LiveNotebook, outcome: Outcome) -> None:
    """Says what was not checked, and what evidence has led nowhere."""
    settings = notebook.settings
    expect_names_to_exist(settings.send, [outcome.found.fit])
    for note in evidence_notes(settings.error, settings.send, [outcome.found.fit]):
        page.say(note)
    for notice in outcome.found.notices:
        page.say(f"{notebook.place_of(notice)}: not checked: {notice.message}")
    for error in _errors(outcome):
        page.say(internal_error(error))


def lacks_cloudpickle(notebook: LiveNotebook, outcome: Outcome) -> bool:
    """Tells whether the fix needs it, and the kernel is not known to have it."""
    return CLOUDPICKLE_NOTE in outcome.notes and not (notebook.kernel and notebook.kernel.has_cloudpickle)


def show_notes(page: Page, outcome: Outcome) -> None:
    """Says what else the user has to know about the fixed code."""
    for note in outcome.notes:
        if note != CLOUDPICKLE_NOTE:
            page.say(note)


def show_diff(page: Page, notebook: LiveNotebook, outcome: Outcome) -> None:
    for change in outcome.changes:
        if change.after.is_notebook:
            page.diff(_cell_diffs(notebook, change))
        elif support.is_helper(change.after.path):
            page.say(f"The fix {'updates' if change.before else 'adds'} spawnfix's helper file, `{change.after.path}`.")
        else:
            page.diff(diff_lines(change))


def verdict(
    notebook: LiveNotebook, outcome: Outcome, where: str, *, is_fixing: bool, gives_reasons: bool = False
) -> str:
    """Sums the outcome up. `where` says what was checked, such as "this notebook"."""
    launches = _launches(notebook, outcome.found)
    as_it_is = summary.verdicts(launches, gives_reasons=gives_reasons)
    if not outcome.found.findings:
        if _errors(outcome):
            return as_it_is
        return summary.without_problems(where, launches, outcome.found.notices, gives_reasons=gives_reasons)
    found = f"Found {summary.count(len(outcome.found.findings), 'problem')}"
    if not outcome.changes:
        return summary.sentences(f"{found}.", as_it_is)
    left = len(outcome.remaining.findings)
    rest = f"{left} would remain after the fix" if left else "the fix leaves none"
    fixed = summary.verdicts_after_fixes(_launches(notebook, outcome.remaining), gives_reasons=gives_reasons)
    return summary.sentences(f"{found}; {rest}.", fixed if is_fixing else as_it_is)


def _launches(notebook: LiveNotebook, report: Report) -> tuple[Launch, ...]:
    return distinct_launches([(notebook.document.path, report)])


def _errors(outcome: Outcome) -> list[str]:
    return list(dict.fromkeys([*rule_crashes(outcome), *outcome.internal_errors]))


def _cell_diffs(notebook: LiveNotebook, change: Change) -> Iterator[DiffLine]:
    """Yields a notebook's diff, in which the cells go by the names that the user sees."""
    for cell in change.after.cells:
        old = "" if cell.origin is None else notebook.document.cells[cell.origin].source
        if old == cell.source:
            continue
        yield DiffLine("header", "New cell" if cell.origin is None else notebook.name_of(cell.origin))
        if cell.source.startswith(f"%%writefile {support.FILE}\n"):
            yield DiffLine("added", f"+%%writefile {support.FILE}")
            yield DiffLine("note", "(and the text of spawnfix's helper file)")
        else:
            yield from hunks(old and f"{old}\n", f"{cell.source}\n")
    kept = {cell.origin for cell in change.after.cells}
    for index, cell in enumerate(notebook.document.cells):
        if index not in kept:
            yield DiffLine("header", f"{notebook.name_of(index)}, deleted")
            yield from hunks(f"{cell.source}\n", "")
