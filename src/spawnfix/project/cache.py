"""Keeps the modules that a run has parsed, so that the entries which import one all share it."""

import gc
from pathlib import Path

from spawnfix.documents.model import Document
from spawnfix.syntax.module import Module
from spawnfix.syntax.nodes import Source

_MOST_CHARACTERS = 800_000
"""A syntax tree and its index take about a hundred bytes for each character."""


class ModuleCache:
    """Modules are kept by their path and text, so a changed file is never mistaken. The least recent go first."""

    def __init__(self) -> None:
        self._modules: dict[tuple[Path, str], Module] = {}
        self._characters = 0
        self._dropped = 0

    def collect_garbage(self) -> None:
        """Frees the dropped modules once they are worth a full collection. Syntax trees are cycles."""
        if self._dropped > _MOST_CHARACTERS:
            self._dropped = 0
            gc.collect()

    def module(self, script: Document) -> Module:
        text = script.cells[0].source if script.cells else ""
        key = (script.path, text)
        found = self._modules.pop(key, None)
        if found is None:
            found = Module(script, [Source(script.path, 0, text)], script.path)
            self._characters += len(text)
        while self._modules and self._characters > _MOST_CHARACTERS:
            oldest = next(iter(self._modules))
            self._characters -= len(oldest[1])
            self._dropped += len(oldest[1])
            del self._modules[oldest]
        self._modules[key] = found
        return found
