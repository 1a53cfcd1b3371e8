"""Which library a call goes into, and which of the program's code that library can get at."""

import ast
import sys

from spawnfix.libraries.unknown import NEVER_LAUNCHING
from spawnfix.project.entry import Entry
from spawnfix.semantics.classes import class_of_super, library_bases, lineage
from spawnfix.semantics.contents import contents
from spawnfix.semantics.names import qualified_name
from spawnfix.semantics.needs import needs
from spawnfix.semantics.values import classes_behind, code_behind, origins
from spawnfix.syntax.facts import fact
from spawnfix.syntax.flow import Moment, is_written_before, resolve
from spawnfix.syntax.functions import is_decorator
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import Definition, arguments, end, function_of, moment_of, start
from spawnfix.syntax.scopes import BUILTINS, binding_at

_MOST_HOPS = 6
"""An object that a library's object has made is that library's, to this remove."""


@fact
def all_calls(entry: Entry) -> list[ast.Call]:
    """Returns the calls in the entry's own module, each after those inside it."""
    return sorted((call for calls in entry.main.index.calls.values() for call in calls), key=end)


def moment_at(call: ast.Call) -> Moment:
    return None if function_of(call) else moment_of(call)


@fact
def packages_called(entry: Entry, call: ast.Call) -> frozenset[str]:
    """Returns the packages whose code the call may enter first. There is none if it is the user's, or not known."""
    if any(not isinstance(code, ast.ClassDef) for code in code_behind(entry, call.func)):
        return frozenset()
    return _packages_of(entry, call.func, _MOST_HOPS)


def _packages_of(entry: Entry, value: ast.AST, hops: int) -> frozenset[str]:
    if name := qualified_name(entry, value):
        package = name.partition(".")[0]
        if package in BUILTINS:
            return frozenset({"builtins"})
        return frozenset({package} if package and not entry.project.imported(module_of(value), package) else ())
    if isinstance(value, ast.Name) and not resolve(value):
        return frozenset((star.module or "").partition(".")[0] for star in module_of(value).index.star_imports)
    if not hops:
        return frozenset()
    sources: list[ast.AST] = [value.value] if isinstance(value, ast.Attribute | ast.Subscript) else []
    classes = [*classes_behind(entry, value), *filter(None, [class_of_super(value)])]
    for origin in origins(entry, value):
        if isinstance(origin, ast.ClassDef):
            classes.append(origin)
        elif isinstance(origin, ast.Call) and not classes:
            sources.append(origin.func)
        elif origin is not value and isinstance(origin, ast.Name | ast.Attribute):
            sources.append(origin)
    sources += [base for class_ in classes for base in library_bases(entry, class_)]
    return frozenset().union(*(_packages_of(entry, source, hops - 1) for source in sources))


def unknown_packages(entry: Entry, call: ast.Call) -> frozenset[str]:
    """Returns those of `packages_called` that may start processes unseen."""
    return packages_called(entry, call) - sys.stdlib_module_names - NEVER_LAUNCHING


def receiver_of(entry: Entry, call: ast.Call) -> ast.expr | None:
    """Returns the object that is called, or whose method is. A module is none."""
    value = call.func.value if isinstance(call.func, ast.Attribute) else call.func
    return None if qualified_name(entry, value) else value


def values_given(entry: Entry, call: ast.Call) -> list[ast.expr]:
    return [*filter(None, [receiver_of(entry, call)]), *arguments(call)]


@fact
def makers_of(entry: Entry, call: ast.Call) -> list[ast.Call]:
    """Returns the calls that have made the objects of the same library which this one is given."""
    found = [call]
    for current in found:
        for value in values_given(entry, current):
            for origin in origins(entry, value):
                is_new = isinstance(origin, ast.Call) and origin not in found and module_of(origin) is entry.main
                if is_new and isinstance(origin, ast.Call) and is_same_library(entry, origin, call):
                    found.append(origin)
    return found[1:]


def is_same_library(entry: Entry, one: ast.Call, other: ast.Call) -> bool:
    return not unknown_packages(entry, one).isdisjoint(unknown_packages(entry, other))


@fact
def shown_to_library(entry: Entry, call: ast.Call) -> frozenset[str]:
    """Returns the global functions and classes that the call's library has met before, and may have kept.

    They have one of its decorators or base classes, or an earlier call has given them to it.
    """
    packages, at = unknown_packages(entry, call), moment_at(call)
    found: list[ast.AST] = []
    for code in entry.main.index.inner:
        if isinstance(code, Definition) and any(
            packages & _packages_of(entry, each, 2) for each in _marks(entry, code)
        ):
            found.append(code)
    for other in all_calls(entry):
        is_earlier = at is None or function_of(other) or end(other) < start(call)
        if other is not call and is_earlier and arguments(other) and is_same_library(entry, other, call):
            found += contents(entry, arguments(other), moment_at(other)).code
    return global_names(entry, [code for code in found if is_written_before(code, at)])


def _marks(entry: Entry, definition: Definition) -> list[ast.expr]:
    if not isinstance(definition, ast.ClassDef):
        return definition.decorator_list
    found = list(library_bases(entry, definition))
    for class_ in lineage(entry, definition):
        found += [*class_.decorator_list, *(keyword.value for keyword in class_.keywords)]
    return found


def global_names(entry: Entry, nodes: list[ast.AST]) -> frozenset[str]:
    """Returns the names of those nodes that are the entry's own global functions and classes."""
    bindings = [binding_at(node) for node in nodes if isinstance(node, Definition) and module_of(node) is entry.main]
    return frozenset(binding.name for binding in bindings if binding and binding.is_global)


@fact
def names_given(entry: Entry, call: ast.Call) -> frozenset[str]:
    """Returns the globals to which the call's own arguments and receiver lead."""
    given, at = values_given(entry, call), moment_at(call)
    found = needs(entry, at, contents(entry, given, at).code)
    variables = [value.id for value in given if isinstance(value, ast.Name)]
    return global_names(entry, [*found.code]) | {*variables, *(read.name.id for read in found.reads)}


def names_within_reach(entry: Entry, call: ast.Call) -> frozenset[str]:
    return names_given(entry, call) | shown_to_library(entry, call)


def calls_reaching(entry: Entry, name: str) -> list[ast.Call]:
    """Returns the calls into unknown libraries that can get at a global. Those at the top level come first."""
    found = []
    for call in all_calls(entry):
        is_unknown = not is_decorator(call) and unknown_packages(entry, call)
        if is_unknown and name in names_within_reach(entry, call):
            found.append(call)
    return sorted(found, key=lambda call: function_of(call) is not None)
