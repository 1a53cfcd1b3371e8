"""Picks the files that are worth parsing, by their text alone. In most repositories that is few of them."""

from pathlib import Path

from spawnfix.batch.modules import shared_modules
from spawnfix.disk.discovery import Input
from spawnfix.disk.files import DiskFiles, read_bytes
from spawnfix.documents import storage
from spawnfix.documents.evidence import may_hold_evidence, read_evidence
from spawnfix.documents.model import Document, UnreadableError, names_shell_script
from spawnfix.libraries.launcher_table import launcher_table
from spawnfix.libraries.own_launchers import OwnLauncher
from spawnfix.settings import Settings
from spawnfix.triggers import code_may_matter, may_matter, shell_may_matter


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
        return may_matter(data, is_notebook=False) or _may_import_launch(code, file.path, is_notebook=False)
    if not _looks_like_json(data) or may_hold_evidence(data):
        return True
    if may_matter(cells := _without_outputs(data), is_notebook=True):
        return True
    return _may_import_launch(cells.replace(b"\\n", b"\n").decode(errors="replace"), file.path, is_notebook=True)


def document_may_matter(document: Document, settings: Settings) -> bool:
    """Asks the same of a file that has been read, without its prose and its outputs."""
    if document.is_shell:
        return code_may_matter(document)
    code = "\n".join(cell.source for cell in document.cells if cell.is_python)
    if any(name in code for name in (*settings.send, *(each.row.label for each in settings.launchers))):
        return True
    if settings.error and read_evidence(settings.error).may_be_about(document):
        return True
    return code_may_matter(document) or _may_import_launch(
        code, document.path, is_notebook=document.is_notebook, own=settings.launchers
    )


def _may_import_launch(code: str, path: Path, *, is_notebook: bool, own: tuple[OwnLauncher, ...] = ()) -> bool:
    """Tells whether a file that names no launcher may come to one through the user's other modules."""
    from spawnfix.project.search_path import changes_search_path, normal
    from spawnfix.project.surroundings import imported_names

    reach, files = shared_modules().reach(launcher_table(own)), DiskFiles()
    if not is_notebook:
        return reach.leads_on(normal(path), code, files)
    if changes_search_path(code):
        return True
    return any(reach.on_the_way(code, reach.files_named(imported_names(code), normal(path).parent, files), files))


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
