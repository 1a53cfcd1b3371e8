"""Tests by which a program allows for being run in a notebook's kernel."""

import ast
from collections.abc import Collection

from spawnfix.documents.syntax import MagicCall
from spawnfix.libraries.kernels import KERNEL_NAMES, KERNEL_WORDS
from spawnfix.project.entry import Entry
from spawnfix.semantics.order import Route
from spawnfix.semantics.values import origins
from spawnfix.syntax.facts import fact
from spawnfix.syntax.nodes import ancestors, inside, last_word, parent, walk


def asks_for_kernel(entry: Entry, route: Route, also: Collection[str] = ()) -> bool:
    """Tells whether the program looks at where it runs, or at a name in `also`, before it takes the route."""
    for probe in _probes(route):
        for name in _names_behind(entry, probe):
            if name in also or name in KERNEL_NAMES or any(word in name.lower() for word in KERNEL_WORDS):
                return True
    return False


def _probes(route: Route) -> list[ast.AST]:
    """Returns the route's tests, and what is tried in order to see whether it raises, as `get_ipython()` is."""
    found: list[ast.AST] = [condition.test for condition in route.conditions]
    for step in route.steps:
        for outer in ancestors(step):
            if isinstance(outer, ast.Try) and outer.handlers and not inside(step, outer.body[0]):
                found.append(outer.body[0])
    return found


@fact
def _names_behind(entry: Entry, probe: ast.AST) -> set[str]:
    """Returns the names that a probe holds, and those in the values and the functions that its variables stand for."""
    nodes = walk(probe)
    for mention in list(nodes):
        if isinstance(mention, ast.Name | ast.Attribute) and isinstance(mention.ctx, ast.Load):
            for origin in origins(entry, mention):
                if not isinstance(origin, ast.ClassDef):
                    nodes += walk(origin)
    return {_name_in(node) for node in nodes}


def _name_in(node: ast.AST) -> str:
    """Returns "" for prose, and for the `get_ipython` that stands in for a magic."""
    match node:
        case ast.Constant(value=str(value)):
            return "" if " " in value else value
        case ast.alias(name=name) | ast.ImportFrom(module=str(name)):
            return name
        case ast.Name() if isinstance(parent(node), MagicCall):
            return ""
    return last_word(node)
