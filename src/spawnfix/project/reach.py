"""Which of the user's other modules lie on a way to a launch, found by their text alone. It only spares work.

A name *leads to a launch* if its top-level definition names a launcher, or another such name from its own
module or one that this imports. That takes in too much, and the call graph decides about the modules that it names.
"""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from spawnfix.documents.model import Files
from spawnfix.libraries.launcher_table import LauncherTable
from spawnfix.project.leads import WORD, Leads, leads_in
from spawnfix.project.search_path import (
    Listing,
    changes_search_path,
    enclosing_folders,
    module_files,
    normal,
    search_path,
)
from spawnfix.project.surroundings import imported_names
from spawnfix.syntax.module import Module, script_module

_MOST_CHARACTERS = 250_000
"""An entry follows launches through this much of other modules."""


@dataclass
class _Outline:
    stamp: Hashable
    imports: list[Path]
    size: int = 0
    names_launcher: bool = False
    leads: Leads = field(default_factory=dict)


class Ways(NamedTuple):
    followed: list[Path]
    """The nearest come first."""
    too_far: list[Path]
    """These name a launcher too, but lie past the limit."""


class Reach:
    """It keeps no text and no tree, so that it can hold a whole project."""

    def __init__(self, launchers: LauncherTable) -> None:
        self._launchers = launchers
        self._outlines: dict[Path, _Outline] = {}
        self._listings: dict[Path, frozenset[str]] = {}
        self._enclosing: dict[Path, tuple[list[Path], set[str]]] = {}
        """For each folder, these are the folders that an import may search, and the first words that it can find."""
        self._found: dict[tuple[Path, str], Path | None] = {}

    def on_the_way(self, text: str, imports: Iterable[Path], files: Files) -> Ways:
        """Returns the modules by which code with this text and these imports may come to a launch."""
        candidates = list(dict.fromkeys(imports))
        self._learn(candidates, files)
        wanted = self._leads_named(candidates, text)
        found: dict[Path, Path | None] = {}
        first_importer: dict[Path, Path | None] = dict.fromkeys(candidates)
        size = 0
        taken: dict[Path, set[str]] = {}
        while size < len(wanted):
            size = len(wanted)
            for path in candidates:
                outline = self._outlines[path]
                if used := (outline.leads.keys() & wanted).difference(taken.setdefault(path, set())):
                    taken[path] |= used
                    wanted.update(*(outline.leads[name] for name in used))
                    if path not in found:
                        found[path] = first_importer[path]
                        new = [other for other in outline.imports if other not in first_importer]
                        first_importer |= dict.fromkeys(new, path)
                        candidates += new
        kept = self._within_limit(found)
        return Ways(kept, [path for path in found if path not in kept and self._outlines[path].names_launcher])

    def _within_limit(self, first_importer: dict[Path, Path | None]) -> list[Path]:
        """Of too many modules, returns those on the shortest ways to the nearest launchers."""
        if sum(self._outlines[path].size for path in first_importer) <= _MOST_CHARACTERS:
            return list(first_importer)
        kept: dict[Path, int] = {}
        for path in first_importer:
            way, step = {}, path if self._outlines[path].names_launcher else None
            while step and step not in kept:
                way[step], step = self._outlines[step].size, first_importer[step]
            if sum(kept.values()) + sum(way.values()) <= _MOST_CHARACTERS:
                kept |= way
        return [path for path in first_importer if path in kept]

    def leads_on(self, path: Path, text: str, files: Files) -> bool:
        """Tells whether a stored script may come to a launch in another module."""
        self._learn([path], files)
        return any(self.on_the_way(text, self._outlines[path].imports, files))

    def _imports_of(self, module: Module, folder: Path, files: Files) -> list[Path]:
        """Returns the files that a module may import, whichever entry has imported the module itself."""
        names = self._listing(files)
        extra = search_path(module, folder, folder, names) if changes_search_path(module.text) else []
        return self.files_named(imported_names(module.text), folder, files, extra)

    def files_named(self, imports: list[str], folder: Path, files: Files, extra: Sequence[Path] = ()) -> list[Path]:
        """Returns the files that these dotted names may stand for in a folder."""
        names = self._listing(files)
        if folder not in self._enclosing:
            folders = enclosing_folders(folder, names)
            stems = {name.removesuffix(".py") for each in folders for name in names(normal(each))}
            self._enclosing[folder] = folders, {"", *stems}
        folders, stems = self._enclosing[folder]
        found = []
        for dotted in imports:
            if not extra and dotted.partition(".")[0] not in stems:
                continue
            if (folder, dotted) not in self._found:
                files_there = module_files(dotted, folder, folders, names)
                self._found[folder, dotted] = _first_there(files_there, names)
            path = self._found[folder, dotted]
            if extra and not path:
                path = _first_there(module_files(dotted, folder, extra, names), names)
            if path and path not in found:
                found.append(path)
        return found

    def refresh(self, files: Files) -> None:
        """Forgets all that it knows, if a file has changed in a way that matters."""
        is_current = all(files.names(folder) == names for folder, names in self._listings.items())
        if not is_current or not all(self._is_current(path, files) for path in self._outlines):
            self._outlines, self._listings, self._enclosing, self._found = {}, {}, {}, {}

    def _is_current(self, path: Path, files: Files) -> bool:
        known = self._outlines[path]
        if known.stamp == files.stamp(path):
            return True
        text, now = self._read(path, files)
        known.stamp, known.size, known.names_launcher = now.stamp, now.size, now.names_launcher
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
        text = module.text
        names_launcher = any(word in text for word in self._launchers.names_called_in(text))
        return text, _Outline(stamp, self._imports_of(module, path.parent, files), len(text), names_launcher)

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

    def _leads_named(self, paths: list[Path], text: str) -> set[str]:
        """Returns the leads of these files that are words of the text."""
        leads = [self._outlines[path].leads for path in paths if self._outlines[path].leads]
        words = set(WORD.findall(text)) if leads else set()
        return set().union(*(words.intersection(each) for each in leads))

    def _leads(self, path: Path, text: str) -> Leads:
        imports = self._outlines[path].imports
        named = self._leads_named(imports, text)
        found: Leads = {}
        if path.name == "__init__.py" or "import *" in text:
            found = {name: frozenset() for other in imports for name in self._outlines[other].leads}
        launchers = self._launchers.names_called_in(text)
        if named or self._outlines[path].names_launcher:
            found |= leads_in(text, named, launchers)
        return found


def _first_there(paths: Iterable[Path], names: Listing) -> Path | None:
    return next((path for path in paths if path.name in names(path.parent)), None)
