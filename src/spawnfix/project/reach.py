"""Which of the user's other modules lie on a way to a launch, found by their text alone. It only spares work.

A name *leads to a launch* if its top-level definition names a launcher, or another such name from its own
module or one that this imports. That takes in too much, and the call graph decides about the modules that it names.
"""

import re
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from spawnfix.documents.model import Files
from spawnfix.libraries.launcher_table import LauncherTable
from spawnfix.project.search_path import Listing, enclosing_folders, module_files, search_path
from spawnfix.project.surroundings import imported_names
from spawnfix.syntax.module import Module, script_module

_PROSE = re.compile(r'''""".*?"""|\'\'\'.*?\'\'\'|#[^\n]*|("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')''', re.DOTALL)
_BLOCK_START = re.compile(r"\n(?=@|(?:async|def|class|import|from|if|try|with|for|while)\b|\w[\w, ]*(?::.*)?=)")
_DEFINED = re.compile(r"(?:async +)?(?:def|class) +(\w+)")
_BOUND = re.compile(r"\b(?:def|class|as) +(\w+)|^[ \t]*(\w+) *(?::[^=\n]*)?=", re.MULTILINE)
_ALIAS = re.compile(r"(\w+) +as +(\w+)")
_WORD = re.compile(r"\w+")
_MOST_CHARACTERS = 250_000
"""An entry follows launches through this much of other modules."""

_Leads = dict[str, frozenset[str]]
"""These names lead to a launch. Each comes with the other such names that its definition uses."""


@dataclass
class _Outline:
    stamp: Hashable
    imports: list[Path]
    size: int = 0
    names_launcher: bool = False
    leads: _Leads = field(default_factory=dict)


class Reach:
    """It keeps no text and no tree, so that it can hold a whole project."""

    def __init__(self, launchers: LauncherTable) -> None:
        self._launchers = launchers
        self._outlines: dict[Path, _Outline] = {}
        self._listings: dict[Path, frozenset[str]] = {}
        self._found: dict[tuple[Path, str], Path | None] = {}

    def on_the_way(self, text: str, imports: Iterable[Path], files: Files) -> list[Path]:
        """Returns the modules by which code with this text and these imports may come to a launch, nearest first."""
        candidates = list(dict.fromkeys(imports))
        self._learn(candidates, files)
        wanted = {name for path in candidates for name in self._outlines[path].leads if name in text}
        wanted &= set(_WORD.findall(text)) if wanted else set()
        found: dict[Path, Path | None] = {}
        importers: dict[Path, Path | None] = dict.fromkeys(candidates)
        size = 0
        while size < len(wanted):
            size = len(wanted)
            for path in candidates:
                outline = self._outlines[path]
                if used := outline.leads.keys() & wanted:
                    wanted.update(*(outline.leads[name] for name in used))
                    if path not in found:
                        found[path] = importers[path]
                        new = [other for other in outline.imports if other not in importers]
                        importers |= dict.fromkeys(new, path)
                        candidates += new
        return self._within_limit(found)

    def _within_limit(self, importers: dict[Path, Path | None]) -> list[Path]:
        """Of too many modules, returns those on the shortest ways to the nearest launchers."""
        if sum(self._outlines[path].size for path in importers) <= _MOST_CHARACTERS:
            return list(importers)
        kept: dict[Path, int] = {}
        for path in importers:
            way, step = {}, path if self._outlines[path].names_launcher else None
            while step and step not in kept:
                way[step], step = self._outlines[step].size, importers[step]
            if sum(kept.values()) + sum(way.values()) <= _MOST_CHARACTERS:
                kept |= way
        return [path for path in importers if path in kept]

    def leads_on(self, path: Path, text: str, files: Files) -> bool:
        """Tells whether a stored script may come to a launch in another module."""
        self._learn([path], files)
        return bool(self.on_the_way(text, self._outlines[path].imports, files))

    def _imports_of(self, module: Module, folder: Path, files: Files) -> list[Path]:
        """Returns the files that a module may import, whichever entry has imported the module itself."""
        names = self._listing(files)
        extra = search_path(module, folder, folder, names) if module.mentions("sys.path", "chdir") else []
        return self.files_named(imported_names(module.text), folder, files, extra)

    def files_named(self, imports: list[str], folder: Path, files: Files, extra: Iterable[Path] = ()) -> list[Path]:
        """Returns the files that these dotted names may stand for in a folder."""
        names = self._listing(files)
        found = []
        for dotted in imports:
            if (folder, dotted) not in self._found:
                folders = enclosing_folders(folder, names)
                self._found[folder, dotted] = _first_there(module_files(dotted, folder, folders, names), names)
            path = self._found[folder, dotted] or _first_there(module_files(dotted, folder, extra, names), names)
            if path and path not in found:
                found.append(path)
        return found

    def refresh(self, files: Files) -> None:
        """Forgets all that it knows, if a file has changed in a way that matters."""
        is_current = all(files.names(folder) == names for folder, names in self._listings.items())
        if not is_current or not all(self._is_current(path, files) for path in self._outlines):
            self._outlines, self._listings, self._found = {}, {}, {}

    def _is_current(self, path: Path, files: Files) -> bool:
        known = self._outlines[path]
        if known.stamp == files.stamp(path):
            return True
        text, now = self._read(path, files)
        known.stamp = now.stamp
        return now.imports == known.imports and self._leads(path, text) == known.leads

    def _listing(self, files: Files) -> Listing:
        def names(folder: Path) -> frozenset[str]:
            if folder not in self._listings:
                self._listings[folder] = files.names(folder)
            return self._listings[folder]

        return names

    def _read(self, path: Path, files: Files) -> tuple[str, _Outline]:
        stamp, document = files.stamp(path), files.script(path)
        if document is None:
            return "", _Outline(stamp, [])
        module = script_module(document)
        return module.text, _Outline(stamp, self._imports_of(module, path.parent, files), len(module.text))

    def _learn(self, paths: list[Path], files: Files) -> None:
        """Reads the files and all that they import. Imports form circles, so names are passed on until none is new."""
        texts: dict[Path, str] = {}
        importers: dict[Path, list[Path]] = {}
        unread = list(paths)
        for path in unread:
            if path not in self._outlines:
                texts[path], self._outlines[path] = self._read(path, files)
                unread += self._outlines[path].imports
                for imported in self._outlines[path].imports:
                    importers.setdefault(imported, []).append(path)
        pending = dict.fromkeys(texts)
        while pending:
            path = pending.popitem()[0]
            outline, leads = self._outlines[path], self._leads(path, texts[path])
            if leads.keys() != outline.leads.keys():
                pending |= dict.fromkeys(importers.get(path, ()))
            outline.leads = leads

    def _leads(self, path: Path, text: str) -> _Leads:
        imported = {name for other in self._outlines[path].imports for name in self._outlines[other].leads}
        named = {name for name in imported if name in text}
        passes_all_on = path.name == "__init__.py" or "import *" in text
        found: _Leads = dict.fromkeys(imported if passes_all_on else (), frozenset())
        launchers = self._launchers.names_called_in(text)
        self._outlines[path].names_launcher = any(word in text for word in launchers)
        if named or self._outlines[path].names_launcher:
            found |= _own_leads(text, named, launchers)
        return found


def _first_there(paths: Iterable[Path], names: Listing) -> Path | None:
    return next((path for path in paths if path.name in names(path.parent)), None)


def _own_leads(text: str, imported: set[str], launchers: set[str]) -> _Leads:
    found: _Leads = {}
    uses: dict[str, set[str]] = {}
    for block in _blocks(text):
        words = set(_WORD.findall(block))
        found |= dict.fromkeys(imported.intersection(words).difference(found), frozenset())
        for name in _names_bound(block, words):
            if block.startswith(("import", "from")):
                words = {name, *(original for original, alias in _ALIAS.findall(block) if alias == name)}
            uses.setdefault(name, set()).update(words)
            if not launchers.isdisjoint(words):
                found[name] = frozenset()
    while new := [name for name in uses if name not in found and not uses[name].isdisjoint(found)]:
        found |= dict.fromkeys(new, frozenset())
    return {name: frozenset(uses.get(name, set()).intersection(found)) for name in found}


def _blocks(text: str) -> Iterator[str]:
    """Yields the top-level statements without docstrings and comments. A definition's decorators come last in it."""
    decorators = ""
    for block in _BLOCK_START.split(_PROSE.sub(r"\1", text)):
        if block.startswith("@"):
            decorators += f"\n{block}"
        elif not block.startswith("if __name__"):
            yield block + decorators
            decorators = ""


def _names_bound(block: str, words: set[str]) -> set[str]:
    if defined := _DEFINED.match(block):
        return {defined[1]}
    found = {name for pair in _BOUND.findall(block) for name in pair}
    for name in imported_names(block):
        found.add(name.rpartition(".")[2])
    return found & words
