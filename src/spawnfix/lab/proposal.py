"""A fix for the open notebook, as a page to review and as edits that the browser can make."""

import ast
import json
import os
import uuid
from base64 import b64encode
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from spawnfix import flags, support
from spawnfix.config import Configs
from spawnfix.disk.files import DiskFiles
from spawnfix.disk.patterns import Exclusions
from spawnfix.documents import storage
from spawnfix.documents.model import Document
from spawnfix.findings import Change, Outcome
from spawnfix.live import review
from spawnfix.live.gentlest import gentlest_fix
from spawnfix.live.next_steps import NextSteps
from spawnfix.live.notebook import Kernel, LiveNotebook, from_front_end, target_here
from spawnfix.live.page import Page
from spawnfix.settings import ModuleStyle

Json = dict[str, Any]


def propose(path: Path, request: Mapping[str, Any]) -> Json:
    """The request and the answer are described in `editors/jupyterlab/src/types.d.ts`."""
    kernel = _kernel(request["kernel"]) if request["kernel"] else None
    chosen = flags.chosen_settings(**request["options"])
    configs = Configs(target_here(chosen, kernel.python_version if kernel else None))
    settings = configs.of(Path.cwd()).settings
    if kernel and kernel.first_folder and os.path.realpath(kernel.first_folder) != os.path.realpath("."):
        # The notebook has been moved, or the kernel runs elsewhere. It would not find a file beside the notebook.
        settings = replace(settings, travels_alone=True, module_style=ModuleStyle.CELL)
    notebook = from_front_end(path, request["notebook"], settings, kernel)
    edited = frozenset(index for index, cell in enumerate(request["notebook"]["cells"]) if cell.get("isEdited"))
    notebook = replace(notebook, is_busy=request["isBusy"], edited=edited)
    files = DiskFiles(Exclusions(configs))
    gentlest = gentlest_fix(notebook, files)
    outcome, steps = gentlest.outcome, gentlest.steps

    page = Page()
    page.say(lead=review.verdict(notebook, outcome, "this notebook", is_fixing=True, gives_reasons=True))
    fix = None
    if steps:
        page.say(f"After applying the fix, {steps.advice}.")
        if steps.warning:
            page.say(lead=steps.warning)
        old_ids = [cell["id"] for cell in request["notebook"]["cells"]]
        ids = [str(uuid.uuid4()) if cell.origin is None else old_ids[cell.origin] for cell in steps.fixed.cells]
        fix = {
            "cells": list(_cell_edits(notebook.document, old_ids, steps.fixed, ids)),
            "files": [_file_edit(change) for change in outcome.changes if not change.after.is_notebook],
            "run": [ids[index] for index in steps.cells],
            "first": _first_step(notebook, outcome, steps),
        }
    if review.lacks_cloudpickle(notebook, outcome):
        page.code(
            "The fix needs cloudpickle. If the kernel lacks it, run this once in a spare cell:",
            review.INSTALL_CLOUDPICKLE,
        )
    review.show_notes(page, outcome)
    review.show_findings(page, notebook, outcome)
    review.show_launches(page, notebook, outcome.found, only="not judged")
    review.show_remarks(page, notebook, outcome)
    review.show_diff(page, notebook, outcome)
    has_unsafe = any(finding.fix == "unsafe" for finding in outcome.remaining.findings) and not settings.unsafe_fixes
    return {"html": page.html, "fix": fix, "hasUnsafe": has_unsafe}


def _first_step(notebook: LiveNotebook, outcome: Outcome, steps: NextSteps) -> str | None:
    """Returns what the user has to do before the cells can run."""
    needed = []
    if notebook.kernel and review.lacks_cloudpickle(notebook, outcome):
        needed.append(f"run {review.INSTALL_CLOUDPICKLE}")
    if steps.reason_to_restart:
        needed.append("restart the kernel")
    return " and ".join(needed) or None


def _kernel(answers: Mapping[str, Any]) -> Kernel:
    """The kernel gives the `repr` of a string of JSON, since it would shorten that of a long list."""
    state = json.loads(ast.literal_eval(answers["state"]))
    inputs = {count: source for _, count, source in answers["history"]}
    return Kernel(inputs, **state | {"python_version": tuple(state["python_version"])})


def _cell_edits(before: Document, old_ids: list[str], after: Document, ids: list[str]) -> Iterator[Json]:
    """Cells go from the bottom up and come from the top down, so that `above` is there in either direction."""
    for index in reversed(range(len(old_ids))):
        if old_ids[index] not in ids:
            yield {"id": old_ids[index], "before": before.cells[index].source, "after": None}
    for index, cell in enumerate(after.cells):
        if cell.origin is None:
            metadata = {"jupyter": {"source_hidden": True}} if cell.is_folded else {}
            above = ids[index - 1] if index else None
            content = {"cell_type": "code", "metadata": metadata}
            yield {"id": ids[index], "before": None, "after": cell.source, "above": above, "content": content}
        elif cell.source != before.cells[cell.origin].source:
            yield {"id": ids[index], "before": before.cells[cell.origin].source, "after": cell.source}


def _file_edit(change: Change) -> Json:
    before = change.before.data if change.before else None
    return {
        "path": change.after.path.as_posix(),
        "before": None if before is None else b64encode(before).decode(),
        "after": b64encode(storage.write(change.after)).decode(),
        "isShared": support.is_helper(change.after.path),
    }
