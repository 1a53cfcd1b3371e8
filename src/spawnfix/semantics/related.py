"""Which top-level statements can have anything to do with some code or object. It only spares work.

Most statements of a notebook handle data, and finding out what each of their variables holds is costly. This search
goes by names. It may take in too many statements, and the call graph decides about those.
"""

import ast
from collections.abc import Iterable, Iterator

from spawnfix.project.entry import Entry
from spawnfix.semantics.changes import changes_through
from spawnfix.semantics.imports import is_library_import
from spawnfix.syntax.facts import fact
from spawnfix.syntax.functions import Routine, class_of_method
from spawnfix.syntax.module import Module
from spawnfix.syntax.nodes import (
    Code,
    Function,
    Source,
    call_of,
    function_of,
    moment_of,
    outermost_code,
    source_of,
    walk,
)
from spawnfix.syntax.parts import reach_into
from spawnfix.syntax.scopes import Binding, owner_of, parameters


class _Related:
    """The statements that are related to any of the nodes asked about so far. They only ever grow."""

    def __init__(self, entry: Entry, module: Module) -> None:
        self.statements: list[ast.stmt] = []
        self._entry = entry
        self._index = module.index
        self._known: set[ast.stmt] = set()
        self._searched = 0
        self._variables: set[str] = set()
        self._attributes: set[str] = set()
        self._bound_by: dict[ast.stmt, list[str]] = {}
        globals_ = self._index.globals
        for name in globals_.bindings | globals_.outer_writes:
            for binding in globals_.all(name):
                if binding.kind != "import":
                    self._bound_by.setdefault(moment_of(binding.node), []).append(name)
        self._setters: set[Routine | None] = set()
        for setters in globals_.outer_writes.values():
            self._setters.update(function_of(setter.node) for setter in setters)
        self._neighbours = [binding for binding in self._index.imports if not is_library_import(entry, binding)]
        self._methods: dict[str, list[Function]] = {}
        for code in self._index.inner:
            if isinstance(code, Function) and class_of_method(code):
                self._methods.setdefault(code.name, []).append(code)
        has_own_stars = any(entry.project.loaded_by(star.names[0]) for star in self._index.star_imports)
        if has_own_stars or self._index.calls["globals"]:
            self._add(self._index.statements)
            self._searched = len(self.statements)
        else:
            # Such a function may be called through any variable, so all that it can fill is searched from the start.
            self._add(filter(self._stores_in_global, self._index.inner))

    def include(self, nodes: Iterable[ast.AST]) -> None:
        """Adds the statements to which these nodes of the module can get, through any number of variables."""
        self._add(nodes)
        while self._searched < len(self.statements):
            statement = self.statements[self._searched]
            for name in [*self._bound_by.get(statement, ()), *self._keepers(statement)]:
                self._add_variable(name)
            for word in _attributes_given_values(source_of(statement), statement):
                self._add_classes_with(word)
            self._add_neighbours(statement)
            self._searched += 1

    def _add(self, nodes: Iterable[ast.AST]) -> None:
        for statement in map(moment_of, nodes):
            if statement not in self._known:
                self._known.add(statement)
                self.statements.append(statement)

    def _keepers(self, statement: ast.stmt) -> Iterator[str]:
        """Yields the globals that a statement reads, and in which it may leave something."""
        for read in self._index.reads_in[statement]:
            if read.id in self._variables or owner_of(read).parent is not None:
                continue
            bindings = self._index.globals.all(read.id)
            if all(is_library_import(self._entry, binding) for binding in bindings):
                continue
            if _leads_to_callee(read) or any(map(_is_code, bindings)) or self._is_filled(read):
                yield read.id

    def _is_filled(self, read: ast.Name) -> bool:
        return any(change.values for change in changes_through(self._entry, read, across_modules=False))

    def _stores_in_global(self, code: ast.AST) -> bool:
        """Tells whether a function may keep one of its arguments in a global."""
        if not isinstance(code, Routine) or not parameters(code):
            return False
        if code in self._setters:
            return True
        for read in self._index.reads_in[code]:
            if owner_of(read).parent is None and not call_of(read):
                is_variable = any(binding.kind != "import" for binding in self._index.globals.all(read.id))
                if is_variable and self._is_filled(read):
                    return True
        return False

    def _add_neighbours(self, statement: ast.stmt) -> None:
        """What goes into one of the user's other modules can come out of any, wherever that is imported."""
        names = {binding.name for binding in self._neighbours}
        if names and any(read.id in names for read in self._index.reads_in[statement]):
            for binding in self._neighbours:
                self._add([binding.node, *self._index.reads[binding.name]])
            self._neighbours = []

    def _add_variable(self, name: str) -> None:
        if name not in self._variables:
            self._variables.add(name)
            self._add(read for read in self._index.reads[name] if owner_of(read).parent is None)
            self._add(binding.node for binding in self._index.globals.all(name))

    def _add_classes_with(self, word: str) -> None:
        if word not in self._attributes:
            self._attributes.add(word)
            self._add(use for use in self._index.attributes[word] if isinstance(outermost_code(use), ast.ClassDef))
            self._add(self._methods.get(word, ()))


def _leads_to_callee(read: ast.Name) -> bool:
    """Tells whether the variable is called, or an item of it is, as in `table["a"]()` and `table.get("a")()`."""
    node: ast.AST = read
    while True:
        node = reach_into(node)[0]
        call = call_of(node)
        if call is None:
            return False
        if not isinstance(node, ast.Attribute):
            return True
        node = call


def _is_code(binding: Binding) -> bool:
    return isinstance(binding.node, Code) or isinstance(binding.value, Code)


@fact
def _attributes_given_values(cell: Source, statement: ast.stmt) -> list[str]:
    attributes = [node for node in walk(statement) if isinstance(node, ast.Attribute)]
    return [node.attr for node in attributes if isinstance(node.ctx, ast.Store) or call_of(node)]


@fact
def _related(entry: Entry, module: Module) -> _Related:
    return _Related(entry, module)


def related_to(entry: Entry, module: Module, nodes: Iterable[ast.AST]) -> tuple[ast.stmt, ...]:
    """Returns at least the statements whose call graph within the module can run or hold one of its nodes.

    They are in the order found, so that an earlier answer is the beginning of each later one.
    """
    found = _related(entry, module)
    found.include(nodes)
    return tuple(found.statements)
