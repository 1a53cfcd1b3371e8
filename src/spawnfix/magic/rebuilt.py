"""The notebook as far as a kernel can know it without the front end's help: its saved file, and the runs since."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from spawnfix.disk.files import read_bytes
from spawnfix.documents import storage
from spawnfix.documents.model import Document, Hints, UnreadableError
from spawnfix.live.notebook import LiveNotebook, on_kernel
from spawnfix.magic.history import KernelCell, rebuilt_cells
from spawnfix.magic.kernel import this_kernel
from spawnfix.magic.log import Log
from spawnfix.magic.saved import own_name, saved_path, saved_stamp
from spawnfix.magic.traces import errors_of
from spawnfix.settings import ModuleStyle, Settings


def saved_notebook(shell: Any) -> Document | None:
    path = saved_path(shell)
    try:
        return storage.read(path, read_bytes(path)) if path else None
    except UnreadableError:
        return None


def rebuilt_notebook(shell: Any, log: Log, settings: Settings) -> LiveNotebook:
    """Its imports are looked up from the kernel's current folder."""
    saved = saved_notebook(shell)
    found = rebuilt_cells(log.runs, log.corrections, saved.cells if saved else (), saved_stamp(shell))
    cells = [replace(each.cell, origin=index, errors=_errors(shell, each)) for index, each in enumerate(found)]
    document = Document(Path(own_name(shell)), tuple(cells), is_notebook=True, hints=Hints(is_rebuilt=True))
    # After a restart, the kernel looks for the helper in the folder in which it starts.
    can_write = os.path.realpath(shell.starting_dir) == os.path.realpath(".") and os.access(".", os.W_OK)
    settings = replace(settings, module_style=ModuleStyle.CELL, travels_alone=not can_write)
    return on_kernel(document, tuple(each.last_run for each in found), settings, this_kernel(shell, log))


def _errors(shell: Any, cell: KernelCell) -> tuple[str, ...]:
    if cell.run is None:
        return cell.cell.errors
    return errors_of(shell, cell.run.count, cell.run.error, cell.run.frames)
