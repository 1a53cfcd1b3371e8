"""Picks the files that are worth parsing, by their bytes alone. In most repositories that is few of them."""

from spawnfix.batch.modules import may_import_launch
from spawnfix.disk.discovery import Input
from spawnfix.disk.files import read_bytes
from spawnfix.documents import storage
from spawnfix.documents.evidence import may_hold_evidence
from spawnfix.documents.model import UnreadableError, names_shell_script
from spawnfix.triggers import may_matter, shell_may_matter


def needs_reading(file: Input) -> bool:
    """Returns False for the many files in a folder that look whole, and whose bytes lead to no process."""
    if file.named:
        return True
    try:
        data = read_bytes(file.path)
    except (UnreadableError, MemoryError):
        return True
    if names_shell_script(file.path):
        return shell_may_matter(data)
    if not storage.names_notebook(file.path):
        code = data.decode(errors="replace") if file.path.suffix == ".py" else ""
        return may_matter(data, is_notebook=False) or may_import_launch(code, file.path, is_notebook=False)
    if not _looks_like_json(data) or may_hold_evidence(data):
        return True
    if may_matter(cells := _without_outputs(data), is_notebook=True):
        return True
    return may_import_launch(cells.replace(b"\\n", b"\n").decode(errors="replace"), file.path, is_notebook=True)


def _looks_like_json(data: bytes) -> bool:
    return data[:64].lstrip().startswith(b"{") and data[-64:].rstrip().endswith(b"}")


def _without_outputs(notebook: bytes) -> bytes:
    """Leaves out what lies between the key of a cell's outputs and the next key under which code is stored.

    Quotes inside a JSON string are escaped, so no code is mistaken for the first key, and none is left out.
    """
    kept = []
    start = 0
    while (outputs := notebook.find(b'"outputs":', start)) >= 0:
        kept.append(notebook[start:outputs])
        start = notebook.find(b'"source"', outputs)
        if start < 0:
            start = len(notebook)
        # nbformat 3 stores code under this key.
        old_key = notebook.find(b'"input"', outputs, start)
        if old_key >= 0:
            kept.append(notebook[old_key:])
            return b"".join(kept)
    kept.append(notebook[start:])
    return b"".join(kept)
