"""Finds code so deep that recursive walkers would overflow the stack on it."""

import ast
import sys
from collections.abc import Iterator
from contextlib import contextmanager

MAX_DEPTH = 200
MAX_BRANCHES = 1000

_LINKS = (ast.Attribute, ast.Await, ast.BinOp, ast.UnaryOp)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_WITH_A_LINE = (ast.expr, ast.stmt, ast.pattern, ast.alias, ast.arg, ast.keyword, ast.excepthandler)


def too_deep(tree: ast.Module) -> tuple[int, str] | None:
    """Returns the line and the cause, if the code is too deep.

    Depth is counted as libcst nests: a link of a chain is 1, and a bracket or a block is 2.
    """
    stack: list[tuple[ast.AST, int, int]] = [(tree, 0, 0)]
    while stack:
        node, depth, branches = stack.pop()
        if isinstance(node, _WITH_A_LINE):
            if depth + _dots(node) > MAX_DEPTH:
                return node.lineno, f"the code is nested or chained more than {MAX_DEPTH} levels deep"
            if branches >= MAX_BRANCHES:
                return node.lineno, f"an if statement has more than {MAX_BRANCHES} branches"
        if isinstance(node, ast.If) and _has_elif(node):
            stack.append((node.orelse[0], depth, branches + 1))
            node = ast.If(node.test, node.body, [])

        link, step = _link_and_step(node)
        for child in ast.iter_child_nodes(node):
            below = depth + (1 if child is link else step)
            if isinstance(child, ast.expr | ast.stmt) and child.lineno == child.end_lineno:
                # A level takes a character at least, so nearly every line is cleared by its width alone.
                width = (child.end_col_offset or 0) - child.col_offset
                if below + width <= MAX_DEPTH:
                    continue
            stack.append((child, below, branches))
    return None


def _link_and_step(node: ast.AST) -> tuple[ast.AST | None, int]:
    """Returns the child that goes on with the node's chain, if any, and how much deeper the other children lie."""
    if isinstance(node, _LINKS):
        return None, 1
    if isinstance(node, ast.BoolOp):
        return None, len(node.values)
    if isinstance(node, ast.Call):
        return node.func, 2
    if isinstance(node, ast.Subscript):
        return node.value, 2
    if isinstance(node, ast.IfExp):
        return node.orelse, 2
    if isinstance(node, _COMPREHENSIONS):
        return None, 1 + len(node.generators)
    return None, 2


def _dots(node: ast.AST) -> int:
    if isinstance(node, ast.alias):
        return node.name.count(".")
    if isinstance(node, ast.ImportFrom) and node.module:
        return node.module.count(".")
    return 0


def _has_elif(node: ast.If) -> bool:
    return len(node.orelse) == 1 and isinstance(node.orelse[0], ast.If) and node.orelse[0].col_offset == node.col_offset


@contextmanager
def room_to_recurse() -> Iterator[None]:
    """Lets a walk go as deep as the code that is accepted. The process may be a user's, so the limit is put back."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, 12_000))
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)
