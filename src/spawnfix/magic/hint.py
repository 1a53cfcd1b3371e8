"""One line under the traceback of a known error."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from spawnfix.config import Configs
from spawnfix.disk.files import DiskFiles
from spawnfix.disk.patterns import Exclusions
from spawnfix.documents.evidence import read_evidence
from spawnfix.findings import Finding
from spawnfix.magic.history import CellRun, History
from spawnfix.magic.kernel import KernelNotebook, kernel_notebook
from spawnfix.magic.traces import errors_of

# These mostly have other causes, so they get a hint only if the cells have the fault.
_EVERYDAY = re.compile(r"NameError|closed file|^OSError", re.MULTILINE)
# Workers that cannot start may raise nothing in the parent, which waits until it is interrupted or gives up.
WAITED = re.compile(r"[\w.]*(KeyboardInterrupt|TimeoutError|queue\.Empty)")


def hint_for(run: CellRun, shell: Any, history: History) -> str | None:
    """Returns the line to show under a cell that has just run, if it failed with a known error."""
    if not run.error:
        return None

    from spawnfix.codemods.registry import rules_for_error

    has_waited = WAITED.match(run.error)
    suspects = ["worker-in-main"] if has_waited else [rule.name for rule in rules_for_error(run.error)]
    # The parent's own error may say nothing, if a library has started the children.
    printed = "\n".join(
        error for cell in history.cells if cell.last_run == run.count for error in errors_of(shell, cell)
    )
    is_only_printed = not suspects and bool(read_evidence(printed).failures)
    if is_only_printed:
        suspects = [rule.name for rule in rules_for_error(printed)]
    if not suspects:
        return None
    configs = Configs()
    settings = configs.of(Path.cwd()).settings
    suspects = [rule for rule in suspects if settings.enables(rule)]
    if not suspects:
        return None
    notebook = kernel_notebook(shell, history, replace(settings, select=frozenset(suspects)))
    for finding in sorted(_findings(notebook, configs), key=lambda finding: suspects.index(finding.rule)):
        cell = notebook.cell_of(finding)
        if has_waited and (cell is None or cell.last_run != run.count):
            continue
        advice = "`%spawnfix --fix` for corrected cells" if finding.fix == "safe" else "`%spawnfix` for the details"
        return f"spawnfix: this looks like {finding.rule} ({notebook.place_of(finding)}). Run {advice}."
    if has_waited or is_only_printed or _EVERYDAY.search(run.error):
        return None
    return f"spawnfix: this error can come from {suspects[0]}, which `!spawnfix --explain {suspects[0]}` describes."


def _findings(notebook: KernelNotebook, configs: Configs) -> tuple[Finding, ...]:
    from spawnfix import engine

    return engine.check(notebook.document, notebook.settings, DiskFiles(Exclusions(configs))).findings
