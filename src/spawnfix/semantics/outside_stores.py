"""Which changes to an object's items may go to a file or a server, rather than stay in memory."""

import ast
import sys

from spawnfix.libraries import effects as table
from spawnfix.libraries.containers import MUTATORS
from spawnfix.project.entry import Entry
from spawnfix.semantics.classes import own_code
from spawnfix.semantics.names import qualified_name
from spawnfix.semantics.values import origins

_DEEPEST_PART = 3


def may_change_outside(entry: Entry, change: ast.AST) -> bool:
    """Tells whether a target or a call changes the items of an object that may stand for a file or a server."""
    match change:
        case ast.Subscript(value=owner, ctx=ast.Store() | ast.Del()):
            return _may_be_store(entry, owner, depth=0)
        case ast.Call(func=ast.Attribute(value=owner, attr=method)) if method in MUTATORS:
            return _may_be_store(entry, owner, depth=0)
    return False


def _may_be_store(entry: Entry, value: ast.expr, depth: int) -> bool:
    """Tells whether the value comes from a library that is not known to keep its items in memory."""
    if depth > _DEEPEST_PART:
        return False
    for origin in origins(entry, value):
        source = origin.func if isinstance(origin, ast.Call) else origin
        name = qualified_name(entry, source)
        if name and isinstance(origin, ast.Call) and not own_code(entry, source):
            package, dot, _ = name.partition(".")
            is_known = not dot or package in sys.stdlib_module_names or package in table.IN_MEMORY_LIBRARIES
            if not is_known or name.startswith(table.OUTSIDE_STORES):
                return True
        elif isinstance(source, ast.Attribute | ast.Subscript) and _may_be_store(entry, source.value, depth + 1):
            return True
    return False
