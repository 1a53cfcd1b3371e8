"""Code that a test runs in order to see it fail."""

import ast

from spawnfix.libraries.callbacks import ERROR_CATCHERS
from spawnfix.project.entry import Entry
from spawnfix.semantics.calls import graph_from
from spawnfix.semantics.routes import routes, routes_in
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import Function, ancestors, called_name


def expects_error(entry: Entry, node: ast.AST) -> bool:
    """Tells whether every route to the node leads through `pytest.raises`, `assertRaises` or the like."""
    index = module_of(node).index
    if not any(word in index.calls for word in ERROR_CATCHERS):
        return False
    if _is_caught(node):
        return True
    found = list(routes(entry, node))
    for code in index.inner:
        # A test runner calls the functions that nothing names.
        if isinstance(code, Function) and code.name not in index.reads and code.name not in index.attributes:
            found += routes_in(entry, graph_from(entry, code, False), node)
    return bool(found) and all(any(map(_is_caught, route.steps)) for route in found)


def _is_caught(node: ast.AST) -> bool:
    for outer in (node, *ancestors(node)):
        calls: list[ast.AST] = [outer]
        if isinstance(outer, ast.With):
            calls = [item.context_expr for item in outer.items]
        if any(isinstance(call, ast.Call) and called_name(call) in ERROR_CATCHERS for call in calls):
            return True
    return False
