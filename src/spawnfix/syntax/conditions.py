"""The tests that must have come out one way for a node to run, and what a test comes to."""

import ast
import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from spawnfix.syntax.nodes import (
    Code,
    Loop,
    ancestors,
    block_of,
    called_name,
    end,
    inside,
    last_word,
    parent,
    start,
    walk,
)

UNKNOWN = object()
"""This stands for a value that cannot be told without running the program."""

_COMPARISONS: dict[type[ast.cmpop], Callable[[Any, Any], object]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Is: operator.is_,
    ast.IsNot: operator.is_not,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda item, group: item in group,
    ast.NotIn: lambda item, group: item not in group,
}
_TEXT_METHODS = ("startswith", "endswith", "lower", "upper", "casefold")


@dataclass(frozen=True, slots=True)
class Condition:
    test: ast.expr
    holds: bool
    is_exit: bool = False
    """The test is not around the node, but above it, in an `if` that leaves the block."""


def conditions(node: ast.AST) -> list[Condition]:
    """Returns all that must hold for the node to run, once its function has been called."""
    found: list[Condition] = []
    while not isinstance(node, ast.stmt):
        outer = parent(node)
        if isinstance(outer, ast.Lambda) and node is outer.body:
            return found
        found += _operand_conditions(node, outer)
        node = outer
    return found + _statement_conditions(node)


def enclosing_tests(node: ast.AST) -> list[ast.expr]:
    """Returns the tests of the `if`s and conditional expressions around the node, within its function."""
    return [condition.test for condition in conditions(node) if not condition.is_exit]


def _operand_conditions(node: ast.AST, outer: ast.AST) -> list[Condition]:
    found = []
    if isinstance(outer, ast.IfExp) and node is not outer.test:
        found += split(outer.test, node is outer.body)
    elif isinstance(outer, ast.BoolOp):
        for earlier in outer.values:
            if earlier is node:
                break
            found += split(earlier, isinstance(outer.op, ast.And))
    return found


def _statement_conditions(statement: ast.stmt) -> list[Condition]:
    """Works out those of a whole block at once, and keeps them on its statements."""
    if "conditions" not in statement.__dict__:
        block = block_of(statement)
        current = _block_conditions(block)
        for sibling in block:
            sibling.__dict__["conditions"] = current
            if isinstance(sibling, ast.If) and not sibling.orelse and _leaves(sibling.body):
                current = [*split(sibling.test, holds=False, is_exit=True), *current]
    found: list[Condition] = statement.__dict__.get("conditions", [])
    return found


def _block_conditions(block: list[ast.stmt]) -> list[Condition]:
    owner = parent(block[0])
    if isinstance(owner, ast.Module | ast.FunctionDef | ast.AsyncFunctionDef):
        return []
    if isinstance(owner, ast.If):
        return split(owner.test, block is owner.body) + conditions(owner)
    return conditions(owner)


def split(test: ast.expr, holds: bool, is_exit: bool = False) -> list[Condition]:
    """Breaks `a and not b` into the parts that each have to hold."""
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        return split(test.operand, not holds, is_exit)
    if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And) == holds:
        found = []
        for value in test.values:
            found += split(value, holds, is_exit)
        return found
    return [Condition(test, holds, is_exit)]


def _leaves(block: list[ast.stmt]) -> bool:
    return _ends_call(block) or isinstance(block[-1], ast.Continue | ast.Break)


def _ends_call(block: list[ast.stmt]) -> bool:
    match block[-1]:
        case ast.Return() | ast.Raise():
            return True
        case ast.Expr(value=ast.Call() as call):
            return called_name(call) == "exit"
    return False


def in_other_branches(one: ast.AST, other: ast.AST) -> bool:
    """Tells whether one `if`, `match` or conditional expression chooses between the two nodes."""
    inner = one
    for outer in ancestors(one):
        if isinstance(outer, ast.If | ast.IfExp | ast.Match) and start(outer) <= start(other) < end(outer):
            mine, theirs = _branch(outer, inner), _branch(outer, other)
            return mine is not None and theirs is not None and mine != theirs
        if isinstance(outer, Code):
            break
        inner = outer
    return False


def _branch(choice: ast.If | ast.IfExp | ast.Match, node: ast.AST) -> int | None:
    """Numbers the branch that holds the node. The test itself is in none."""
    if isinstance(choice, ast.Match):
        return next((number for number, case in enumerate(choice.cases) if inside(node, case)), None)
    if isinstance(choice, ast.IfExp):
        return None if inside(node, choice.test) else int(inside(node, choice.orelse))
    if start(node) < end(choice.test):
        return None
    return int(start(node) >= end(choice.body[-1]))


def leaves_before(node: ast.AST, later: ast.AST) -> bool:
    """Tells whether the node is in a branch that returns or exits without coming to `later`."""
    for inner in (node, *ancestors(node)):
        outer = parent(inner)
        if inside(later, outer) or isinstance(outer, Loop | ast.Try):
            break
        if isinstance(inner, ast.stmt) and isinstance(outer, ast.If) and _ends_call(block_of(inner)):
            return True
    return False


def is_caught(node: ast.AST, *errors: str) -> bool:
    """Tells whether a `try` or a `suppress` in the node's own function catches one of these errors, or all errors."""
    inner = node
    for outer in ancestors(node):
        if isinstance(outer, Code):
            break
        if not _caught_by(outer, inner).isdisjoint([*errors, "BaseException"]):
            return True
        inner = outer
    return False


def _caught_by(statement: ast.AST, part: ast.AST) -> set[str]:
    """Returns the names of the errors that a statement catches if this part of it raises them."""
    found: set[str] = set()
    if isinstance(statement, ast.Try) and part in statement.body:
        for handler in statement.handlers:
            found.update(map(last_word, walk(handler.type)) if handler.type else ["BaseException"])
    elif isinstance(statement, ast.With) and part in statement.body:
        for item in statement.items:
            if isinstance(item.context_expr, ast.Call) and called_name(item.context_expr) == "suppress":
                found.update(map(last_word, item.context_expr.args))
    return found


def evaluate(node: ast.expr, look_up: Callable[[ast.expr], object]) -> object:
    """Computes a test from literals and from what `look_up` knows. The result may be UNKNOWN."""
    match node:
        case ast.Constant():
            return node.value
        case ast.UnaryOp(op=ast.Not()):
            value = evaluate(node.operand, look_up)
            return UNKNOWN if value is UNKNOWN else not value
        case ast.BoolOp():
            return _combine(node, look_up)
        case ast.Compare(ops=[comparison], comparators=[right]):
            return _apply(_COMPARISONS[type(comparison)], [node.left, right], look_up)
        case ast.Tuple() | ast.List() | ast.Set():
            return _apply(lambda *items: items, node.elts, look_up)
        case ast.Subscript(slice=ast.Slice(lower=None, upper=ast.expr() as upper, step=None)):
            return _apply(lambda items, count: items[:count], [node.value, upper], look_up)
        case ast.Subscript(slice=ast.Constant(value=int())):
            return _apply(operator.getitem, [node.value, node.slice], look_up)
        case ast.Call(func=ast.Attribute(value=owner, attr=method), keywords=[]) if method in _TEXT_METHODS:
            return _apply(getattr(str, method), [owner, *node.args], look_up)
    return look_up(node)


def _combine(node: ast.BoolOp, look_up: Callable[[ast.expr], object]) -> object:
    deciding = isinstance(node.op, ast.Or)
    values = [evaluate(value, look_up) for value in node.values]
    if any(value is not UNKNOWN and bool(value) == deciding for value in values):
        return deciding
    return UNKNOWN if UNKNOWN in values else not deciding


def _apply(function: Callable[..., object], operands: list[ast.expr], look_up: Callable[[ast.expr], object]) -> object:
    values = []
    for operand in operands:
        value = evaluate(operand, look_up)
        if value is UNKNOWN:
            return UNKNOWN
        values.append(value)
    try:
        return function(*values)
    except (TypeError, IndexError):
        return UNKNOWN


def matches(pattern: ast.pattern, subject: object) -> bool | None:
    """Tells whether a value fits a pattern of literals. It is None if either is not known well enough."""
    if subject is UNKNOWN:
        return None
    match pattern:
        case ast.MatchValue(value=ast.Constant(value=value)):
            return subject == value
        case ast.MatchAs(pattern=inner):
            return True if inner is None else matches(inner, subject)
        case ast.MatchOr(patterns=choices):
            answers = [matches(choice, subject) for choice in choices]
            return None if None in answers else any(answers)
    return None


def fails(condition: Condition, look_up: Callable[[ast.expr], object]) -> bool:
    """Tells whether the condition is surely not met."""
    value = evaluate(condition.test, look_up)
    return value is not UNKNOWN and bool(value) != condition.holds
