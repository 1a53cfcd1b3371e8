"""Colab lets a kernel read the open notebook, but not change it, so the fix is handed over as a copy."""

import tempfile
from dataclasses import replace
from importlib import import_module
from pathlib import Path, PureWindowsPath
from typing import Any

from spawnfix.disk.writer import Write, write_all
from spawnfix.documents import storage
from spawnfix.documents.model import Document
from spawnfix.live.own_lines import without_own_lines

_SECONDS = 15


def open_notebook() -> dict[str, Any] | None:
    """Returns the notebook as the browser has it, or None if no browser answers."""
    try:
        # This is private to Colab, and may change or raise in any way.
        reply = import_module("google.colab._message").blocking_request("get_ipynb", timeout_sec=_SECONDS)
        content: dict[str, Any] = reply["ipynb"]
    except Exception:
        return None
    return content


def name_of(content: dict[str, Any]) -> Path:
    """Only older notebooks hold their name."""
    match content:
        case {"metadata": {"colab": {"name": str(name)}}} if name.isprintable() and PureWindowsPath(name).stem:
            return Path(PureWindowsPath(name).name.removesuffix(".ipynb") + ".ipynb")
    return Path("notebook.ipynb")


def download(fixed: Document) -> str:
    """Has the browser download the notebook, and returns the name that it gets."""
    # Colab reads the file once this cell has ended, so it has to stay.
    path = Path(tempfile.mkdtemp(prefix="spawnfix-"), f"{fixed.path.stem}-fixed.ipynb")
    write_all([Write(path, None, storage.write(_without_spawnfix(fixed)))])
    import_module("google.colab.files").download(str(path))
    return path.name


def _without_spawnfix(notebook: Document) -> Document:
    """The copy opens in a new runtime, which has neither spawnfix nor its wheel."""
    cells = []
    for cell in notebook.cells:
        rest = without_own_lines(cell.source) if cell.is_python else cell.source
        if rest == cell.source:
            cells.append(cell)
        elif rest.strip():
            cells.append(replace(cell, source=rest.strip("\n")))
    return replace(notebook, cells=tuple(cells))
