"""Code that shares one set of globals: a file, or the cells of a notebook."""

import ast
from collections.abc import Hashable
from functools import cached_property
from pathlib import Path
from typing import Any

from spawnfix.documents.model import Document
from spawnfix.syntax.index import Index
from spawnfix.syntax.nodes import Source, source_of


class Module:
    """A module is parsed and indexed once. It knows no project, so every entry that imports it can share it."""

    def __init__(self, document: Document, sources: list[Source], path: Path | None) -> None:
        self.document = document
        self.all_sources = sources
        self.path = path
        """This is the file that Python runs or imports. It is None for the cells of a notebook."""
        self.facts: dict[Hashable, Any] = {}
        self._mentioned: dict[str, bool] = {}

    @property
    def in_kernel(self) -> bool:
        return self.path is None

    @cached_property
    def sources(self) -> list[Source]:
        """These are the cells that parse. Nothing is parsed until they are asked for."""
        found = [source for source in self.all_sources if source.parsed.tree]
        for source in found:
            vars(source.parsed.tree)["module"] = self
        return found

    @cached_property
    def text(self) -> str:
        return "\n".join(source.text for source in self.all_sources)

    def mentions(self, *words: str) -> bool:
        """Tells whether the text holds one of the words. It may spare needless work, but must never decide a fact."""
        for word in words:
            if word not in self._mentioned:
                self._mentioned[word] = word in self.text
            if self._mentioned[word]:
                return True
        return False

    @cached_property
    def nodes(self) -> list[ast.AST]:
        """These are all the nodes, for the rare question that no table of the index serves."""
        return [node for cell in self.indexed_cells for node in cell.nodes]

    @cached_property
    def indexed_cells(self) -> list[Source]:
        """These are the cells that hold code. Their nodes are linked by the time that they are returned."""
        return list(dict.fromkeys(map(source_of, self.index.statements)))

    @cached_property
    def index(self) -> Index:
        return Index(self.sources, reuse=self.in_kernel)


def script_module(script: Document) -> Module:
    text = script.cells[0].source if script.cells else ""
    return Module(script, [Source(script.path, 0, text)], script.path)


def module_of(node: ast.AST) -> Module:
    return node.source.parsed.tree.module  # type: ignore[attr-defined,no-any-return]
