"""Reads a notebook's file, to compare it with what the kernel has run."""

import json
from collections.abc import Sized
from pathlib import Path
from typing import Any

from spawnfix.disk.files import read_bytes
from spawnfix.documents import storage
from spawnfix.documents.model import Document, UnreadableError
from spawnfix.live.notebook import code_cells_of
from spawnfix.live.own_lines import is_own_cell
from spawnfix.magic.log import Log
from spawnfix.magic.outline import likeness, outline


def read_notebook(path: Path | None) -> Document | None:
    try:
        return storage.read(path, read_bytes(path)) if path else None
    except UnreadableError:
        return None


def own_notebook(path: Path | None, log: Log) -> Document | None:
    """Reads the file that the kernel was told of, unless another notebook has taken its name since a renaming."""
    notebook = read_notebook(path)
    if notebook is None:
        return None
    stored = [notebook.cells[index].source for index in code_cells_of(notebook)]
    ran = [run.source for run in log.runs if not is_own_cell(run.source)]
    if not stored or not ran:
        return notebook
    known = [old for old in stored if any(likeness(outline(old), outline(new), old_failed=False) for new in ran)]
    return notebook if is_same_notebook(len(known), stored, set(ran)) else None


def is_same_notebook(shared: int, stored: Sized, ran: Sized) -> bool:
    """Tells whether a file and a kernel have enough cells in common: half of those of the one that has fewer."""
    return shared > 0 and 2 * shared >= min(len(stored), len(ran))


def stored_values(notebook: Document, key: str) -> list[Any]:
    """Returns each cell's `id` or `execution_count`, or None where it has none."""
    try:
        values = [cell.get(key) for cell in json.loads(notebook.data or b"")["cells"]]
    except (ValueError, KeyError):
        return [None] * len(notebook.cells)
    return [value if isinstance(value, str | int) else None for value in values]
