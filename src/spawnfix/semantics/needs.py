"""What must exist for some values to be usable: the code behind them, and the variables that this code reads.

The call graph tells what runs. This is more, because a class can only be moved or imported with all its methods.
"""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from spawnfix.project.entry import Entry
from spawnfix.semantics.changes import changes_to
from spawnfix.semantics.classes import methods, subclasses
from spawnfix.semantics.contents import Contents, contents, contents_of_variable
from spawnfix.semantics.imports import imported_bindings, is_library_import, resolve_across_imports, star_bindings
from spawnfix.semantics.moved_code import look_up, worker_modules
from spawnfix.semantics.names import qualified_name
from spawnfix.syntax.facts import fact
from spawnfix.syntax.flow import Moment, is_written_before, resolve
from spawnfix.syntax.module import Module, module_of
from spawnfix.syntax.nodes import Code, function_of, inside, is_annotation, parent, root_name, walk
from spawnfix.syntax.scopes import Binding, owner_of

_MOST_MODULES = 12
"""Code in further modules of the user's is there to be imported, and its own needs are not looked into."""


@dataclass(frozen=True, slots=True)
class Read:
    """A name that some code takes from outside itself."""

    code: Code
    name: ast.Name
    bindings: tuple[Binding, ...]


@dataclass
class Needs:
    code: dict[Code, None] = field(default_factory=dict)
    """This is in the order found. A class counts with all its methods."""
    reads: list[Read] = field(default_factory=list)
    variables: dict[Binding, Contents] = field(default_factory=dict)
    """The code reads these variables, which hold this."""

    def covers(self, node: ast.AST) -> bool:
        while not isinstance(node, ast.Module):
            if node in self.code:
                return True
            node = parent(node)
        return False

    def nodes(self) -> Iterator[ast.AST]:
        for code in self.code:
            if not self.covers(parent(code)):
                yield from walk(code)


def needs(entry: Entry, at: Moment, code: Iterable[Code] = (), names: Iterable[ast.Name] = ()) -> Needs:
    """Returns what this code and these reads need, with globals looked up as they are at the moment."""
    search = _Search(entry, at)
    search.pending += reversed(list(code))
    for name in names:
        search.follow(name, resolve(name, at))
    return search.finish()


class _Search:
    def __init__(self, entry: Entry, at: Moment) -> None:
        self.pending: list[Code] = []
        self._entry = entry
        self._at = at
        self._found = Needs()
        self._modules = set(entry.project.own_modules)

    def finish(self) -> Needs:
        while self.pending:
            code = self.pending.pop()
            if code not in self._found.code:
                self._found.code[code] = None
                if module_of(code) in self._modules or len(self._modules) <= _MOST_MODULES:
                    self._modules.add(module_of(code))
                    self._enter(code)
                elif worker_modules(self._entry):
                    self._entry.cut_off.append(code)
        return self._found

    def _enter(self, code: Code) -> None:
        entry = self._entry
        if isinstance(outer := parent(code), ast.ClassDef):
            self.pending.append(outer)
        if isinstance(code, ast.ClassDef) and _knows_its_subclasses(entry, code):
            self.pending += [heir for heir in subclasses(entry, code) if is_written_before(heir, self._at)]
        for mentions in outside_reads(entry, code):
            entry.spend()
            name = mentions[0]
            bindings = look_up(entry, name, self._at)
            if not bindings and all(map(is_annotation, mentions)):
                continue  # Under `from __future__ import annotations`, such a name need not exist.
            if not bindings or not inside(bindings[0].node, code) or bindings[0].is_global:
                self._found.reads.append(Read(code, name, tuple(bindings)))
            self.follow(name, bindings)

    def follow(self, name: ast.Name, bindings: list[Binding]) -> None:
        entry, at = self._entry, self._at
        for binding in bindings:
            if binding.kind == "import" and name.id in _assigned_into(module_of(name)):
                self._take(contents(entry, _patches(entry, binding, at)))
        for binding in _through_imports(entry, name, bindings, at):
            if isinstance(binding.node, Code):
                self.pending.append(binding.node)
                if binding.name in _assigned_into(module_of(binding.node)):
                    self._take(contents_of_variable(entry, binding, at))
            elif binding.kind != "import" and binding not in self._found.variables:
                self._found.variables[binding] = contents_of_variable(entry, binding, at)
                self._take(self._found.variables[binding])

    def _take(self, held: Contents) -> None:
        self.pending += reversed(held.code)


@fact
def outside_reads(entry: Entry, code: Code) -> list[list[ast.Name]]:
    """Returns the reads in some code of names that are not its own, or that it imports, grouped by their meaning."""
    found: dict[object, list[ast.Name]] = {}
    module = module_of(code)
    for name in module.index.reads_in[code]:
        owner = owner_of(name)
        if owner.node is not None and inside(owner.node, code):
            bindings = resolve(name)
            if bindings and not any(binding.kind == "import" or binding.is_global for binding in bindings):
                continue
        holder = parent(name)
        is_from_neighbour = isinstance(holder, ast.Attribute) and name.id in _neighbour_names(entry, module)
        attribute = holder.attr if isinstance(holder, ast.Attribute) and is_from_neighbour else None
        found.setdefault((name.id, attribute, function_of(name) is function_of(code)), []).append(name)
    return list(found.values())


@fact
def _knows_its_subclasses(entry: Entry, class_: ast.ClassDef) -> bool:
    """Tells whether code can get from the class to classes that derive from it, as a registry does."""
    for keyword in class_.keywords:
        if keyword.arg == "metaclass" and not qualified_name(entry, keyword.value):
            return True
    return bool(methods(entry, class_, "__init_subclass__")) or "__subclasses__" in module_of(class_).index.attributes


@fact
def _assigned_into(module: Module) -> set[str]:
    """Returns the names for which it is worth asking what changes them."""
    return {root.id for root in map(root_name, module.index.stores) if root}


def _patches(entry: Entry, imported: Binding, at: Moment) -> list[ast.AST]:
    """Returns what the top level has assigned into an imported module."""
    found = []
    for change in changes_to(entry, imported, False):
        if isinstance(change.node, ast.Attribute) and not function_of(change.node):
            found += [value.node for value in change.values if is_written_before(value.node, at)]
    return found


@fact
def _neighbour_names(entry: Entry, module: Module) -> set[str]:
    """Returns the variables that are imported from the user's own modules."""
    return {binding.name for binding in module.index.imports if not is_library_import(entry, binding)}


def _through_imports(entry: Entry, name: ast.Name, bindings: list[Binding], at: Moment) -> list[Binding]:
    if not bindings:
        return star_bindings(entry, module_of(name), name.id)
    found = []
    for binding in bindings:
        if binding.kind != "import":
            found.append(binding)
        elif name.id in _neighbour_names(entry, module_of(name)):
            found += imported_bindings(entry, binding)
            node = parent(name)
            while isinstance(node, ast.Attribute):
                found += resolve_across_imports(entry, node, at)
                node = parent(node)
    return found
