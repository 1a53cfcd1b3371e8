"""Which launchers an expression names, and which of the user's classes derive from one."""

import ast

from spawnfix.libraries.launcher_table import ON_CONTEXT
from spawnfix.libraries.launchers import Launcher
from spawnfix.project.entry import Entry
from spawnfix.semantics.classes import library_bases
from spawnfix.semantics.moved_code import worker_modules
from spawnfix.semantics.names import aliases, qualified_name
from spawnfix.semantics.references import imported_modules
from spawnfix.semantics.values import origins
from spawnfix.syntax.facts import fact
from spawnfix.syntax.module import Module
from spawnfix.syntax.nodes import last_word


def rows_named(entry: Entry, node: ast.AST) -> list[Launcher]:
    """Returns the rows for a library's function or class, also as an attribute of a context."""
    rows = entry.launchers.by_name.get(qualified_name(entry, node))
    if rows is None and (row := row_on_context(entry, node)):
        return [row]
    return rows or []


def contexts_behind(entry: Entry, node: ast.expr) -> dict[ast.Call, str]:
    """Returns the `get_context(...)` calls whose value this can be, each with the module that it is from."""
    found = {}
    for origin in origins(entry, node):
        if isinstance(origin, ast.Call):
            module, _, word = qualified_name(entry, origin.func).rpartition(".")
            if word == "get_context":
                found[origin] = module
    return found


def row_on_context(entry: Entry, node: ast.AST) -> Launcher | None:
    if not isinstance(node, ast.Attribute) or node.attr not in ON_CONTEXT:
        return None
    modules = [*contexts_behind(entry, node.value).values()]
    # The module itself serves as the default context.
    modules += [qualified_name(entry, origin) for origin in origins(entry, node.value)]
    for row in entry.launchers.rows:
        if row.label == node.attr and any(module in row.context_modules for module in modules):
            return row
    return None


def launching_base(entry: Entry, class_: ast.ClassDef) -> tuple[ast.expr, list[Launcher]] | None:
    """Returns the base of a class, at any remove, that is a launcher."""
    for base in library_bases(entry, class_):
        if rows := rows_named(entry, base):
            return base, rows
    return None


@fact
def subclass_names(entry: Entry, module: Module) -> set[str]:
    """Returns the names of the subclasses of launchers that a module defines, or takes from the user's other ones."""
    homes = [module]
    if module is entry.main:
        homes += worker_modules(entry).values()
        homes += [other for other in imported_modules(entry) if _may_derive_from_process(other)]
    if module is entry.main or module in entry.on_the_way:
        homes += entry.on_the_way
    return set(filter(module.mentions, _subclasses_in(entry, frozenset(homes))))


def _may_derive_from_process(module: Module) -> bool:
    return module.mentions("multiprocess") and module.mentions("Process", "Manager") and module.mentions("class")


@fact
def _subclasses_in(entry: Entry, homes: frozenset[Module]) -> set[str]:
    found: set[str] = set()
    words = frozenset(word for word in entry.launchers.last_words if word[0].isupper())
    while words:
        new = set()
        for home in homes:
            if home.mentions("class") and home.mentions(*words):
                new |= {each.name for each in _classes_with_base(home, words) if launching_base(entry, each)}
        words = frozenset(new - found)
        found |= new
    return found


@fact
def _classes_with_base(module: Module, words: frozenset[str]) -> list[ast.ClassDef]:
    """Goes by names alone, so that no module of another base is opened."""
    names = words | aliases(module, list(filter(module.mentions, words)))
    found = []
    for code in module.index.inner:
        bases = code.bases if isinstance(code, ast.ClassDef) else []
        if any(last_word(base.value if isinstance(base, ast.Subscript) else base) in names for base in bases):
            assert isinstance(code, ast.ClassDef)
            found.append(code)
    return found
