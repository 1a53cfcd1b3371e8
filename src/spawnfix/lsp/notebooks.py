"""A notebook that is open in an editor: its cells, their metadata, and the tracebacks in its saved file."""

import json
from collections import defaultdict, deque
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from lsprotocol import types

from spawnfix.disk.files import read_bytes
from spawnfix.documents import storage
from spawnfix.documents.model import Cell, Document, Hints, UnreadableError
from spawnfix.documents.notebooks import read_cells
from spawnfix.lsp.buffers import Buffer
from spawnfix.project.project import Trees


class Notebook:
    def __init__(self, opened: types.NotebookDocument, buffers: Mapping[str, Buffer], path: Path) -> None:
        self.cells = list(opened.cells)
        self.trees: Trees = {}
        """These are from its last check. A keystroke changes one cell, and parsing is a third of a check."""
        self._metadata = opened.metadata
        self._buffers = buffers
        self._path = path
        self._saved: dict[str, Cell] = {}
        self._saved_hints = Hints()
        self._cells_without_text: tuple[tuple[Cell, ...], Hints] | None = None

    def update(self, change: types.NotebookDocumentChangeEvent) -> None:
        """Takes in all of a change but the cells' text, which their buffers hold."""
        if change.metadata is not None:
            self._metadata = change.metadata
            self._cells_without_text = None
        if change.cells and change.cells.structure:
            splice = change.cells.structure.array
            self.cells[splice.start : splice.start + splice.delete_count] = splice.cells or []
            self._cells_without_text = None
        if change.cells and change.cells.data:
            newer = {cell.document: cell for cell in change.cells.data}
            self.cells = [newer.get(cell.document, cell) for cell in self.cells]
            self._cells_without_text = None

    def read_saved(self) -> None:
        """Reads the saved file. The protocol carries no outputs, and a traceback tells where the notebook runs."""
        try:
            saved = storage.read(self._path, read_bytes(self._path))
        except (UnreadableError, ValueError):
            return
        by_source: defaultdict[str, deque[Cell]] = defaultdict(deque)
        for cell in saved.cells:
            by_source[cell.source].append(cell)
        self._saved = {}
        for buffer in self.buffers():
            if by_source[buffer.source]:
                self._saved[buffer.uri] = by_source[buffer.source].popleft()
        self._saved_hints = saved.hints
        self._cells_without_text = None

    def buffers(self) -> list[Buffer]:
        """Returns one buffer for each cell. An editor may name a cell without sending its text."""
        buffers = []
        for cell in self.cells:
            buffers.append(self._buffers.get(cell.document) or Buffer(cell.document, "", "utf-16", language=""))
        return buffers

    def document(self) -> Document:
        buffers = self.buffers()
        if self._cells_without_text is None:
            self._cells_without_text = self._read_metadata(buffers)
        cells, hints = self._cells_without_text
        filled = tuple(replace(cell, source=buffer.source) for cell, buffer in zip(cells, buffers, strict=True))
        return Document(self._path, filled, is_notebook=True, hints=hints)

    def _read_metadata(self, buffers: list[Buffer]) -> tuple[tuple[Cell, ...], Hints]:
        """Returns the cells without their text. The reader of files makes them, so metadata means the same here."""
        stored = []
        for sent, buffer in zip(self.cells, buffers, strict=True):
            kind = "code" if sent.kind == types.NotebookCellKind.Code else "markdown"
            language = buffer.language or "unknown"
            stored.append({"cell_type": kind, "language": language, "metadata": _jupyter_metadata(sent.metadata)})
        metadata = dict(_jupyter_metadata(self._metadata))
        metadata.pop("widgets", None)
        bare_cells, hints = read_cells(json.dumps({"metadata": metadata, "cells": stored}).encode())
        cells = []
        for cell, sent in zip(bare_cells, self.cells, strict=True):
            saved = self._saved.get(sent.document, cell)
            tags = saved.tags if sent.metadata is None else cell.tags
            cells.append(replace(cell, errors=saved.errors, tags=tags))
        if not metadata:
            hints = self._saved_hints
        return tuple(cells), hints


def _jupyter_metadata(sent: object) -> dict[str, Any]:
    """Returns the file's own metadata. VS Code wraps it in `metadata`, and its older versions wrap that in `custom`."""
    for wrapper in ("custom", "metadata"):
        if isinstance(sent, dict) and isinstance(sent.get(wrapper), dict):
            sent = sent[wrapper]
    return sent if isinstance(sent, dict) else {}
