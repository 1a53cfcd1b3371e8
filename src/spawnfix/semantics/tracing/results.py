"""The steps from a call of one of the program's functions to what it returns or yields."""

import ast

from spawnfix.semantics.selection import unordered
from spawnfix.semantics.target_tests import is_off_target
from spawnfix.semantics.traces import Context
from spawnfix.semantics.tracing.search import Search
from spawnfix.syntax.functions import (
    Routine,
    has_decorator,
    returned,
    yields,
)
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import parent
from spawnfix.syntax.parts import Attribute, Keys, Part


def follow_results(search: Search, function: Routine, context: Context, keys: Keys) -> None:
    """Follows what a call of the function gives."""
    made = yields(function)
    if not made:
        values = returned(function)
        for value in [each for each in values if not is_off_target(search.entry, each)] or values:
            search.follow(Part(value, keys), context)
        if not values:
            search.stand_in(search.step.place.node)
    elif has_decorator(function, "contextmanager", "asynccontextmanager"):
        for each in made:
            search.follow(Part(each.value or each, keys), context)
    elif keys and isinstance(keys[0], int) and _yields_in_a_row(function):
        for each in made[keys[0] :][:1]:
            search.follow(Part(each.value or each, keys[1:]), context)
    elif keys and not isinstance(keys[0], Attribute):
        for each in made:
            rest = unordered(keys) if isinstance(each, ast.YieldFrom) else keys[1:]
            search.follow(Part(each.value or each, rest), context)
    else:
        search.arrive(search.step.place)


def _yields_in_a_row(function: Routine) -> bool:
    """Tells whether each `yield` is a statement of the function's own block, and so gives one item in its turn."""
    for each in yields(function):
        if isinstance(each, ast.YieldFrom) or parent(parent(each)) is not function:
            return False
    return not module_of(function).index.returns[function]
