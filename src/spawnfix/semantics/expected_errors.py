"""Code that a test runs in order to see it fail."""

import ast
from collections.abc import Iterator

from spawnfix.libraries.callbacks import CONSTRUCTORS, ERROR_CATCHERS, RESULT_FETCHERS
from spawnfix.project.entry import Entry
from spawnfix.semantics.calls import graph_from
from spawnfix.semantics.leading import leading_to
from spawnfix.semantics.order import Route
from spawnfix.semantics.routes import routes, routes_in
from spawnfix.semantics.values import origins
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import Function, ancestors, called_name, function_of


def expects_error(entry: Entry, node: ast.AST) -> bool:
    """Tells whether every route to the node leads through `pytest.raises`, `assertRaises` or the like."""
    index = module_of(node).index
    if not any(word in index.calls for word in ERROR_CATCHERS):
        return False
    if _is_caught(node):
        return True
    if _is_never_named(function_of(node)):
        return False
    is_reached = False
    for route in _routes_under_test(entry, node):
        if not any(map(_is_caught, route.steps)):
            return False
        is_reached = True
    return is_reached


def expects_error_of_task(entry: Entry, task: ast.Call) -> bool:
    """Tells whether a test fetches the result of a pool's task in order to see that fail."""
    index = module_of(task).index
    for word in RESULT_FETCHERS:
        for fetch in index.attributes[word]:
            if _is_caught(fetch) and task in origins(entry, fetch.value):
                return True
    return False


def _routes_under_test(entry: Entry, node: ast.AST) -> Iterator[Route]:
    """Yields the program's own routes, and those from the functions that only a test runner can call."""
    yield from routes(entry, node)
    function = function_of(node)
    callers = leading_to(entry, function).callers if function else ()
    for code in module_of(node).index.inner:
        if isinstance(code, Function) and _is_never_named(code) and code in callers:
            yield from routes_in(entry, graph_from(entry, code, False), node)


def _is_never_named(function: ast.AST | None) -> bool:
    if not isinstance(function, Function) or function.name in CONSTRUCTORS:
        return False
    index = module_of(function).index
    return function.name not in index.reads and function.name not in index.attributes


def _is_caught(node: ast.AST) -> bool:
    for outer in (node, *ancestors(node)):
        calls: list[ast.AST] = [outer]
        if isinstance(outer, ast.With):
            calls = [item.context_expr for item in outer.items]
        if any(isinstance(call, ast.Call) and called_name(call) in ERROR_CATCHERS for call in calls):
            return True
    return False
