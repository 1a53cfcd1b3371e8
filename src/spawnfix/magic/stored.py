"""Reads a notebook's file, to compare it with what the kernel has run."""

import json
from pathlib import Path
from typing import Any

from spawnfix.disk.files import read_bytes
from spawnfix.documents import storage
from spawnfix.documents.model import Document, UnreadableError


def read_notebook(path: Path | None) -> Document | None:
    try:
        return storage.read(path, read_bytes(path)) if path else None
    except UnreadableError:
        return None


def stored_values(notebook: Document, key: str) -> list[Any]:
    """Returns each cell's `id` or `execution_count`, or None where it has none."""
    try:
        values = [cell.get(key) for cell in json.loads(notebook.data or b"")["cells"]]
    except (ValueError, KeyError):
        return [None] * len(notebook.cells)
    return [value if isinstance(value, str | int) else None for value in values]
