"""Where a program rewrites its own command line. A child starts with the new one, and would rewrite it again."""

import ast

from spawnfix.libraries.containers import MUTATORS
from spawnfix.project.entry import Entry
from spawnfix.semantics.names import qualified_name
from spawnfix.syntax.facts import fact
from spawnfix.syntax.nodes import (
    statement_of,
    walk,
)


def shifts_command_line(entry: Entry, node: ast.AST) -> bool:
    """Tells whether the node makes a new `sys.argv` out of the old one. A child starts with the new one."""
    match node:
        case ast.Call(func=ast.Attribute(value=changed, attr=method)) if method in MUTATORS:
            pass
        case ast.AugAssign(target=changed) | ast.Delete(targets=[ast.Subscript() as changed]):
            pass
        case ast.Assign(targets=[ast.Attribute() | ast.Subscript() as changed], value=value):
            return _is_command_line(entry, changed) and any(_is_command_line(entry, each) for each in walk(value))
        case _:
            return False
    return _is_command_line(entry, changed)


def _is_command_line(entry: Entry, node: ast.AST) -> bool:
    if isinstance(node, ast.Subscript):
        node = node.value
    return isinstance(node, ast.Name | ast.Attribute) and qualified_name(entry, node) == "sys.argv"


@fact
def command_line_shifts(entry: Entry) -> list[ast.AST]:
    """Returns the places in the entry's module that make a new `sys.argv` out of the old one."""
    found: dict[ast.AST, None] = {}
    index = entry.main.index
    for mention in (*index.attributes["argv"], *index.reads["argv"]):
        for node in walk(statement_of(mention)):
            if shifts_command_line(entry, node):
                found[node] = None
    return list(found)
