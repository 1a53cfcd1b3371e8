"""Which launches in other modules an entry judges itself, and which it leaves to their own modules."""

import ast
import math
from functools import partial
from itertools import product

from spawnfix.libraries.pickling import unpicklable_result
from spawnfix.libraries.state import CHANGES_FROM_OUTSIDE
from spawnfix.project.entry import Entry
from spawnfix.semantics.calls import graphs_running
from spawnfix.semantics.leading import leading_to
from spawnfix.semantics.names import qualified_name
from spawnfix.semantics.order import Route
from spawnfix.semantics.target_tests import value_on_target
from spawnfix.semantics.tracing.search import literal
from spawnfix.semantics.values import origins_in_sight
from spawnfix.syntax.conditions import Condition, fails
from spawnfix.syntax.facts import fact
from spawnfix.syntax.flow import Moment, is_parameter
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import Code, called_name, function_of, outermost_code, text, walk

_SMALL = 60_000
"""Through this many characters of other modules, every launch is followed."""
_MOST_CHOICES = 32


def may_come_to(entry: Entry, call: ast.Call) -> bool:
    function = function_of(call)
    return function is not None and bool(leading_to(entry, function).in_main)


@fact
def is_judged_by_entry(entry: Entry, call: ast.Call) -> bool:
    """Tells whether the entry may come to a call, and may be why it fails.

    In a large project, a test or a library with no sign of that is left to what the call's own module says.
    """
    function = function_of(call)
    if function is None or not may_come_to(entry, call):
        return False
    if entry.in_kernel or sum(len(module.text) for module in entry.on_the_way) <= _SMALL:
        return True
    for use in leading_to(entry, function).in_main:
        caller = function_of(use)
        if caller is None or graphs_running(entry, use) or may_add_fault(entry, caller):
            return True
    return False


def may_add_fault(entry: Entry, caller: ast.AST) -> bool:
    """Tells whether a function makes something that may not travel, or changes what children would have."""
    while outer := function_of(caller):
        caller = outer
    for node in walk(caller):
        if node is not caller and isinstance(node, Code | ast.Global | ast.GeneratorExp):
            return True
        if isinstance(node, ast.Call) and unpicklable_result(qualified_name(entry, node.func)):
            return True
    calls = [node for node in walk(outermost_code(caller) or caller) if isinstance(node, ast.Call)]
    return any(called_name(call) in CHANGES_FROM_OUTSIDE for call in calls)


def is_turned_away(entry: Entry, route: Route, at: Moment) -> bool:
    """Tells whether the entry's own arguments, or their defaults, keep another module from taking a route.

    That module may have callers out of sight, but what they pass is no fault of this entry.
    """
    theirs = [condition for condition in route.conditions if module_of(condition.test) is not entry.main]
    functions = dict.fromkeys(function_of(condition.test) for condition in theirs)
    return any(_one_always_fails(entry, [c for c in theirs if function_of(c.test) is each], at) for each in functions)


def _one_always_fails(entry: Entry, conditions: list[Condition], at: Moment) -> bool:
    choices: dict[str, list[object]] = {}
    for node in (node for condition in conditions for node in walk(condition.test)):
        owner = node.value if isinstance(node, ast.Attribute) else node
        if isinstance(owner, ast.Name) and is_parameter(owner):
            choices[text(node)] = list({literal(origin) for origin in origins_in_sight(entry, node, at)})
    if not choices or math.prod(map(len, choices.values())) not in range(1, _MOST_CHOICES):
        return False
    rows = [dict(zip(choices, row, strict=True)) for row in product(*choices.values())]
    return all(any(fails(condition, partial(_value_in, entry, row)) for condition in conditions) for row in rows)


def _value_in(entry: Entry, row: dict[str, object], node: ast.expr) -> object:
    return row[text(node)] if text(node) in row else value_on_target(entry, node)
