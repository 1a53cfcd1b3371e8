"""What tests of the platform, the Python version and a neighbour's `__name__` come to on the entry's target."""

import ast
from functools import partial

from spawnfix.project.entry import Entry
from spawnfix.semantics.imports import dotted_name, resolve_across_imports
from spawnfix.settings import Platform
from spawnfix.syntax.conditions import UNKNOWN, conditions, evaluate, matches
from spawnfix.syntax.facts import fact
from spawnfix.syntax.guards import is_main_guard
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import ancestors, end, function_of, inside, parent, start
from spawnfix.syntax.scopes import Binding

_MOST_HOPS = 3


@fact
def outcome_on_target(entry: Entry, test: ast.expr) -> bool | None:
    """Returns what the test gives on the target, or None if it depends on anything else."""
    value = evaluate(test, partial(value_on_target, entry))
    return None if value is UNKNOWN else bool(value)


@fact
def is_off_target(entry: Entry, node: ast.AST) -> bool:
    """Tells whether the node stands where it never runs on the target, as under `if sys.platform == "win32":`."""
    if any(outcome_on_target(entry, each.test) is (not each.holds) for each in conditions(node)):
        return True
    return is_in_other_case(entry, node)


def is_in_other_case(entry: Entry, node: ast.AST) -> bool:
    """Tells whether the node stands in a `case` that the target does not take."""
    if not module_of(node).mentions("case"):
        return False
    return any(isinstance(outer, ast.match_case) and takes_case(entry, outer) is False for outer in ancestors(node))


def takes_case(entry: Entry, case: ast.match_case) -> bool | None:
    """Tells whether the target takes this case, as of `match sys.platform:`. It is None if that is not known."""
    statement = parent(case)
    assert isinstance(statement, ast.Match)
    subject = evaluate(statement.subject, partial(value_on_target, entry))
    for each in statement.cases:
        fits = matches(each.pattern, subject)
        if fits and each.guard:
            fits = outcome_on_target(entry, each.guard)
        if fits is not False:
            return None if fits is None else each is case
        if each is case:
            break
    return False


def value_on_target(entry: Entry, node: ast.expr, hops: int = 0) -> object:
    """Returns the value of `sys.platform` or the like, or of a variable that is computed from such, or UNKNOWN."""
    match node:
        case ast.Name(id="__name__"):
            # The entry's own module has one name in the parent and another in its children.
            return UNKNOWN if module_of(node) is entry.main else "an imported module"
        case ast.Call(func=ast.Name(id="hasattr"), args=[owner, ast.Constant(value="fork")]):
            return entry.target.platform is not Platform.WINDOWS if dotted_name(entry, owner) == "os" else UNKNOWN
        case ast.Call(args=[], keywords=[]):
            value = entry.target.value_of(dotted_name(entry, node.func) + "()")
            return UNKNOWN if value is None else value
        case ast.Name() | ast.Attribute():
            value = entry.target.value_of(dotted_name(entry, node))
            return _variable(entry, node, hops) if value is None else value
    return UNKNOWN


def _variable(entry: Entry, node: ast.expr, hops: int) -> object:
    """Leaves a plain `DEBUG = False` unknown, because people change such settings between runs."""
    match resolve_across_imports(entry, node):
        case [binding] if binding.kind == "assign" and hops < _MOST_HOPS:
            if isinstance(binding.value, ast.Compare | ast.BoolOp | ast.UnaryOp | ast.Call):
                return evaluate(binding.value, partial(value_on_target, entry, hops=hops + 1))
    return UNKNOWN


def is_sure_on_target(entry: Entry, statement: ast.stmt, later: ast.AST) -> bool:
    """Tells whether only tests that the target passes decide if the statement has run by the time `later` does."""
    is_same_body = function_of(statement) is function_of(later) and module_of(statement) is module_of(later)
    if is_same_body and start(later) < end(statement):
        return False
    is_tested = False
    while isinstance(choice := parent(statement), ast.If) and not inside(later, choice) and not is_main_guard(choice):
        if outcome_on_target(entry, choice.test) is not (statement in choice.body):
            return False
        statement, is_tested = choice, True
    return is_tested and (isinstance(choice, ast.Module) or inside(later, choice) or is_main_guard(choice))


def in_effect(entry: Entry, bindings: list[Binding], read: ast.AST) -> list[Binding]:
    """Drops the bindings that never run on the target, and those that a test of it surely replaces before the read."""
    if len(bindings) == 1:
        return bindings
    found: list[Binding] = []
    for binding in bindings:
        if any(_replaces(entry, later, binding, read) for later in found):
            continue
        if binding.kind == "parameter" or not is_off_target(entry, binding.node):
            found.append(binding)
    return found or bindings


def _replaces(entry: Entry, later: Binding, earlier: Binding, read: ast.AST) -> bool:
    """Tells whether `later` stands between the other two, in an `if` that the target always enters."""
    if later.is_outer_write or earlier.is_outer_write or later.scope is not earlier.scope:
        return False
    return earlier.position < later.position and is_sure_on_target(entry, later.statement, read)
