"""A notebook that is open in an editor: its cells, their metadata, and the tracebacks in its saved file."""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from lsprotocol import types

from spawnfix.analysis.program import Trees
from spawnfix.disk.files import read_bytes
from spawnfix.documents import storage
from spawnfix.documents.model import Cell, Document, Hints, UnreadableError
from spawnfix.documents.notebooks import read_cells
from spawnfix.lsp.buffers import Buffer


class Notebook:
    def __init__(self, opened: types.NotebookDocument, buffers: Mapping[str, Buffer], path: Path) -> None:
        self.cells = list(opened.cells)
        self.trees: Trees = {}
        """From its last check. A keystroke changes one cell, and parsing is a third of a check."""
        self._metadata = opened.metadata
        self._buffers = buffers
        self._path = path
        self._saved: dict[str, Cell] = {}
        self._saved_hints = Hints()
        self._outline: tuple[tuple[Cell, ...], Hints] | None = None

    def update(self, change: types.NotebookDocumentChangeEvent) -> None:
        """Takes all but the cells' text, which their buffers hold."""
        structure, data = (change.cells.structure, change.cells.data) if change.cells else (None, None)
        if change.metadata is not None:
            self._metadata = change.metadata
        if structure:
            splice = structure.array
            self.cells[splice.start : splice.start + splice.delete_count] = splice.cells or []
        if data:
            newer = {cell.document: cell for cell in data}
            self.cells = [newer.get(cell.document, cell) for cell in self.cells]
        if structure or data or change.metadata is not None:
            self._outline = None

    def read_saved(self) -> None:
        """The protocol carries no outputs, and a saved traceback tells where the notebook runs."""
        try:
            saved = storage.read(self._path, read_bytes(self._path))
        except (UnreadableError, ValueError):
            return
        alike: defaultdict[str, list[Cell]] = defaultdict(list)
        for stored in reversed(saved.cells):
            alike[stored.source].append(stored)
        found = ((buffer.uri, alike[buffer.source]) for buffer in self.buffers())
        self._saved = {uri: candidates.pop() for uri, candidates in found if candidates}
        self._saved_hints, self._outline = saved.hints, None

    def buffers(self) -> list[Buffer]:
        """One for each cell. An editor may name a cell without sending its text."""
        return [self._buffers.get(c.document) or Buffer(c.document, "", "utf-16", language="") for c in self.cells]

    def document(self) -> Document:
        buffers = self.buffers()
        cells, hints = self._outline = self._outline or self._read_outline(buffers)
        filled = tuple(replace(cell, source=buffer.source) for cell, buffer in zip(cells, buffers, strict=True))
        return Document(self._path, filled, is_notebook=True, hints=hints)

    def _read_outline(self, buffers: list[Buffer]) -> tuple[tuple[Cell, ...], Hints]:
        """The cells without their text, from the reader of files, so that metadata means the same in both."""
        stored = [
            {
                "cell_type": "code" if cell.kind == types.NotebookCellKind.Code else "markdown",
                "language": buffer.language or "unknown",
                "metadata": _jupyter_metadata(cell.metadata),
            }
            for cell, buffer in zip(self.cells, buffers, strict=True)
        ]
        metadata = {key: value for key, value in _jupyter_metadata(self._metadata).items() if key != "widgets"}
        cells, hints = read_cells(json.dumps({"metadata": metadata, "cells": stored}).encode())
        outline = []
        for cell, sent in zip(cells, self.cells, strict=True):
            saved = self._saved.get(sent.document, cell)
            outline.append(replace(cell, errors=saved.errors, tags=saved.tags if sent.metadata is None else cell.tags))
        return tuple(outline), hints if metadata else self._saved_hints


def _jupyter_metadata(sent: object) -> dict[str, Any]:
    """VS Code wraps the file's metadata in `metadata`, and its older versions wrap that in `custom`."""
    for wrapper in ("custom", "metadata"):
        if isinstance(sent, dict) and isinstance(sent.get(wrapper), dict):
            sent = sent[wrapper]
    return sent if isinstance(sent, dict) else {}
