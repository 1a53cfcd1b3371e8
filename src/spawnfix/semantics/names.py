"""Which library function a name stands for on the entry's target, and where that function is called."""

import ast
from collections.abc import Collection

from spawnfix.project.entry import Entry
from spawnfix.semantics.imports import dotted_name, name_of_import
from spawnfix.semantics.target_tests import in_effect
from spawnfix.syntax.facts import fact
from spawnfix.syntax.flow import Moment, resolve
from spawnfix.syntax.module import Module
from spawnfix.syntax.nodes import parent, start
from spawnfix.syntax.scopes import imported_name


def qualified_name(entry: Entry, node: ast.AST, at: Moment = None) -> str:
    """Returns the dotted name that an expression has in its library, through imports and aliases, or else "".

    A builtin is its bare name. For a call, give `call.func`.
    """
    return dotted_name(entry, node, at, in_effect)


def possible_names(entry: Entry, node: ast.AST) -> list[str]:
    """Returns `qualified_name`, and then the names of any other imports that a test at run time may have chosen."""
    found = [qualified_name(entry, node)]
    if isinstance(node, ast.Name):
        bindings = in_effect(entry, resolve(node), node)
        found += [name_of_import(entry, binding) for binding in bindings if binding.kind == "import"]
    return found


def is_partial(entry: Entry, call: ast.Call) -> bool:
    """Tells whether this is a call of `functools.partial`, however that was imported."""
    return qualified_name(entry, call.func) == "functools.partial"


def calls_to(entry: Entry, *names: str, module: Module | None = None) -> list[ast.Call]:
    """Returns the calls of library functions in reading order, in the entry's own module unless one is given.

    The functions are given by dotted name, and are found however they were imported.
    """
    module = module or entry.main
    words = {name.rpartition(".")[2] for name in names}
    if not module.mentions(*words):
        return []
    found = []
    for word in words | aliases(module, words):
        for call in module.index.calls[word]:
            if qualified_name(entry, call.func) in names:
                found.append(call)
    return sorted(found, key=start)


def aliases(module: Module, words: Collection[str]) -> set[str]:
    """Returns a module's other names for things with these names: `as` in an import, or `alias = library.word`."""
    index = module.index
    found: set[str] = set()
    for word in words:
        found.update(_imports_by_word(module).get(word, ()))
        for use in (*index.attributes[word], *index.reads[word]):
            match parent(use):
                case ast.Assign(targets=[ast.Name(id=alias)]):
                    found.add(alias)
    return found


@fact
def _imports_by_word(module: Module) -> dict[str, list[str]]:
    """Returns the names that a module's imports bind, by the last word of what they import."""
    found: dict[str, list[str]] = {}
    for binding in module.index.imports:
        found.setdefault(imported_name(binding).rpartition(".")[2], []).append(binding.name)
    return found
