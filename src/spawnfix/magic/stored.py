"""Reads a notebook's file, to compare it with what the kernel has run."""

import json
from pathlib import Path
from typing import Any

from spawnfix.disk.files import read_bytes
from spawnfix.documents import storage
from spawnfix.documents.model import Document, UnreadableError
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
    stored = [cell.source for cell in notebook.cells if cell.is_python and not is_own_cell(cell.source)]
    ran = [run.source for run in log.runs if not is_own_cell(run.source)]
    if not stored or not ran:
        return notebook
    known = [old for old in stored if any(likeness(outline(old), outline(new), old_failed=False) for new in ran)]
    return notebook if 2 * len(known) >= min(len(stored), len(set(ran))) else None


def stored_values(notebook: Document, key: str) -> list[Any]:
    """Returns each cell's `id` or `execution_count`, or None where it has none."""
    try:
        values = [cell.get(key) for cell in json.loads(notebook.data or b"")["cells"]]
    except (ValueError, KeyError):
        return [None] * len(notebook.cells)
    return [value if isinstance(value, str | int) else None for value in values]
