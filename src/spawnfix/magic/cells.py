"""What `%spawnfix` says about the kernel's own notebook, which it takes from the front end wherever it can."""

import sys
from contextlib import suppress
from dataclasses import replace
from enum import Enum, auto
from pathlib import Path
from typing import Any

from spawnfix import engine, support
from spawnfix.config import Configs
from spawnfix.disk.files import DiskFiles
from spawnfix.disk.patterns import Exclusions
from spawnfix.documents.model import Files, UnreadableError
from spawnfix.findings import Outcome
from spawnfix.live import review
from spawnfix.live.gentlest import gentlest_fix
from spawnfix.live.notebook import LiveNotebook, from_front_end, on_kernel, target_here
from spawnfix.live.page import Page
from spawnfix.magic import colab
from spawnfix.magic.handover import hand_over_copy, hand_over_lines
from spawnfix.magic.jupyterlab import sent_by_extension
from spawnfix.magic.kernel import host, this_kernel
from spawnfix.magic.log import Log
from spawnfix.magic.open_files import own_path
from spawnfix.magic.rebuilt import rebuilt_notebook
from spawnfix.magic.request import Request
from spawnfix.magic.stored import own_notebook
from spawnfix.output.summary import count
from spawnfix.settings import ModuleStyle

_NO_CELLS = (
    "No cell has run yet. Run the notebook's cells up to the one that starts processes, and then `%spawnfix` again. "
    "To check a saved notebook without running it, give its path: `%spawnfix train.ipynb`."
)


class _Origin(Enum):
    JUPYTERLAB = auto()
    COLAB = auto()
    HISTORY = auto()


class _FilesWithoutHelper(DiskFiles):
    def names(self, folder: Path) -> frozenset[str]:
        return super().names(folder) - {support.FILE}


def report_on_cells(page: Page, shell: Any, log: Log, request: Request) -> bool:
    """Returns whether the JupyterLab extension is to show the fix."""
    configs = Configs(target_here(request.overrides, sys.version_info[:2]))
    origin, notebook = _own_notebook(shell, log, configs)
    files = _files_around(notebook, configs)
    if not notebook.code_cells:
        page.say(_NO_CELLS if origin is _Origin.HISTORY else "This notebook has no code to check yet.")
        return False
    # For the dialog, the server works the fix out.
    wants_dialog = request.fix and origin is _Origin.JUPYTERLAB
    if request.lists_launches or wants_dialog:
        report = engine.check(notebook.document, notebook.settings, files)
        outcome = Outcome(report, report)
    elif origin is _Origin.JUPYTERLAB:
        outcome = gentlest_fix(notebook, files).outcome
    else:
        outcome = engine.fix(notebook.document, notebook.settings, files)
    # This raises for a wrong name to send, and so comes before anything is handed over.
    remarks = Page()
    review.show_remarks(remarks, notebook, outcome)

    opens_dialog = wants_dialog and bool(engine.fixable(outcome.found, notebook.settings))
    is_fixing = request.fix and bool(outcome.changes)
    if opens_dialog:
        page.say(lead="Review the fix in the dialog, and choose Apply to change this notebook.")
    elif is_fixing and origin is _Origin.COLAB:
        hand_over_copy(page, notebook, outcome, files)
    elif is_fixing:
        log.corrections += hand_over_lines(page, notebook, outcome, files)
    elif outcome.changes:
        page.say(lead="Run this line again with `--fix` to get the fix below.")
    elif not outcome.found.findings and origin is not _Origin.COLAB:
        _warn_of_saved_notebook(page, shell, log, notebook, files)

    if request.lists_launches:
        review.show_launches(page, notebook, outcome.found)
    else:
        review.show_findings(page, notebook, outcome)
    page.extend(remarks)
    if notebook.may_be_outdated and outcome.found.findings:
        page.say("If these are not the cells that you see, save the notebook and run this line again.")
    if not is_fixing:
        review.show_diff(page, notebook, outcome)
    page.say(review.verdict(notebook, outcome, _what_was_checked(origin, notebook), is_fixing=is_fixing))
    return opens_dialog


def _own_notebook(shell: Any, log: Log, configs: Configs) -> tuple[_Origin, LiveNotebook]:
    kernel = this_kernel(shell, log)
    if sent := sent_by_extension(shell):
        settings = configs.of(sent.path.parent).settings
        return _Origin.JUPYTERLAB, from_front_end(sent.path, sent.content, settings, kernel)
    settings = configs.of(Path.cwd()).settings
    if host() == "colab" and (content := colab.open_notebook()):
        alone = replace(settings, module_style=ModuleStyle.CELL, travels_alone=True)
        with suppress(UnreadableError):
            return _Origin.COLAB, from_front_end(colab.name_of(content), content, alone, kernel)
    return _Origin.HISTORY, rebuilt_notebook(shell, log, settings)


def _files_around(notebook: LiveNotebook, configs: Configs) -> Files:
    """A host's disk does not last, so a helper that lies there is no reason to go without its cell."""
    has_helper = any(support.MODULE in cell.source for cell in notebook.document.cells)
    if notebook.document.hints.host and not has_helper:
        return _FilesWithoutHelper(Exclusions(configs))
    return DiskFiles(Exclusions(configs))


def _what_was_checked(origin: _Origin, notebook: LiveNotebook) -> str:
    if origin is _Origin.HISTORY and all(map(notebook.has_run, notebook.code_cells)):
        return f"the {count(len(notebook.code_cells), 'cell')} run so far"
    return "this notebook"


def _warn_of_saved_notebook(page: Page, shell: Any, log: Log, notebook: LiveNotebook, files: Files) -> None:
    """The cells are sound, but it is the saved notebook that has to work after a restart."""
    saved = own_notebook(own_path(shell), log)
    if saved is None:
        if log.corrections:
            page.say(
                "spawnfix cannot read the saved notebook here. If the fix ran in cells of its own, "
                "the notebook will fail again after a restart.",
                lead="Check that the fix stands in the cells that were named, and save the notebook.",
            )
        return
    as_saved = on_kernel(saved, (), notebook.settings, notebook.kernel)
    if findings := engine.check(as_saved.document, as_saved.settings, files).findings:
        page.say(
            f"`{saved.path.name}`, as it is saved, still has {count(len(findings), 'problem')}, and would fail after a "
            "restart. Once it is saved, `%spawnfix` also sees whether the fix stands in the right cells.",
            lead="Save the notebook, and run `%spawnfix` again.",
        )
