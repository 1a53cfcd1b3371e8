"""Keeps the modules that a run has parsed, so that the entries which import one all share it."""

import gc
from pathlib import Path

from spawnfix.documents.model import Document, Files
from spawnfix.libraries.launcher_table import LauncherTable
from spawnfix.project.reach import Reach
from spawnfix.syntax.module import Module, script_module

_MOST_CHARACTERS = 800_000
"""A syntax tree and its index take about a hundred bytes for each character."""


class ModuleCache:
    """Modules are kept by their path and text, so a changed file is never mistaken. The least recent go first."""

    def __init__(self) -> None:
        self._modules: dict[tuple[Path, str], Module] = {}
        self._unimported: dict[tuple[Path, str], Module] = {}
        """This holds the script that is being checked, unless another has imported it."""
        self._characters = 0
        self._dropped = 0
        self._reaches: dict[LauncherTable, Reach] = {}

    def reach(self, launchers: LauncherTable) -> Reach:
        """Returns what is known of the ways to these launchers."""
        if launchers not in self._reaches:
            self._reaches[launchers] = Reach(launchers)
        return self._reaches[launchers]

    def refresh(self, files: Files) -> None:
        """Takes in what has changed in the files since the last run."""
        for reach in self._reaches.values():
            reach.refresh(files)

    def collect_garbage(self) -> None:
        """Frees the dropped modules once they are worth a full collection. Syntax trees are cycles."""
        if self._dropped > _MOST_CHARACTERS:
            self._dropped = 0
            gc.collect()

    def keep_only_imported(self) -> None:
        """Drops the script that was checked. Most are never imported, and a young tree is much cheaper to collect."""
        self._unimported.clear()

    def main_module(self, script: Document) -> Module:
        key = _key(script)
        if key in self._modules:
            return self.imported_module(script)
        if key not in self._unimported:
            self._unimported = {key: script_module(script)}
        return self._unimported[key]

    def imported_module(self, script: Document) -> Module:
        key = _key(script)
        found = self._modules.pop(key, None)
        if found is None:
            found = self._unimported.pop(key, None) or script_module(script)
            self._characters += len(found.text)
        while self._modules and self._characters > _MOST_CHARACTERS:
            oldest = next(iter(self._modules))
            self._characters -= len(oldest[1])
            self._dropped += len(oldest[1])
            del self._modules[oldest]
        self._modules[key] = found
        return found


def _key(script: Document) -> tuple[Path, str]:
    return script.path, script.cells[0].source if script.cells else ""
