"""One line under the traceback of a known error."""

import re
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from spawnfix import engine
from spawnfix.codemods.registry import rules_for_error
from spawnfix.config import Configs
from spawnfix.disk.files import DiskFiles
from spawnfix.disk.patterns import Exclusions
from spawnfix.documents.evidence import read_evidence
from spawnfix.findings import Finding
from spawnfix.live.notebook import LiveNotebook, target_here
from spawnfix.live.page import Page
from spawnfix.magic.kernel import show
from spawnfix.magic.log import CellRun, Log
from spawnfix.magic.outline import outline
from spawnfix.magic.rebuilt import rebuilt_notebook
from spawnfix.magic.traces import errors_of

# These mostly have other causes, so they get a hint only if the cells have the fault.
_EVERYDAY = re.compile(
    r"NameError|closed file|^OSError|positional argument|argument after \*|Can't get attribute", re.MULTILINE
)
# Workers that cannot start may raise nothing in the parent, which waits until it is interrupted or gives up.
_WAITED = re.compile(r"[\w.]*(KeyboardInterrupt|TimeoutError|queue\.Empty)")
_CAUSES_OF_WAITING = ("worker-in-main", "launch-arguments", "unpicklable-worker", "device-before-fork")
_FRAME_OF_LAUNCHER = re.compile(r'File "[^"\n]*[/\\](multiprocess(ing)?|futures|distributed|torch_xla)[/\\]')


def show_hint(run: CellRun, shell: Any, log: Log) -> None:
    """Shows a line under a cell that has just failed, if its error is known."""
    error = run.error or ""
    has_waited = bool(_WAITED.match(error))
    named = [rule.name for rule in rules_for_error(error)]
    suspects = list(_CAUSES_OF_WAITING) if has_waited else named or _named_by_children(shell, run)
    if not suspects:
        return
    configs = Configs(target_here({}, sys.version_info[:2]))
    settings = configs.of(Path.cwd()).settings
    suspects = [rule for rule in suspects if settings.enables(rule)]
    if not suspects:
        return
    notebook = rebuilt_notebook(shell, log, replace(settings, select=frozenset(suspects)))
    findings = engine.check(notebook.document, notebook.settings, DiskFiles(Exclusions(configs))).findings
    is_everyday = has_waited or bool(_EVERYDAY.search(error))
    page = Page()
    for finding in sorted(findings, key=lambda finding: suspects.index(finding.rule)):
        if not is_everyday or _may_come_from(run, finding, notebook):
            advice = "`%spawnfix --fix` for the fix" if finding.fix == "safe" else "`%spawnfix` for the details"
            page.say(f"spawnfix: this looks like {finding.rule} ({notebook.place_of(finding)}). Run {advice}.")
            page.fix_button()
            show(shell, page)
            return
    if named and not is_everyday and _FRAME_OF_LAUNCHER.search(run.frames):
        page.say(f"spawnfix: this error can come from {suspects[0]}. See `%spawnfix --explain {suspects[0]}`.")
        show(shell, page)


def _named_by_children(shell: Any, run: CellRun) -> list[str]:
    """The parent's own error may say nothing, if a library has started the children."""
    printed = "\n".join(errors_of(shell, run.count, run.error, run.frames))
    return [rule.name for rule in rules_for_error(printed)] if read_evidence(printed).failures else []


def _may_come_from(run: CellRun, finding: Finding, notebook: LiveNotebook) -> bool:
    """Tells whether the cell has the fault, has failed inside a launcher, or uses what the faulty cell has made."""
    if finding.cell is None or notebook.counts[finding.cell - 1] == run.count or _FRAME_OF_LAUNCHER.search(run.frames):
        return True
    faulty = outline(notebook.document.cells[finding.cell - 1].source)
    return notebook.has_run(finding.cell - 1) and bool(outline(run.source).mentions & faulty.assigns)
