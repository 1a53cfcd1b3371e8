"""Which top-level statements can have anything to do with some code or object. It only spares work.

Most statements of a notebook handle data, and finding out what each of their variables holds is costly. This search
goes by names. It may take in too many statements, and the call graph decides about those.
"""

import ast
from collections.abc import Iterable, Iterator

from spawnfix.project.entry import Entry
from spawnfix.semantics.changes import changes_through
from spawnfix.semantics.names import is_library_import
from spawnfix.syntax.facts import fact
from spawnfix.syntax.functions import class_of_method
from spawnfix.syntax.module import Module
from spawnfix.syntax.nodes import Code, Function, call_of, moment_of, outermost_code, walk
from spawnfix.syntax.scopes import Binding, owner_of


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
        self._methods: dict[str, list[Function]] = {}
        for code in self._index.inner:
            if isinstance(code, Function) and class_of_method(code):
                self._methods.setdefault(code.name, []).append(code)
        has_own_stars = any(entry.project.loaded_by(star.names[0]) for star in self._index.star_imports)
        if has_own_stars or self._index.calls["globals"]:
            self._add(self._index.statements)
            self._searched = len(self.statements)

    def include(self, nodes: Iterable[ast.AST]) -> None:
        """Adds the statements to which these nodes of the module can get, through any number of variables."""
        self._add(nodes)
        while self._searched < len(self.statements):
            statement = self.statements[self._searched]
            for name in [*self._bound_by.get(statement, ()), *self._keepers(statement)]:
                self._add_variable(name)
            for word in _attributes_given_values(statement):
                self._add_classes_with(word)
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
            if any(each.kind == "import" and not is_library_import(self._entry, each) for each in bindings):
                # What goes into one of the user's other modules can come out of any.
                yield from (each.name for each in self._index.imports if not is_library_import(self._entry, each))
            if call_of(read) or any(_is_code(binding) for binding in bindings):
                yield read.id
            elif any(change.values for change in changes_through(self._entry, read, across_modules=False)):
                yield read.id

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


def _is_code(binding: Binding) -> bool:
    return isinstance(binding.node, Code) or isinstance(binding.value, Code)


def _attributes_given_values(statement: ast.stmt) -> Iterator[str]:
    for node in walk(statement):
        if isinstance(node, ast.Attribute) and (isinstance(node.ctx, ast.Store) or call_of(node)):
            yield node.attr


@fact
def _related(entry: Entry, module: Module) -> _Related:
    return _Related(entry, module)


def related_to(entry: Entry, module: Module, nodes: Iterable[ast.AST]) -> list[ast.stmt]:
    """Returns at least the statements whose call graph within the module can run or hold one of its nodes.

    They are in the order found, so that an earlier answer is the beginning of each later one.
    """
    found = _related(entry, module)
    found.include(nodes)
    return found.statements
