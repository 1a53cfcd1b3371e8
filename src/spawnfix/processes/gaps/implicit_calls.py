"""Where a script runs one of its own methods without a call: by `with`, by an operator or through a property."""

import ast
from collections.abc import Iterator

from spawnfix.libraries.callbacks import OPERATOR_METHODS
from spawnfix.libraries.containers import is_changer
from spawnfix.processes.gaps.script_globals import Children
from spawnfix.project.entry import Entry
from spawnfix.semantics.classes import methods
from spawnfix.semantics.values import classes_behind
from spawnfix.syntax.functions import class_of_method, has_decorator
from spawnfix.syntax.nodes import Function, called_name, walk


def implicit_changes(entry: Entry, children: Children) -> Iterator[ast.AST]:
    """Yields the places that so run a method which keeps something, in an object or a global of the children."""
    theirs = set(children.run.launch.child_classes)
    for method in entry.main.index.inner:
        if not isinstance(method, Function) or not (class_ := class_of_method(method)):
            continue
        is_felt = class_ in theirs or any(_is_theirs(children, node) for node in walk(method))
        if is_felt and _keeps_something(method):
            for use in _possible_uses(entry, method):
                if any(method in methods(entry, each, method.name) for each in classes_behind(entry, use)):
                    yield use


def _is_theirs(children: Children, node: ast.AST) -> bool:
    return isinstance(node, ast.Name) and node.id in children.reads


def _keeps_something(method: Function) -> bool:
    for node in walk(method):
        match node:
            case ast.Global() | ast.Attribute(ctx=ast.Store()) | ast.Subscript(ctx=ast.Store()):
                return True
            case ast.Call() if is_changer(called_name(node)):
                return True
    return has_decorator(method, "cached_property")


def _possible_uses(entry: Entry, method: Function) -> Iterator[ast.expr]:
    """Yields the objects on which a method of this name would be run."""
    if has_decorator(method, "property", "cached_property", "setter"):
        is_setter = has_decorator(method, "setter")
        uses = entry.main.index.attributes[method.name]
        yield from (use.value for use in uses if isinstance(use.ctx, ast.Store) is is_setter)
    elif method.name == "__enter__":
        yield from (node.context_expr for node in entry.main.nodes if isinstance(node, ast.withitem))
    elif operator := OPERATOR_METHODS.get(method.name):
        yield from (
            each.left for each in entry.main.nodes if isinstance(each, ast.BinOp) and isinstance(each.op, operator)
        )
