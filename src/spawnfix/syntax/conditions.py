"""The tests that must have come out one way for a node to run."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from spawnfix.syntax.nodes import (
    Code,
    ancestors,
    block_of,
    called_name,
    function_of,
    inside,
    parent,
    program_of,
    start,
    statement_of,
)


@dataclass(frozen=True)
class Condition:
    test: ast.expr
    holds: bool


def conditions(node: ast.AST) -> Iterator[Condition]:
    """Those of the `if`s and conditional expressions around the node, within its function."""
    for inner in (node, *ancestors(node)):
        outer = parent(inner)
        if isinstance(outer, Code):
            return
        if isinstance(outer, ast.If | ast.IfExp) and inner is not outer.test:
            in_body = inner in outer.body if isinstance(outer, ast.If) else inner is outer.body
            yield from _parts(outer.test, in_body)
        elif isinstance(outer, ast.BoolOp):
            for earlier in (value for value in outer.values if start(value) < start(inner)):
                yield from _parts(earlier, isinstance(outer.op, ast.And))


def _parts(test: ast.expr, holds: bool) -> Iterator[Condition]:
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        yield from _parts(test.operand, not holds)
    elif isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And) == holds:
        for value in test.values:
            yield from _parts(value, holds)
    else:
        yield Condition(test, holds)


def contradict(ones: Iterable[Condition], others: Iterable[Condition]) -> bool:
    """Whether the two cannot both be met, given that a setting does not change between its tests."""
    claims = [_claim(condition) for condition in others]
    for subject, value, holds in map(_claim, ones):
        for their_subject, their_value, theirs in claims:
            are_rivals = bool(value and their_value) and holds and theirs
            if subject == their_subject and (holds != theirs if value == their_value else are_rivals):
                return True
    return False


def _claim(condition: Condition) -> tuple[str, str, bool]:
    """What is tested, the literal that it is compared with if any, and the outcome."""
    match condition.test:
        case ast.Compare(left=left, ops=[ast.Eq() | ast.NotEq() as operator], comparators=[ast.Constant(value=value)]):
            return ast.dump(left), repr(value), condition.holds == isinstance(operator, ast.Eq)
    return ast.dump(condition.test), "", condition.holds


def expects_error(node: ast.AST) -> bool:
    """Whether a test means the node to fail, as under `with pytest.raises(...)`, or names its function only there."""
    name, index = getattr(function_of(node), "name", ""), program_of(node).index
    uses = [*index.reads.get(name, ()), *index.attributes.get(name, ())]
    return _is_under_raises(node) or (bool(uses) and all(map(_is_under_raises, uses)))


def _is_under_raises(node: ast.AST) -> bool:
    managers = (item.context_expr for outer in ancestors(node) if isinstance(outer, ast.With) for item in outer.items)
    return any(isinstance(m, ast.Call) and called_name(m).startswith(("raises", "assertRaises")) for m in managers)


def early_returns(node: ast.AST) -> Iterator[ast.expr]:
    """The tests of the `if`s before the node, in its own block, that end by returning."""
    statement = statement_of(node)
    for earlier in block_of(statement):
        if start(earlier) < start(statement) and isinstance(earlier, ast.If):
            yield from [earlier.test] if isinstance(earlier.body[-1], ast.Return) else []


def leaves_before(node: ast.AST, later: ast.AST) -> bool:
    """Whether the node is in a branch that returns or exits without coming to `later`."""
    for inner in (node, *ancestors(node)):
        if inside(later, outer := parent(inner)):
            break
        if isinstance(inner, ast.stmt) and isinstance(outer, ast.If):
            match block_of(inner)[-1]:
                case ast.Return() | ast.Raise():
                    return True
                case ast.Expr(value=ast.Call() as call) if called_name(call) == "exit":
                    return True
    return False
