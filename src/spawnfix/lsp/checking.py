"""Checks an open document, with its settings and with its neighbours as the editor has them."""

import os
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from lsprotocol import types

from spawnfix import engine
from spawnfix.batch.distinct import distinct_launches
from spawnfix.config import Configs
from spawnfix.disk.files import DiskFiles
from spawnfix.disk.patterns import Exclusions
from spawnfix.documents.model import Cell, Document
from spawnfix.findings import Finding, Launch, Notice, Report
from spawnfix.lsp.buffers import Buffer
from spawnfix.lsp.open_documents import OpenDocuments
from spawnfix.project.cache import ModuleCache
from spawnfix.project.project import Trees
from spawnfix.settings import ModuleStyle, Settings


class EditorFiles(DiskFiles):
    """These are the files on disk, except that an open buffer stands in for its file, saved or not."""

    def __init__(self, documents: OpenDocuments, exclusions: Exclusions) -> None:
        self._open: dict[str, Buffer] = {}
        for uri, real_path in documents.scripts.items():
            if uri.startswith("file:"):
                self._open[real_path] = documents.buffers[uri]
        self._open_names = set(map(os.path.basename, self._open))
        super().__init__(exclusions, dict.fromkeys(self._open, b""))

    def buffer(self, path: Path) -> Buffer | None:
        return self._open.get(os.path.realpath(path))

    def stamp(self, path: Path) -> Hashable:
        buffer = self.buffer(path) if path.name in self._open_names else None
        return buffer.text if buffer else super().stamp(path)

    def script(self, path: Path) -> Document | None:
        # An open file reads as empty there, which leaves it to say what is excluded and to note what was consulted.
        stored = super().script(path)
        if stored and (buffer := self.buffer(path)):
            return Document(path, (Cell(buffer.source, origin=0),), is_notebook=False)
        return stored


@dataclass(frozen=True)
class CheckedDocument:
    """This is an open document at one moment, with all that the engine needs to check or fix it."""

    uri: str
    document: Document
    buffers: list[Buffer]
    """There is one for each cell."""
    settings: Settings
    files: EditorFiles
    has_folder: bool
    trees: Trees | None
    """These are a notebook's parsed cells, which are kept from one check to the next."""
    modules: ModuleCache

    @cached_property
    def report(self) -> Report:
        return self.check(self.settings)

    def check(self, settings: Settings) -> Report:
        self.modules.refresh(self.files)
        self.modules.collect_garbage()
        return engine.check(self.document, settings, self.files, self.trees, cache=self.modules)

    @cached_property
    def stamp(self) -> str:
        """Returns a text that differs once any cell does."""
        return str(hash(tuple((buffer.uri, buffer.text) for buffer in self.buffers)))

    @cached_property
    def own_launches(self) -> list[Launch]:
        """Returns the launches that are written in this document. One that is left out of checking has none."""
        if self.settings.select == frozenset():
            return []
        launches = distinct_launches([(self.document.path, self.report)])
        return [launch for launch in launches if launch.path == self.document.path]

    def buffer_of(self, item: Finding | Launch | Notice) -> Buffer:
        return self.buffers[(item.cell or 1) - 1]

    def first_line_of(self, launch: Launch) -> types.Range:
        """Returns the part of a launch to mark. Its arguments may fill a screen."""
        buffer = self.buffer_of(launch)
        start = buffer.position(launch.line - 1, launch.column - 1)
        if launch.end_line > launch.line:
            return types.Range(start, buffer.end_of_line(launch.line - 1))
        return types.Range(start, buffer.position(launch.line - 1, launch.end_column - 1))


def check_document(documents: OpenDocuments, uri: str) -> CheckedDocument:
    """Returns the document as it is now. The settings are read anew, so that editing them needs no restart."""
    document, buffers = documents.document(uri)
    configs = Configs()
    exclusions = Exclusions(configs)
    # The protocol cannot add a cell, so a module has to be a file.
    settings = replace(configs.of(document.path.parent).settings, module_style=ModuleStyle.FILE, is_in_editor=True)
    if exclusions.cover(document.path):
        settings = replace(settings, select=frozenset())
    trees = documents.notebooks[uri].trees if uri in documents.notebooks else None
    return CheckedDocument(
        uri,
        document,
        buffers,
        settings,
        EditorFiles(documents, exclusions),
        documents.has_folder(uri),
        trees,
        documents.modules,
    )
