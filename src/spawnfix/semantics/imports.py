"""What a name stands for through imports: a library's dotted name, or a binding in one of the user's other modules."""

import ast
from collections.abc import Callable

from spawnfix.libraries.exports import CONVENTIONS, is_export, is_listed_export
from spawnfix.project.entry import Entry, Form
from spawnfix.syntax.facts import fact
from spawnfix.syntax.flow import Moment, live, resolve
from spawnfix.syntax.functions import has_decorator
from spawnfix.syntax.module import Module, module_of
from spawnfix.syntax.nodes import parent
from spawnfix.syntax.scopes import BUILTINS, Binding, imported_name

_MOST_HOPS = 12
"""Aliases and re-exports are followed this far. Only a circle is longer."""


_Narrowing = Callable[[Entry, list[Binding], ast.AST], list[Binding]]


def dotted_name(entry: Entry, node: ast.AST, at: Moment = None, narrow: _Narrowing | None = None, hops: int = 0) -> str:
    """This is the search behind `qualified_name`, which narrows each name's bindings to those of the target.

    The tests of the target are themselves read without that.
    """
    if isinstance(node, ast.Attribute):
        base = dotted_name(entry, node.value, at, narrow, hops)
        return f"{base}.{node.attr}" if base else ""
    if not isinstance(node, ast.Name) or hops >= _MOST_HOPS:
        return ""
    bindings = resolve(node, at)
    if narrow and len(bindings) > 1:
        bindings = narrow(entry, bindings, node)
    if not bindings:
        return _unbound(entry, module_of(node), node.id)
    for binding in bindings:
        if binding.kind == "import":
            return name_of_import(entry, binding)
    if bindings[0].kind == "assign" and bindings[0].value:
        return dotted_name(entry, bindings[0].value, at, narrow, hops + 1)
    if bindings[0].kind == "parameter" and entry.form is Form.MARIMO:
        return _from_other_cell(entry, bindings[0])
    return ""


def _from_other_cell(entry: Entry, parameter: Binding) -> str:
    """marimo gives a cell what another has imported as the parameter of that name."""
    if parameter.scope.node and has_decorator(parameter.scope.node, "cell"):
        for binding in module_of(parameter.node).index.imports:
            if binding.name == parameter.name:
                return name_of_import(entry, binding)
    return ""


@fact
def name_of_import(entry: Entry, binding: Binding) -> str:
    for behind in imported_bindings(entry, binding):
        if behind.kind == "import":
            return imported_name(behind)
    return imported_name(binding)


@fact
def _unbound(entry: Entry, module: Module, name: str) -> str:
    for behind in star_bindings(entry, module, name):
        return imported_name(behind) if behind.kind == "import" else ""
    if name in BUILTINS:
        return name
    for star in reversed(module.index.star_imports):
        if is_listed_export(star.module or "", name):
            return f"{star.module}.{name}"
    meaning = CONVENTIONS.get(name)
    if meaning:
        for library in starred_libraries(entry, module):
            if "xla" in library or "xla" not in meaning:
                return meaning
    return ""


@fact
def starred_libraries(entry: Entry, module: Module) -> list[str]:
    """Returns the libraries to which a module's star imports lead, also through the user's other modules."""
    found = []
    modules = [module]
    for current in modules:
        for star in current.index.star_imports:
            source = _source_of(entry, star)
            if source is None:
                found.append("." * star.level + (star.module or ""))
            elif source not in modules:
                modules.append(source)
    return found


def _source_of(entry: Entry, statement: ast.ImportFrom) -> Module | None:
    return entry.imported(module_of(statement), "." * statement.level + (statement.module or ""))


def imported_bindings(entry: Entry, binding: Binding, hops: int = 0) -> list[Binding]:
    """Returns what `from neighbour import name` stands for in that module. For a library there is nothing."""
    alias, statement = binding.node, parent(binding.node)
    if not isinstance(statement, ast.ImportFrom) or not isinstance(alias, ast.alias):
        return []
    module = _source_of(entry, statement)
    return exported(entry, module, alias.name, hops) if module else []


@fact
def exported(entry: Entry, module: Module, name: str, hops: int = 0) -> list[Binding]:
    """Returns the bindings behind a module's attribute, through re-exports."""
    if hops >= _MOST_HOPS:
        return []
    found = live(module.index.globals, name, None) or star_bindings(entry, module, name, hops + 1)
    return _through_imports(entry, found, hops + 1)


def _through_imports(entry: Entry, bindings: list[Binding], hops: int = 0) -> list[Binding]:
    found = []
    for binding in bindings:
        if binding.kind == "import":
            found += imported_bindings(entry, binding, hops) or [binding]
        else:
            found.append(binding)
    return found


def star_bindings(entry: Entry, module: Module, name: str, hops: int = 0) -> list[Binding]:
    """Returns what a name stands for in the user's own module from which a star import takes it."""
    if name in BUILTINS or name.startswith("_"):
        return []
    for star in reversed(module.index.star_imports):
        source = _source_of(entry, star)
        if source and (found := exported(entry, source, name, hops)):
            return found
    return []


def star_exports(entry: Entry, star: ast.ImportFrom, name: str) -> bool:
    """Tells whether `from module import *` is known to bind the name."""
    if source := _source_of(entry, star):
        return not name.startswith("_") and bool(exported(entry, source, name))
    return is_export(star.module or "", name)


def resolve_across_imports(entry: Entry, node: ast.AST, at: Moment = None) -> list[Binding]:
    """Works like `resolve`, but goes through imports of the user's own modules, and also takes `neighbour.name`."""
    if isinstance(node, ast.Name):
        return _through_imports(entry, resolve(node, at) or star_bindings(entry, module_of(node), node.id))
    if isinstance(node, ast.Attribute) and (module := module_named(entry, node.value, at)):
        return exported(entry, module, node.attr)
    return []


def module_named(entry: Entry, node: ast.AST, at: Moment = None) -> Module | None:
    """Returns the user's own module that an expression stands for."""
    name = dotted_name(entry, node, at)
    return entry.imported(module_of(node), name) if name else None


def is_library_import(entry: Entry, binding: Binding) -> bool:
    """Tells whether the binding imports something that is not the user's own."""
    return binding.kind == "import" and entry.project.loaded_by(binding.node) is None
