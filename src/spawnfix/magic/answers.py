"""What `%spawnfix` says about the kernel's cells, or about files."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from spawnfix import engine
from spawnfix.batch.job import internal_error
from spawnfix.batch.run import Mode, run
from spawnfix.config import Configs
from spawnfix.disk.discovery import discover
from spawnfix.disk.patterns import Exclusions
from spawnfix.findings import Change, Finding, Outcome
from spawnfix.magic.handover import hand_over
from spawnfix.magic.history import History, Offer
from spawnfix.magic.kernel import KernelFiles, KernelNotebook, snapshot
from spawnfix.magic.page import Page, is_lost
from spawnfix.magic.unreached import without_unreached
from spawnfix.output.diff import DiffLine, diff_lines, hunks
from spawnfix.output.text import count, location, notice_lines, render_summary

_MARKS = {"safe": " [fixable]", "unsafe": " [fixable with --unsafe-fixes]", None: ""}
_LASTING = {
    "device-before-fork": "A device that this kernel has started stays started",
    "xla-xrt-setup": "The packages and variables that the old set-up left stay in this kernel",
}


def about_files(page: Page, paths: Sequence[Path], configs: Configs, *, fix: bool) -> None:
    exclusions = Exclusions(configs, (), paths)
    discovery = discover(paths, exclusions)
    checked = run(discovery, configs, exclusions, Mode.CHECK)
    fixed = run(discovery, configs, exclusions, Mode.WRITE if fix else Mode.PREVIEW)
    for finding in checked.findings:
        page.say(finding.message, lead=_lead(location(finding), finding))
    page.diff(line for rewrite in fixed.rewrites for line in diff_lines(rewrite.change))
    for remark in (*(f"{path} is excluded" for path in discovery.excluded), *notice_lines(checked.notices)):
        page.say(remark)
    for failure in fixed.failures:
        page.say(f"error: {failure}")
    if fixed.findings or fixed.rewrites or not fixed.failures:
        cured, changed = fixed.fixed.total(), len(fixed.rewrites)
        page.say(render_summary(fixed.findings, files=fixed.files, fixed=cured, changed=changed, written=fix))
    if fix and any(rewrite.change.after.is_notebook for rewrite in fixed.rewrites):
        page.say("If a fixed notebook is open, reload it from disk before it is saved again.")


def about_cells(page: Page, shell: Any, history: History, configs: Configs, *, fix: bool) -> None:
    now = snapshot(shell, history, configs.of(Path.cwd()).settings)
    files = KernelFiles(Exclusions(configs), now.first_folder)
    now = without_unreached(now, files)
    outcome = engine.fix(now.document, now.settings, files)
    for finding in outcome.found.findings:
        page.say(now.in_own_terms(finding.message), lead=_lead(_place(now, finding.cell, finding.line), finding))
    for notice in outcome.found.notices:
        page.say(f"{_place(now, notice.cell, notice.line)}: not checked: {notice.message}")
    for error in outcome.internal_errors:
        page.say(internal_error(error))
    if outcome.changes and fix:
        handover = hand_over(now, outcome, files, shell.user_ns)
        history.expect(handover.offers)
        if next_cell := handover.next_cell:
            shell.set_next_input(next_cell)
        page.say(
            "Nothing has been run. The new cell below has just the statements that this kernel needs. If no cell "
            "appeared, run the following ones in order. To keep the fix, put them in the places that they name. "
            "Cells that have not run yet were not seen: run `%spawnfix` again after them.",
            lead=_summary(outcome),
        )
        for reason in _reasons_to_restart(engine.fixable(outcome.found, now.settings)):
            page.say(f"{reason}: put the cells in their places, restart it, and run the notebook.", lead="Restart")
        for warning in _repeated(now, outcome, handover.offers):
            page.say(warning, lead="Warning")
        for offer in handover.offers:
            page.cell(offer.title, offer.source)
    elif outcome.found.findings:
        page.diff(line for change in outcome.changes for line in _diff(now, change))
        page.say("Run `%spawnfix --fix` for the corrected cells." * bool(outcome.changes), lead=_summary(outcome))
    else:
        page.say(f"No problems found in the {count(len(history.cells), 'cell')} run so far.")


def _lead(place: str, finding: Finding) -> str:
    return f"{place}: {finding.rule}{_MARKS[finding.fix]}"


def _place(now: KernelNotebook, cell: int | None, line: int) -> str:
    return f"{now.cells[(cell or 1) - 1].name}, line {line}"


def _summary(outcome: Outcome) -> str:
    found, left = len(outcome.found.findings), len(outcome.remaining.findings)
    rest = f"{left} would remain after the fix" if left else "the fix leaves none"
    return f"Found {count(found, 'problem')}{f'; {rest}' * bool(outcome.changes)}."


def _diff(now: KernelNotebook, change: Change) -> Iterator[DiffLine]:
    if not change.after.is_notebook:
        yield from diff_lines(change)
        return
    for cell in change.after.cells:
        old = None if cell.origin is None else now.document.cells[cell.origin]
        if old is None or old.source != cell.source:
            yield DiffLine("header", "New cell" if cell.origin is None else now.cells[cell.origin].name)
            yield from hunks(f"{old.source}\n" if old else "", f"{cell.source}\n")


def _repeated(now: KernelNotebook, outcome: Outcome, offers: Sequence[Offer]) -> Iterator[str]:
    """Cells such as `model.step()`, of which one run does not do what several did."""
    launching = {now.cells[(finding.cell or 1) - 1] for finding in outcome.found.findings}
    for offer in offers:
        cell = offer.replaces
        if cell and offer.excerpt and cell.passes > 1 and cell.outline.takes and cell not in launching:
            yield (
                f"{cell.name} ran {cell.passes} times, and the new cell runs it once. "
                "If each run adds to the last, repeat it there, or the results will differ."
            )


def _reasons_to_restart(cured: list[Finding]) -> Iterator[str]:
    """Some of what the old cells did, no cell can undo."""
    rules = {finding.rule for finding in cured}
    yield from (reason for rule, reason in _LASTING.items() if rule in rules)
    if is_lost(sys.stdout) or is_lost(sys.stderr):
        yield "This kernel has lost its output streams"
