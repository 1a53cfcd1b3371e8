"""A document as programs: its cells in order, the scripts that it writes, and the modules beside it."""

from __future__ import annotations

import ast
import os
import sys
from collections.abc import Callable, Hashable
from functools import cached_property, wraps
from pathlib import Path, PurePosixPath
from typing import Any, Concatenate, ParamSpec, TypeVar

from spawnfix.documents.model import Document, Files
from spawnfix.documents.syntax import parse
from spawnfix.project.search_path import search_path
from spawnfix.project.target import target_of
from spawnfix.semantics.names import imported_name, qualified_name
from spawnfix.settings import Settings
from spawnfix.syntax.index import Index
from spawnfix.syntax.nodes import Source, start

Trees = dict[str, Source]
"""By the text of their cell."""

_P = ParamSpec("_P")
_T = TypeVar("_T")
_LIBRARIES = sys.stdlib_module_names | {"torch", "torch_xla", "tqdm", "accelerate", "lightning", "pytorch_lightning"}


class Program:
    """Code that shares one set of globals."""

    def __init__(self, project: Project, document: Document, sources: list[Source], path: Path | None) -> None:
        self.project = project
        self.document = document
        self.sources = sources
        self.path = path
        """The file that Python runs or imports; None for the cells of a notebook."""
        self.settings = project.settings
        self.target = project.target
        self.facts: dict[Hashable, Any] = {}
        self._mentions: dict[tuple[str, ...], bool] = {}
        self._neighbours: dict[str, Program | None] = {}

    @property
    def in_kernel(self) -> bool:
        return self.path is None

    @cached_property
    def text(self) -> str:
        """All the code, for a quick look before any analysis."""
        return "\n".join(source.text for source in self.sources)

    def mentions(self, *words: str) -> bool:
        if words not in self._mentions:
            self._mentions[words] = any(word in self.text for word in words)
        return self._mentions[words]

    @cached_property
    def index(self) -> Index:
        return Index(self, self.sources)

    def calls_to(self, *names: str) -> list[ast.Call]:
        """The calls of library functions, given by dotted name, however they were imported; in reading order."""
        words = {name.rpartition(".")[2] for name in names}
        if not self.mentions(*words):
            return []
        words |= self.aliases(words)
        calls = [call for word in words for call in self.index.calls.get(word, ())]
        return sorted((call for call in calls if qualified_name(call.func) in names), key=start)

    def aliases(self, words: set[str]) -> set[str]:
        """Other names for things with these names: `as` in an import, or `alias = library.word`."""
        found = {b.name for b in self.index.imports if imported_name(b).rpartition(".")[2] in words}
        for word in words:
            for use in (*self.index.attributes.get(word, ()), *self.index.reads.get(word, ())):
                match getattr(use, "parent", None):
                    case ast.Assign(targets=[ast.Name(id=alias)]):
                        found.add(alias)
        return found

    def neighbour(self, module: str) -> Program | None:
        """The module that an import statement of this program names, if it is the user's own."""
        if module not in self._neighbours:
            self._neighbours[module] = self._find(module)
        return self._neighbours[module]

    def _find(self, module: str) -> Program | None:
        name = module.lstrip(".")
        parts = name.split(".") if name else []
        if level := len(module) - len(name):
            folders = [self._folder.joinpath(*[".."] * (level - 1))]
        elif not parts or parts[0] in _LIBRARIES:
            return None
        else:
            folders = self._search_path
        for folder in folders:
            base = folder.joinpath(*parts)
            for path in [*([base.with_name(f"{parts[-1]}.py")] if parts else []), base / "__init__.py"]:
                if (found := self.project.module_at(path)) and found is not self:
                    return found
        return None

    @property
    def _folder(self) -> Path:
        return (self.path or self.document.path).parent

    @cached_property
    def _search_path(self) -> list[Path]:
        return search_path(self, self._folder)


class Project:
    """One document, with what it can see around it."""

    def __init__(self, document: Document, settings: Settings, files: Files, spare: Trees | None = None) -> None:
        """Takes trees out of `spare` rather than parse again. The project that they came from is then unusable."""
        self.document = document
        self.settings = settings
        self.files = files
        self.target = target_of(document, settings)
        self.unparsed: list[Source] = []
        cells: list[Source] = []
        scripts: list[tuple[Path, list[Source]]] = []
        self.sources = _sources(document, spare or {})
        for source in self.sources:
            magic = source.parsed.cell_magic
            if source.parsed.tree is None:
                self.unparsed.append(source)
            elif magic is None or magic.target is None:
                cells.append(source)
            elif magic.target.endswith(".py"):
                path = Path(os.path.normpath(document.path.parent / PurePosixPath(magic.target)))
                earlier = [sources for other, sources in scripts if other == path] if magic.append else []
                earlier[-1].append(source) if earlier else scripts.append((path, [source]))
        self.main = Program(self, document, cells, None if document.is_notebook else document.path)
        self.written = [Program(self, document, sources, path) for path, sources in scripts]
        """The scripts in `%%writefile` cells."""
        self._modules: dict[Path, Program | None] = {
            Path(os.path.normpath(program.path)): program for program in self.programs if program.path
        }

    @property
    def programs(self) -> list[Program]:
        return [self.main, *self.written]

    def module_at(self, path: Path) -> Program | None:
        path = Path(os.path.normpath(path))
        if path not in self._modules:
            document = self.files.script(path) if path.name in self.files.names(path.parent) else None
            sources = [source for source in _sources(document, {}) if source.parsed.tree] if document else []
            self._modules[path] = Program(self, document, sources, path) if document and sources else None
        return self._modules[path]


def _sources(document: Document, spare: Trees) -> list[Source]:
    def source(index: int, text: str) -> Source:
        earlier = spare.pop(text, None)
        if earlier and (earlier.path, earlier.cell) == (document.path, index):
            return earlier
        return Source(
            document.path, index, text, earlier.parsed if earlier else parse(text, ipython=document.is_notebook)
        )

    return [source(index, cell.source) for index, cell in enumerate(document.cells) if cell.is_python]


def fact(compute: Callable[Concatenate[Program, _P], _T]) -> Callable[Concatenate[Program, _P], _T]:
    """Computes a fact about a program once."""

    @wraps(compute)
    def remembered(program: Program, /, *args: _P.args, **kwargs: _P.kwargs) -> _T:
        key = (compute, *args, *kwargs.items())
        if key not in program.facts:
            program.facts[key] = compute(program, *args, **kwargs)
        result: _T = program.facts[key]
        return result

    return remembered
