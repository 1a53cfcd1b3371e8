"""The program's code and objects that a value may be, though no variable leads from them to it."""

import ast
from collections.abc import Iterator

from spawnfix.libraries.effects import PICKLE_FORMATS
from spawnfix.project.entry import Entry
from spawnfix.semantics.classes import own_code
from spawnfix.semantics.invocations import invocations
from spawnfix.semantics.names import calls_to
from spawnfix.semantics.values import constant, origins
from spawnfix.syntax.conditions import UNKNOWN
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import Definition, walk


def found_by(entry: Entry, call: ast.Call, name: str) -> Iterator[ast.AST]:
    """Yields what a call of this dotted name may come up with: any definition, or what the program has saved."""
    if name == "globals":
        yield from definitions_beside(call)
    elif name in PICKLE_FORMATS and module_of(call) is entry.main:
        for saving in calls_to(entry, PICKLE_FORMATS[name]):
            if saving.args and _may_be_same_file(entry, saving, call):
                yield saving.args[0]


def definitions_beside(node: ast.AST) -> list[Definition]:
    """Returns the functions and classes that the node can find among its module's globals."""
    return [each for each in module_of(node).index.statements if isinstance(each, Definition)]


def classes_made_by_calls(entry: Entry) -> list[ast.Call]:
    """Returns the calls that make a class without a definition, as `type(name, bases, members)` does."""
    return [call for call in calls_to(entry, "type", "types.new_class") if len(call.args) > 1]


def errors_caught(entry: Entry, caught: ast.expr) -> Iterator[ast.AST]:
    """Yields where the program makes an object of its own classes among those that a handler names."""
    for name in walk(caught):
        for class_ in own_code(entry, name):
            yield from (call.site for call in invocations(entry, class_).found)


def _may_be_same_file(entry: Entry, saving: ast.Call, loading: ast.Call) -> bool:
    """Only two names that are written out tell files apart."""
    names = [_file_name(entry, given) for given in (*saving.args[1:2], *loading.args[:1])]
    return len(names) < 2 or UNKNOWN in names or names[0] == names[1]


def _file_name(entry: Entry, file: ast.expr) -> object:
    match origins(entry, file):
        case [ast.Call(func=ast.Name(id="open"), args=[path, *_])]:
            return constant(entry, path)
    return constant(entry, file)
