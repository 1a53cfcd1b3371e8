"""One document, with the modules that it can see around it."""

import ast
import copy
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PurePosixPath

from spawnfix import support
from spawnfix.documents.model import Document, Files
from spawnfix.libraries.launcher_table import launcher_table
from spawnfix.project.cache import ModuleCache
from spawnfix.project.linux_only import needs_linux
from spawnfix.project.reach import Ways
from spawnfix.project.search_path import installed_folders, module_files, normal, search_path
from spawnfix.project.surroundings import imported_names
from spawnfix.project.target import target_of
from spawnfix.settings import ModuleStyle, Settings
from spawnfix.syntax.module import Module, module_of, script_module
from spawnfix.syntax.nodes import Source, last_word, parent

Trees = dict[str, Source]
"""These are a notebook's parsed cells, by their text."""


@dataclass(frozen=True)
class History:
    """What the earlier fixes of one run know about launches, by their keys, and the code no longer shows."""

    revived: frozenset[object] = frozenset()
    """These always failed."""
    switched: frozenset[object] = frozenset()
    """These forked. It was a fix, and not their author, that asked for spawn."""

    @property
    def never_spawned(self) -> frozenset[object]:
        """No spawned child of these has ever run, so their author cannot have meant any difference from a fork."""
        return self.revived | self.switched


class Project:
    def __init__(
        self,
        document: Document,
        settings: Settings,
        files: Files,
        spare: Trees | None = None,
        cache: ModuleCache | None = None,
        is_in_run: Callable[[Path], bool] = lambda path: False,
        *,
        in_kernel: bool = False,
    ) -> None:
        """Takes a notebook's cells out of `spare` rather than parse them. Their earlier project is then unusable.

        With `in_kernel`, a script is taken as cells that a kernel runs. They are still one text, without magics to add.
        """
        self.document = document
        self.settings = settings
        if in_kernel and not document.is_notebook:
            self.settings = replace(settings, module_style=ModuleStyle.FILE)
        self.files = files
        self.cache = cache or ModuleCache()
        self.is_in_run = is_in_run
        """This tells whether another file is checked too, and so answers for itself."""
        self.history = History()
        self.launchers = launcher_table(settings.launchers)
        self.sees_installed = True
        """Imports also find the packages at the project's root and in its `src`."""
        self.sees_neighbours = True
        """If this is False, every import that the document does not hold itself counts as a library."""
        self.too_far: dict[Path, None] = {}
        """The document may launch through these files, which lie past the limit of what it follows."""
        self.written: list[Module] = []
        """These are the scripts in `%%writefile` cells."""
        self.shell_scripts: list[Module] = []
        """These are the `%%writefile` cells that write a `.sh` file. They hold no Python."""
        self.helper_cell: Source | None = None
        """This `%%writefile` cell writes the helper file, which counts as a library."""
        self.unparsed: list[Source] = []
        self.foreign: list[Source] = []
        """These cells stand under a magic that may do anything with them."""
        if document.is_notebook:
            self.sources = _cells(document, spare or {})
            self.main = self._sort_cells()
        else:
            self.main = _as_cells(document) if in_kernel else self.cache.main_module(document)
            self.sources = self.main.all_sources
            self.unparsed = [source for source in self.sources if source.parsed.tree is None]
        self.target = target_of(document, settings, lambda: any(map(needs_linux, self.own_modules)))
        self._at_path: dict[Path, Module | None] = {}
        for module in self.own_modules:
            if module.path:
                self._at_path[normal(module.path)] = module
        self._imported: dict[tuple[Module, str], Module | None] = {}
        self._search_paths: dict[Module, list[Path]] = {}
        self._installed: dict[Path, list[Path]] = {}

    def with_document(self, document: Document, files: Files) -> "Project":
        """Returns the same project once its document, and perhaps its neighbours, have changed."""
        in_kernel = self.main.in_kernel and document.path == self.document.path
        return self._derived(document, files, in_kernel=in_kernel)

    def in_kernel(self) -> "Project":
        """Returns a script's project as it is while a kernel runs the script's cells."""
        return self._derived(self.document, self.files, in_kernel=True)

    def _derived(self, document: Document, files: Files, *, in_kernel: bool) -> "Project":
        changed = Project(document, self.settings, files, None, self.cache, self.is_in_run, in_kernel=in_kernel)
        changed.target = self.target
        changed.history = self.history
        return changed

    def without_installed(self) -> "Project":
        """Returns the same project, in which its installed packages count as libraries."""
        near = copy.copy(self)
        near.sees_installed, near._imported = False, {}
        return near

    def without_neighbours(self) -> "Project":
        bare = copy.copy(self)
        bare.sees_neighbours, bare._imported = False, {}
        return bare

    @property
    def own_modules(self) -> list[Module]:
        """These are the modules whose text is in the document."""
        return [self.main, *self.written]

    @cached_property
    def unread_cells(self) -> list[Source]:
        """These cells may bind or change any of the notebook's variables, and their code is not known."""
        found = list(self.foreign)
        for source in self.unparsed:
            magic = source.parsed.cell_magic
            if magic is None or magic.target is None:
                found.append(source)
        return sorted(found, key=lambda source: source.cell)

    def _sort_cells(self) -> Module:
        """Sets the scripts and the cells that cannot be read apart, and returns the module of all the others."""
        cells: list[Source] = []
        scripts: list[tuple[Path, list[Source]]] = []
        own_magics: set[str] = set()
        for source in self.sources:
            magic = source.parsed.cell_magic
            if source.parsed.tree is None:
                self.unparsed.append(source)
            elif magic and magic.name in own_magics:
                self.foreign.append(source)
            elif magic is None or magic.target is None:
                cells.append(source)
                own_magics |= _magics_registered(source)
                if magic and magic.may_touch_variables:
                    self.foreign.append(source)
            elif magic.target == support.FILE:
                self.helper_cell = self.helper_cell or source
            elif magic.target.endswith(".sh"):
                self.shell_scripts.append(Module(self.document, [source], Path(magic.target)))
            elif magic.target.endswith(".py"):
                path = normal(self.document.path.parent / PurePosixPath(magic.target))
                earlier = [sources for other, sources in scripts if other == path]
                if earlier and magic.append:
                    earlier[-1].append(source)
                else:
                    scripts.append((path, [source]))
        self.written = [Module(self.document, sources, path) for path, sources in scripts]
        return Module(self.document, cells, None)

    def module_at(self, path: Path) -> Module | None:
        path = normal(path)
        if path not in self._at_path:
            self._at_path[path] = None
            document = self.files.script(path) if path.name in self.files.names(path.parent) else None
            if document:
                self._at_path[path] = self.cache.imported_module(document)
        return self._at_path[path]

    def imported(self, importer: Module, name: str) -> Module | None:
        """Returns the module that a dotted name stands for in an import statement, if it is the user's own."""
        if (importer, name) not in self._imported:
            self._imported[importer, name] = self._find(importer, name)
        return self._imported[importer, name]

    def loaded_by(self, alias: ast.AST) -> Module | None:
        """Returns the user's module that one name of an import statement runs, or takes something from."""
        statement, importer = parent(alias), module_of(alias)
        assert isinstance(alias, ast.alias)
        if not isinstance(statement, ast.ImportFrom):
            return self.imported(importer, alias.name)
        package = "." * statement.level + (statement.module or "")
        if alias.name != "*":
            separator = "." if statement.module else ""
            if submodule := self.imported(importer, package + separator + alias.name):
                return submodule
        return self.imported(importer, package)

    def imports_of(self, module: Module) -> list[Module]:
        """Returns the user's own modules that a module imports directly."""
        aliases = [binding.node for binding in module.index.imports]
        aliases += [star.names[0] for star in module.index.star_imports]
        return list(dict.fromkeys(filter(None, map(self.loaded_by, aliases))))

    def loaded_with(self, modules: Iterable[Module]) -> list[Module]:
        """Returns these modules, and the user's own that they import at any remove."""
        found = list(dict.fromkeys(modules))
        for module in found:
            found += [other for other in self.imports_of(module) if other not in found]
        return found

    def on_the_way(self, module: Module) -> list[Module]:
        """Returns the user's other modules by which a module's code may come to a launch. None of them is parsed."""
        in_document = [module]
        stored: list[Path] = []
        for importer in in_document:
            for found in filter(None, (self.imported(importer, name) for name in imported_names(importer.text))):
                if found in self.written and found not in in_document:
                    in_document.append(found)
                elif found.path and found not in in_document:
                    stored.append(normal(found.path))
        text = "\n".join(each.text for each in in_document)
        ways = self.cache.reach(self.launchers).on_the_way(text, stored, self.files) if stored else Ways([], [])
        self.too_far.update(dict.fromkeys(ways.too_far))
        modules = (*in_document, *map(self.module_at, ways.followed))
        return [each for each in modules if each and each is not module]

    def is_checked_by_itself(self, module: Module) -> bool:
        """Tells whether the run that checks this document checks that file too."""
        return module.path is not None and self.is_in_run(module.path)

    def _find(self, importer: Module, dotted: str) -> Module | None:
        folder, names = (importer.path or self.document.path).parent, self.files.names
        for path in module_files(dotted, folder, self._search_path(importer, folder), None if self.written else names):
            found = self.module_at(path)
            if found and found is not importer and (self.sees_neighbours or found in self.written):
                return found
        return None

    def _search_path(self, importer: Module, folder: Path) -> Iterator[Path]:
        """Most imports name the standard library, and never come to ask for this."""
        if importer not in self._search_paths:
            self._search_paths[importer] = search_path(importer, folder, self.document.path.parent, self.files.names)
        yield from self._search_paths[importer]
        if self.sees_installed:
            if folder not in self._installed:
                self._installed[folder] = installed_folders(folder, self.files.names)
            yield from self._installed[folder]


def _as_cells(script: Document) -> Module:
    """The text is parsed again, since a node belongs to one module."""
    return Module(script, script_module(script).all_sources, None)


def _cells(notebook: Document, spare: Trees) -> list[Source]:
    found = []
    for number, cell in enumerate(notebook.cells):
        if not cell.is_python:
            continue
        earlier = spare.pop(cell.source, None)
        if earlier and (earlier.path, earlier.cell) == (notebook.path, number):
            found.append(earlier)
            continue
        source = Source(notebook.path, number, cell.source, in_notebook=True)
        if earlier:
            source.parsed = earlier.parsed
            if source.parsed.tree:
                vars(source.parsed.tree).pop("index", None)  # Its positions name the old cell.
        found.append(source)
    return found


def _magics_registered(source: Source) -> set[str]:
    """Returns the names of the cell magics that a cell defines. They may replace IPython's own."""
    found: set[str] = set()
    if source.parsed.tree is None or "magic" not in source.text:
        return found
    for node in ast.walk(source.parsed.tree):
        calls: list[ast.expr] = []
        if isinstance(node, ast.FunctionDef):
            for decorator in node.decorator_list:
                named = decorator.func if isinstance(decorator, ast.Call) else decorator
                if last_word(named).endswith("cell_magic"):
                    found.add(node.name)
                    calls.append(decorator)
        elif isinstance(node, ast.Call) and last_word(node.func) == "register_magic_function":
            found.update(map(last_word, node.args[:1]))
            calls.append(node)
        for call in calls:
            found.update(str(part.value) for part in ast.walk(call) if isinstance(part, ast.Constant))
    return found
