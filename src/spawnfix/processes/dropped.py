"""Whether an object has let go of what it held, by the time that it is sent."""

import ast

from spawnfix.processes.launches import Run
from spawnfix.semantics.classes import subclasses
from spawnfix.semantics.invocations import invocations
from spawnfix.semantics.order import Route
from spawnfix.semantics.routes import routes
from spawnfix.semantics.values import classes_behind
from spawnfix.syntax.functions import class_of_method
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import function_of, parent


def is_dropped_before(made: ast.AST, run: Run) -> bool:
    """Tells whether only one attribute has the value, and surely loses it before the run, as by `self.file = None`."""
    match parent(made):
        case ast.Assign(targets=[ast.Attribute() as target]):
            pass
        case _:
            return False
    entry, method = run.entry, function_of(made)
    class_ = class_of_method(method) if method else None
    if class_ is None or run.within or not _has_one_instance(run, class_):
        return False
    uses = module_of(made).index.attributes[target.attr]
    if any(isinstance(use.ctx, ast.Load) and not _only_looks(use) for use in uses):
        return False
    stores, sends = routes(entry, target), routes(entry, run.send.call)
    for use in uses:
        if not _drops(use) or classes_behind(entry, use.value) != [class_]:
            continue
        for drop in routes(entry, use):
            is_last = all(store.position < drop.position and not store.is_repeated for store in stores)
            if is_last and sends and all(_surely_precedes(drop, send) for send in sends):
                return True
    return False


def _has_one_instance(run: Run, class_: ast.ClassDef) -> bool:
    calls = invocations(run.entry, class_)
    if not calls.is_complete or len(calls.found) != 1 or subclasses(run.entry, class_):
        return False
    ways = routes(run.entry, calls.found[0].site)
    return len(ways) == 1 and not ways[0].is_repeated


def _only_looks(read: ast.Attribute) -> bool:
    """Tells whether the read gives the value to nothing that could keep it."""
    match parent(read):
        case ast.Attribute() as method:
            return isinstance(parent(method), ast.Call)
        case ast.Compare() | ast.If() | ast.For() | ast.comprehension():
            return True
    return False


def _drops(use: ast.Attribute) -> bool:
    match parent(use):
        case ast.Delete() | ast.Assign(value=ast.Constant()):
            return True
    return False


def _surely_precedes(route: Route, other: Route) -> bool:
    is_sure = route.is_evident and not route.is_repeated and set(route.conditions) <= set(other.conditions)
    return is_sure and route.position < other.position
