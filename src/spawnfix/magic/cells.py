"""What `%spawnfix` says about the cells that the kernel has run."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from spawnfix import engine
from spawnfix.batch.distinct import distinct_launches
from spawnfix.batch.job import rule_crashes
from spawnfix.config import Configs
from spawnfix.disk.patterns import Exclusions
from spawnfix.findings import Change, Finding, Launch, Outcome, Report
from spawnfix.magic.handover import Handover, hand_over
from spawnfix.magic.history import History, Offer
from spawnfix.magic.kernel import KernelFiles, KernelNotebook, kernel_notebook
from spawnfix.magic.page import Page, is_lost
from spawnfix.magic.unreached import without_unreached
from spawnfix.output import summary
from spawnfix.output.diff import DiffLine, diff_lines, hunks
from spawnfix.output.evidence import evidence_notes, expect_names_to_exist
from spawnfix.output.text import internal_error

_LASTING_EFFECTS = {
    "device-before-fork": "A device that this kernel has started stays started",
    "xla-xrt-setup": "The packages and variables that the old set-up left stay in this kernel",
}
_HOW_TO_USE_THE_CELLS = (
    "Nothing has been run. The new cell below has just the statements that this kernel needs. If no cell "
    "appeared, run the following ones in order. To keep the fix, put them in the places that they name. "
    "Cells that have not run yet were not seen: run `%spawnfix` again after them."
)


def report_on_cells(
    page: Page, shell: Any, history: History, configs: Configs, *, fix: bool, lists_launches: bool
) -> None:
    notebook = kernel_notebook(shell, history, configs.of(Path.cwd()).settings)
    files = KernelFiles(Exclusions(configs), notebook.first_folder)
    notebook = without_unreached(notebook, files)
    if lists_launches:
        report = engine.check(notebook.document, notebook.settings, files)
        outcome = Outcome(report, report)
        _list_launches(page, notebook, report)
    else:
        outcome = engine.fix(notebook.document, notebook.settings, files)
        for finding in outcome.found.findings:
            page.finding(notebook.place_of(finding), replace(finding, message=notebook.in_own_terms(finding.message)))
    expect_names_to_exist(notebook.settings.send, [outcome.found.fit])
    for note in evidence_notes(notebook.settings.error, notebook.settings.send, [outcome.found.fit]):
        page.say(note)
    for notice in outcome.found.notices:
        page.say(f"{notebook.place_of(notice)}: not checked: {notice.message}")
    errors = dict.fromkeys([*rule_crashes(outcome), *outcome.internal_errors])
    for error in errors:
        page.say(internal_error(error))

    launches = _launches(notebook, outcome.found)
    if outcome.changes and fix:
        handover = hand_over(notebook, outcome, files, shell.user_ns)
        history.expect(handover.offers)
        if handover.next_cell:
            shell.set_next_input(handover.next_cell)
        _show_handover(page, notebook, outcome, handover)
    elif outcome.found.findings:
        for change in outcome.changes:
            page.diff(_diff(notebook, change))
        advice = "Run `%spawnfix --fix` for the corrected cells." if outcome.changes else ""
        page.say(advice, lead=summary.sentences(_problems_found(outcome), summary.verdicts(launches)))
    elif not errors:
        where = f"the {summary.count(len(history.cells), 'cell')} run so far"
        page.say(summary.without_problems(where, launches, outcome.found.notices))
    elif launches:
        page.say(summary.verdicts(launches))


def _launches(notebook: KernelNotebook, report: Report) -> tuple[Launch, ...]:
    return distinct_launches([(notebook.document.path, report)])


def _list_launches(page: Page, notebook: KernelNotebook, report: Report) -> None:
    for launch in _launches(notebook, report):
        reworded = replace(
            launch,
            reason=launch.reason and notebook.in_own_terms(launch.reason),
            start_method_reason=notebook.in_own_terms(launch.start_method_reason),
        )
        page.launch(notebook.place_of(launch), reworded)


def _show_handover(page: Page, notebook: KernelNotebook, outcome: Outcome, handover: Handover) -> None:
    verdicts = summary.verdicts_after_fixes(_launches(notebook, outcome.remaining))
    page.say(_HOW_TO_USE_THE_CELLS, lead=summary.sentences(_problems_found(outcome), verdicts))
    for reason in _reasons_to_restart(engine.fixable(outcome.found, notebook.settings)):
        page.say(f"{reason}: put the cells in their places, restart it, and run the notebook.", lead="Restart")
    for warning in _warnings_of_repeated_cells(notebook, outcome.found, handover.offers):
        page.say(warning, lead="Warning")
    for offer in handover.offers:
        page.cell(offer.title, offer.source)


def _problems_found(outcome: Outcome) -> str:
    found = f"Found {summary.count(len(outcome.found.findings), 'problem')}"
    if not outcome.changes:
        return f"{found}."
    if outcome.remaining.findings:
        return f"{found}; {len(outcome.remaining.findings)} would remain after the fix."
    return f"{found}; the fix leaves none."


def _diff(notebook: KernelNotebook, change: Change) -> Iterator[DiffLine]:
    """Yields a file's diff, in which the kernel's cells go by the names that the user sees."""
    if not change.after.is_notebook:
        yield from diff_lines(change)
        return
    for cell in change.after.cells:
        if cell.origin is None:
            yield DiffLine("header", "New cell")
            yield from hunks("", f"{cell.source}\n")
            continue
        old_source = notebook.document.cells[cell.origin].source
        if old_source != cell.source:
            yield DiffLine("header", notebook.cells[cell.origin].name)
            yield from hunks(f"{old_source}\n", f"{cell.source}\n")


def _warnings_of_repeated_cells(notebook: KernelNotebook, found: Report, offers: Sequence[Offer]) -> Iterator[str]:
    """Warns of cells such as `model.step()`, of which one run does not do what several did."""
    with_findings = {notebook.cell_of(finding) for finding in found.findings}
    for offer in offers:
        cell = offer.replaces
        if cell is None or not offer.excerpt or cell in with_findings:
            continue
        if cell.passes > 1 and cell.outline.takes:
            yield (
                f"{cell.name} ran {cell.passes} times, and the new cell runs it once. "
                "If each run adds to the last, repeat it there, or the results will differ."
            )


def _reasons_to_restart(cured: list[Finding]) -> Iterator[str]:
    """Yields what the old cells did that no cell can undo."""
    rules = {finding.rule for finding in cured}
    for rule, effect in _LASTING_EFFECTS.items():
        if rule in rules:
            yield effect
    if is_lost(sys.stdout) or is_lost(sys.stderr):
        yield "This kernel has lost its output streams"
