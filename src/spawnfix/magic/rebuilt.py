"""The notebook as far as a kernel can know it without the front end's help: its saved file, and the runs since."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from spawnfix.documents.model import Document
from spawnfix.live.notebook import LiveNotebook, on_kernel
from spawnfix.magic.history import KernelCell, rebuilt_cells
from spawnfix.magic.kernel import this_kernel
from spawnfix.magic.log import CellRun, Log
from spawnfix.magic.outline import likeness, outline
from spawnfix.magic.saved import own_name, saved_path, saved_stamp
from spawnfix.magic.stored import own_notebook, stored_values
from spawnfix.magic.traces import errors_of
from spawnfix.settings import ModuleStyle, Settings


def rebuilt_notebook(shell: Any, log: Log, settings: Settings) -> LiveNotebook:
    """Its imports are looked up from the kernel's current folder."""
    saved = own_notebook(saved_path(shell), log)
    stamp, saved_cells = saved_stamp(shell), _saved_cells(saved, log) if saved else ()
    dated = _dated(log.runs, saved) if saved else log.runs
    found = rebuilt_cells(dated, log.corrections, saved_cells, stamp)
    if_all_were_later = found if dated == log.runs else rebuilt_cells(log.runs, log.corrections, saved_cells, stamp)

    cells = [replace(each.cell, origin=index, errors=_errors(shell, each)) for index, each in enumerate(found)]
    document = Document(Path(own_name(shell)), tuple(cells), is_notebook=True)
    # After a restart, the kernel looks for the helper in the folder in which it starts.
    can_write = os.path.realpath(shell.starting_dir) == os.path.realpath(".") and os.access(".", os.W_OK)
    settings = replace(settings, module_style=ModuleStyle.CELL, travels_alone=not can_write)
    notebook = on_kernel(document, tuple(each.last_run for each in found), settings, this_kernel(shell, log))
    may_be_outdated = not _sources(if_all_were_later) <= _sources(found)
    return replace(notebook.with_cells_in_place(), is_rebuilt=True, may_be_outdated=may_be_outdated)


def _sources(cells: list[KernelCell]) -> set[str]:
    return {each.cell.source.strip() for each in cells}


def _dated(runs: list[CellRun], saved: Document) -> list[CellRun]:
    """Of the runs from before the loading, those up to the last whose number the file shows came before it was saved.

    The numbers may be those of an earlier kernel, so this is a guess.
    """
    numbered = dict(zip(stored_values(saved, "execution_count"), saved.cells, strict=True))
    last = 0
    for run in runs:
        cell = numbered.get(run.count)
        if run.is_earlier and cell and likeness(outline(run.source), outline(cell.source), old_failed=bool(run.error)):
            last = run.count
    return [replace(run, saved=None) if run.is_earlier and run.count <= last else run for run in runs]


def _saved_cells(saved: Document, log: Log) -> list[KernelCell]:
    """A file's ids count only if the front end sends the same ones, which VS Code does not."""
    sent = {run.cell_id for run in log.runs if run.cell_id}
    ids = stored_values(saved, "id")
    return [
        KernelCell(cell, cell_id=id_ if id_ in sent else None, is_saved=True)
        for cell, id_ in zip(saved.cells, ids, strict=True)
    ]


def _errors(shell: Any, cell: KernelCell) -> tuple[str, ...]:
    if cell.run is None:
        return cell.cell.errors
    return errors_of(shell, cell.run.count, cell.run.error, cell.run.frames)
