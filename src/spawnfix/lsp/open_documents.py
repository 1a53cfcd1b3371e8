"""All that is open in the editor, kept in step with its notifications."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from lsprotocol import types
from pygls.uris import to_fs_path

from spawnfix.documents.model import Cell, Document
from spawnfix.lsp.buffers import Buffer
from spawnfix.lsp.notebooks import Notebook
from spawnfix.project.cache import ModuleCache


class OpenDocuments:
    def __init__(self, encoding: str = "utf-16", root: Path | None = None) -> None:
        self.encoding = encoding
        self.root = root
        """This is the workspace's folder, where an untitled document is taken to be."""
        self.modules = ModuleCache()
        self.buffers: dict[str, Buffer] = {}
        self.notebooks: dict[str, Notebook] = {}
        self.scripts: dict[str, str] = {}
        """This holds the real path of each open script, by its URI."""

    def open_script(self, item: types.TextDocumentItem) -> None:
        self._open([item])
        # An editor without notebooks shows one as JSON, and may send its cells as if they were files.
        if not item.uri.lower().endswith(".ipynb") and not item.uri.startswith("vscode-notebook-cell:"):
            self.scripts[item.uri] = os.path.realpath(self.path(item.uri))

    def open_notebook(self, params: types.DidOpenNotebookDocumentParams) -> None:
        uri = params.notebook_document.uri
        self._open(params.cell_text_documents)
        self.notebooks[uri] = Notebook(params.notebook_document, self.buffers, self.path(uri))
        self.saved(uri)

    def change_text(
        self, name: types.VersionedTextDocumentIdentifier, changes: Sequence[types.TextDocumentContentChangeEvent]
    ) -> None:
        if name.uri not in self.buffers:
            return
        for change in changes:
            self.buffers[name.uri] = self.buffers[name.uri].changed(change, name.version)

    def change_notebook(self, uri: str, change: types.NotebookDocumentChangeEvent) -> None:
        if uri not in self.notebooks:
            return
        self.notebooks[uri].update(change)
        if change.cells is None:
            return
        if structure := change.cells.structure:
            # A cell that moves or changes its language may be closed and opened in one notification.
            for closed in structure.did_close or ():
                self.buffers.pop(closed.uri, None)
            self._open(structure.did_open or ())
        for edited in change.cells.text_content or ():
            self.change_text(edited.document, edited.changes)

    def saved(self, uri: str) -> None:
        if uri in self.notebooks and _file_path(uri):
            self.notebooks[uri].read_saved()

    def close(self, uri: str) -> None:
        if notebook := self.notebooks.pop(uri, None):
            for cell in notebook.cells:
                self.buffers.pop(cell.document, None)
        else:
            self.buffers.pop(uri, None)
        self.scripts.pop(uri, None)

    def owner(self, uri: str) -> str | None:
        """Returns the URI of the open script or notebook that a buffer is, or belongs to."""
        for notebook_uri, notebook in self.notebooks.items():
            if any(cell.document == uri for cell in notebook.cells):
                return notebook_uri
        return uri if self.is_open(uri) else None

    def is_open(self, uri: str) -> bool:
        return uri in self.scripts or uri in self.notebooks

    def document(self, uri: str) -> tuple[Document, list[Buffer]]:
        """Returns an open script or notebook as the engine takes it, and the buffer of each cell."""
        if uri in self.notebooks:
            return self.notebooks[uri].document(), self.notebooks[uri].buffers()
        buffer = self.buffers[uri]
        return Document(self.path(uri), (Cell(buffer.source, origin=0),), is_notebook=False), [buffer]

    def has_folder(self, uri: str) -> bool:
        return _file_path(uri) is not None or (uri.startswith("untitled:") and self.root is not None)

    def path(self, uri: str) -> Path:
        if path := _file_path(uri):
            return path
        if self.root and self.has_folder(uri):
            return self.root / _last_name(uri)
        # Nothing can lie under the null device, so a document from elsewhere has no neighbours.
        return Path(os.devnull) / _last_name(uri)

    def _open(self, items: Iterable[types.TextDocumentItem]) -> None:
        for item in items:
            self.buffers[item.uri] = Buffer(item.uri, item.text, self.encoding, item.version, item.language_id)


def _file_path(uri: str) -> Path | None:
    try:
        name = to_fs_path(uri)
    except ValueError:
        return None
    # Neovim calls a buffer without a name `file://`.
    if not name or not Path(name).name or "\0" in name:
        return None
    return Path(name)


def _last_name(uri: str) -> str:
    """Returns the last part of a URI's path, as a name that a file could have."""
    _, _, after_scheme = uri.partition(":")
    path = re.split("[?#]", after_scheme)[0]
    return PurePosixPath(unquote(path)).name.replace("\0", "") or "untitled"
