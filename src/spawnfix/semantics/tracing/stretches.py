"""The steps into a stretch of a sequence: the `rest` of `first, *rest = items`, or `items[1:]`."""

import ast

from spawnfix.semantics.arguments import filled_parameters
from spawnfix.semantics.traces import Place
from spawnfix.semantics.tracing.parameters import calls_of
from spawnfix.semantics.tracing.search import Search, literal
from spawnfix.syntax.functions import function_with
from spawnfix.syntax.nodes import parent
from spawnfix.syntax.parts import Attribute, Keys, Part, assigned_part


def follow_stretch(search: Search, node: ast.Starred | ast.Subscript, keys: Keys) -> bool:
    """Follows just the items that lie in the stretch. It returns False if the length of the whole is not known."""
    found = _whole_and_bounds(node)
    if found is None or isinstance(keys[0], Attribute | str):
        return False
    whole, bounds = found
    traced = search.ask(whole)
    if traced.unknown or len(traced.origins) < len(traced.nodes) or traced.wholes:
        return False
    chosen: set[int] = set()
    for origin in traced.origins:
        lengths = _lengths(search, origin)
        if lengths is None:
            return False
        for length in lengths:
            positions = range(length)[bounds]
            chosen.update(positions[keys[0] :][:1] if isinstance(keys[0], int) else positions)
    search.choose([Part(whole, (position, *keys[1:])) for position in sorted(chosen)])
    return True


def _whole_and_bounds(node: ast.Starred | ast.Subscript) -> tuple[ast.expr, slice] | None:
    match node, parent(node):
        case ast.Starred(ctx=ast.Store()), (ast.Tuple(elts=targets) | ast.List(elts=targets)) as group:
            whole = assigned_part(group)
            if whole and not whole.keys and isinstance(whole.node, ast.expr):
                position = targets.index(node)
                return whole.node, slice(position, position + 1 - len(targets) or None)
        case ast.Subscript(value=value, slice=ast.Slice(lower=lower, upper=upper, step=None)), _:
            first, last = (literal(bound) if bound else None for bound in (lower, upper))
            if isinstance(first, int | None) and isinstance(last, int | None):
                return value, slice(first, last)
    return None


def _lengths(search: Search, origin: Place) -> set[int] | None:
    """Returns the lengths that a tuple can have: one that is written out, or a function's `*args`."""
    node = origin.node
    if isinstance(node, ast.Tuple) and not any(isinstance(element, ast.Starred) for element in node.elts):
        return {len(node.elts)}
    if not isinstance(node, ast.arg) or node is not function_with(node).args.vararg:
        return None
    function = function_with(node)
    calls, is_complete = calls_of(search, function, origin.context)
    found = set()
    for invocation, _ in calls:
        if any(argument.is_starred for argument in invocation.positional):
            return None
        found.add(max(0, len(invocation.positional) - len(filled_parameters(search.entry, function, invocation))))
    return found if is_complete else None
