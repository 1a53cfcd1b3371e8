"""The ways in which a process comes to a node."""

import ast
from collections.abc import Iterator

from spawnfix.project.entry import Entry
from spawnfix.semantics.calls import CallGraph, body_of, graphs_running
from spawnfix.semantics.edges import Body
from spawnfix.semantics.order import Route
from spawnfix.semantics.target_tests import outcome_on_target
from spawnfix.semantics.values import constant, never_runs
from spawnfix.syntax.facts import fact
from spawnfix.syntax.guards import is_main_guard
from spawnfix.syntax.module import Module, module_of
from spawnfix.syntax.nodes import ancestors, end, function_of, parent, start

_MOST_ROUTES = 8
"""Of more routes from one statement into one function, this many of the first and of the last are kept."""


@fact
def routes(entry: Entry, node: ast.AST) -> list[Route]:
    """Returns the ways in which the entry's own process comes to a node, in order. A child's are not among them."""
    found = _routes_from(entry, entry.main, node)
    module = module_of(node)
    if module is not entry.main:
        for route in _routes_from(entry, module, node):
            for importing in import_routes(entry, module):
                found.append(Route(importing.steps + route.steps, importing.is_evident and route.is_evident))
    return sorted(found, key=lambda route: route.position)


def evident_routes(entry: Entry, node: ast.AST) -> list[Route]:
    """Returns the routes on which every call is written out. They are fit for telling the user that it does happen."""
    return [route for route in routes(entry, node) if route.is_evident]


def _routes_from(entry: Entry, module: Module, node: ast.AST) -> list[Route]:
    found = []
    for graph in graphs_running(entry, node, module).values():
        found += routes_in(entry, graph, node)
    return found


@fact
def import_routes(entry: Entry, module: Module) -> list[Route]:
    """Returns the routes of the import that can be the first to load a module, at any remove."""
    found = []
    word = _import_word(module)
    for importer in entry.surroundings[: _place_of(entry, module)]:
        if importer.mentions(word) and entry.visit(importer):
            for alias in _imports_of(entry, importer, module):
                found += routes(entry, alias) if importer is entry.main or function_of(alias) is None else []
    found.sort(key=lambda route: route.position)
    for number, route in enumerate(found):
        if not route.tests:
            return found[: number + 1]
    return found


def _place_of(entry: Entry, module: Module) -> int:
    """Returns how many modules are nearer to the entry. Only their imports count, which keeps circles out."""
    return entry.surroundings.index(module) if module in entry.surroundings else 1


def _import_word(module: Module) -> str:
    if module.path is None:
        return ""
    return module.path.parent.name if module.path.stem == "__init__" else module.path.stem


def _imports_of(entry: Entry, importer: Module, module: Module) -> list[ast.AST]:
    index = importer.index
    aliases = [*(binding.node for binding in index.imports), *(star.names[0] for star in index.star_imports)]
    return sorted((alias for alias in aliases if entry.project.loaded_by(alias) is module), key=start)


def routes_in(entry: Entry, graph: CallGraph, node: ast.AST) -> list[Route]:
    """Returns the routes from the roots of a graph to a node."""
    if not graph.runs(node):
        return []
    return [Route((*way.steps, node), way.is_evident) for way in _ways_into(entry, graph, body_of(node))[0]]


def has_all_routes(entry: Entry, node: ast.AST) -> bool:
    """Tells whether `routes` lists every route of the node, and not only the first and the last ones."""
    return all(_ways_into(entry, graph, body_of(node))[1] for graph in graphs_running(entry, node).values())


@fact
def _ways_into(entry: Entry, graph: CallGraph, goal: Body) -> tuple[list[Route], bool]:
    leading = [goal]
    known = {goal}
    for body in leading:
        new = graph.callers.get(body, set()) - known
        known |= new
        leading += new
    found: list[Route] = []
    for only_evident, backwards in ((False, False), (False, True), (True, False), (True, True)):
        ways = list(_walk(entry, graph, known, goal, only_evident, backwards))
        is_complete = None not in ways
        found += filter(None, ways)
        if is_complete and not only_evident:
            break
    evident = {way.steps for way in found if way.is_evident}
    unique = [way for way in dict.fromkeys(found) if way.is_evident or way.steps not in evident]
    return sorted(unique, key=lambda way: way.position), is_complete and not only_evident


def _walk(
    entry: Entry, graph: CallGraph, leading: set[Body], goal: Body, only_evident: bool, backwards: bool
) -> Iterator[Route | None]:
    """Yields the ways to the goal depth first, and None for each that is cut off. No way enters a function twice."""
    entered: dict[Body, int] = {}
    pending: list[tuple[tuple[Body, ...], Route]] = []
    for root, is_evident in graph.roots.items():
        if root in leading and (is_evident or not only_evident):
            pending.append(((root,), Route((), is_evident)))
    while pending:
        bodies, way = pending.pop()
        entry.spend()
        body = bodies[-1]
        entered[body] = entered.get(body, 0) + 1
        if entered[body] > _MOST_ROUTES:
            yield None
        elif body == goal:
            yield way
        else:
            edges = [edge for edge in dict.fromkeys(graph.edges[body]) if edge.callee in leading]
            for edge in sorted(edges, key=lambda edge: start(edge.site), reverse=not backwards):
                if edge.callee not in bodies and (edge.is_evident or not only_evident):
                    longer = Route((*way.steps, edge.site), way.is_evident and edge.is_evident)
                    pending.append(((*bodies, edge.callee), longer))


def statements_running(entry: Entry, node: ast.AST) -> list[ast.stmt]:
    """Returns the entry's top-level statements that can run a node in their own process, imports aside."""
    return list(graphs_running(entry, node))


def is_switched_off(entry: Entry, route: Route) -> bool:
    """Tells whether a flag that is always True, or always False, keeps the route from being taken."""
    return any(constant(entry, condition.test) is (not condition.holds) for condition in route.conditions)


def is_unconditional(entry: Entry, route: Route) -> bool:
    """Tells whether every process that sets out on the route comes to its end, rather than some ranks only.

    A main guard, a test that the target passes and a check that raises are not in the way.
    """
    for condition in route.conditions:
        if condition.is_exit or (condition.holds and is_main_guard(parent(condition.test))):
            continue
        if outcome_on_target(entry, condition.test) is not condition.holds:
            return False
    return not route.is_repeated and not any(_can_be_skipped(entry, step) for step in route.steps)


def _can_be_skipped(entry: Entry, node: ast.AST) -> bool:
    """Tells whether the node is in an `except` or a `case`, or below a `return` of its function."""
    function = function_of(node)
    for outer in ancestors(node):
        if outer is function:
            break
        if isinstance(outer, ast.ExceptHandler | ast.match_case):
            return True
    returns = module_of(node).index.returns[function]
    return any(end(each) <= start(node) and not never_runs(entry, each) for each in returns)
