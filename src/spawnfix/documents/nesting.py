"""Finds code so deep that recursive walkers would overflow the stack on it."""

import ast
import sys
from collections.abc import Iterator
from contextlib import contextmanager

MAX_DEPTH = 200
MAX_BRANCHES = 1000

_LINKS = (ast.Attribute, ast.Await, ast.BinOp, ast.UnaryOp)


def too_deep(tree: ast.Module) -> tuple[int, str] | None:
    """The line and the cause. Depth is counted as libcst nests: a link of a chain is 1, a bracket or a block 2."""
    stack: list[tuple[ast.AST, int, int]] = [(tree, 0, 0)]
    while stack:
        node, depth, branches = stack.pop()
        line = getattr(node, "lineno", None)
        if line and depth + _dots(node) > MAX_DEPTH:
            return line, f"the code is nested or chained more than {MAX_DEPTH} levels deep"
        if line and branches >= MAX_BRANCHES:
            return line, f"an if statement has more than {MAX_BRANCHES} branches"
        link, step = None, 2
        if isinstance(node, _LINKS):
            step = 1
        elif isinstance(node, ast.BoolOp):
            step = len(node.values)
        elif isinstance(node, ast.Call):
            link = node.func
        elif isinstance(node, ast.Subscript):
            link = node.value
        elif isinstance(node, ast.IfExp):
            link = node.orelse
        elif isinstance(node, ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp):
            step = 1 + len(node.generators)
        elif isinstance(node, ast.If) and _is_elif(node):
            stack.append((node.orelse[0], depth, branches + 1))
            node = ast.If(node.test, node.body, [])
        for child in ast.iter_child_nodes(node):
            below = depth + (1 if child is link else step)
            if isinstance(child, ast.expr | ast.stmt) and child.lineno == child.end_lineno:
                # A level takes a character at least, so nearly every line is cleared by its width alone.
                width = (child.end_col_offset or 0) - child.col_offset
                if below + width <= MAX_DEPTH:
                    continue
            stack.append((child, below, branches))
    return None


def _dots(node: ast.AST) -> int:
    if isinstance(node, ast.alias):
        return node.name.count(".")
    return (node.module or "").count(".") if isinstance(node, ast.ImportFrom) else 0


def _is_elif(node: ast.If) -> bool:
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
