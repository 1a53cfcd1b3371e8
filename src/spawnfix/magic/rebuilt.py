"""The notebook as far as a kernel can know it without the front end's help: its saved file, and the runs since."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from spawnfix.documents.model import Document, Hints
from spawnfix.live.notebook import LiveNotebook, is_same_code, on_kernel
from spawnfix.magic.history import KernelCell, rebuilt_cells
from spawnfix.magic.kernel import this_kernel
from spawnfix.magic.log import Log
from spawnfix.magic.saved import own_name, saved_path, saved_stamp
from spawnfix.magic.stored import read_notebook, stored_values
from spawnfix.magic.traces import errors_of
from spawnfix.settings import ModuleStyle, Settings


def rebuilt_notebook(shell: Any, log: Log, settings: Settings) -> LiveNotebook:
    """Its imports are looked up from the kernel's current folder."""
    saved = read_notebook(saved_path(shell))
    found = rebuilt_cells(log.runs, log.corrections, _saved_cells(saved, log) if saved else (), saved_stamp(shell))
    cells = [replace(each.cell, origin=index, errors=_errors(shell, each)) for index, each in enumerate(found)]
    document = Document(Path(own_name(shell)), tuple(cells), is_notebook=True, hints=Hints(is_rebuilt=True))
    # After a restart, the kernel looks for the helper in the folder in which it starts.
    can_write = os.path.realpath(shell.starting_dir) == os.path.realpath(".") and os.access(".", os.W_OK)
    settings = replace(settings, module_style=ModuleStyle.CELL, travels_alone=not can_write, is_pasted=True)
    notebook = on_kernel(document, tuple(each.last_run for each in found), settings, this_kernel(shell, log))
    if saved is None:
        return notebook
    earlier = [each.cell.source for each in found if each.run and each.run.is_earlier]
    are_saved = all(any(is_same_code(source, cell.source) for cell in saved.cells) for source in earlier)
    return replace(notebook, may_be_outdated=not are_saved)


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
