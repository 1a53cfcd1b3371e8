"""One open document at one moment, with its settings and its neighbours: all that the engine is given."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from spawnfix import engine
from spawnfix.analysis.program import Trees
from spawnfix.config import Configs
from spawnfix.disk.files import DiskFiles
from spawnfix.disk.patterns import Exclusions
from spawnfix.documents.model import Cell, Document
from spawnfix.findings import Finding, Report
from spawnfix.lsp.buffers import Buffer
from spawnfix.lsp.desk import Desk
from spawnfix.settings import ModuleStyle, Settings


class EditorFiles(DiskFiles):
    """The files on disk, except that an open buffer stands in for its file, saved or not."""

    def __init__(self, desk: Desk, exclusions: Exclusions) -> None:
        self._open = {real: desk.buffers[uri] for uri, real in desk.scripts.items() if uri.startswith("file:")}
        super().__init__(exclusions, dict.fromkeys(self._open, b""))

    def buffer(self, path: Path) -> Buffer | None:
        return self._open.get(os.path.realpath(path))

    def script(self, path: Path) -> Document | None:
        # An open file reads as empty there, which leaves it to say what is excluded and to note what was consulted.
        stored = super().script(path)
        if stored and (buffer := self.buffer(path)):
            return Document(path, (Cell(buffer.source, origin=0),), is_notebook=False)
        return stored


@dataclass(frozen=True)
class Snapshot:
    uri: str
    document: Document
    buffers: list[Buffer]
    """One for each cell."""
    settings: Settings
    files: EditorFiles
    has_folder: bool
    trees: Trees | None
    """A notebook's own, which outlive the snapshot."""

    @cached_property
    def report(self) -> Report:
        return self.check(self.settings)

    def check(self, settings: Settings) -> Report:
        return engine.check(self.document, settings, self.files, self.trees)

    @cached_property
    def stamp(self) -> str:
        """Differs once any cell does."""
        return str(hash(tuple((buffer.uri, buffer.text) for buffer in self.buffers)))

    def buffer_of(self, finding: Finding) -> Buffer:
        return self.buffers[(finding.cell or 1) - 1]


def take(desk: Desk, uri: str) -> Snapshot:
    """Reads the settings anew, so that an edit of pyproject.toml needs no restart."""
    document, buffers = desk.document(uri)
    configs = Configs()
    exclusions = Exclusions(configs)
    # The protocol cannot add a cell, so a module has to be a file.
    settings = replace(configs.of(document.path.parent).settings, module_style=ModuleStyle.FILE)
    if exclusions.cover(document.path):
        settings = replace(settings, select=frozenset())
    trees = desk.notebooks[uri].trees if uri in desk.notebooks else None
    return Snapshot(uri, document, buffers, settings, EditorFiles(desk, exclusions), desk.has_folder(uri), trees)
