"""How many items an array has, as far as the call that makes it says so."""

import ast

from spawnfix.libraries.tensors import ARRAY_MAKERS
from spawnfix.project.entry import Entry
from spawnfix.semantics.values import origins
from spawnfix.syntax.nodes import called_name

_LARGE_ARRAY = 1 << 24
"""From this many items on, it matters that pickle's usual protocol copies an array twice."""


def is_large_array(entry: Entry, item: ast.AST | None) -> bool:
    if not isinstance(item, ast.Call) or called_name(item) not in ARRAY_MAKERS:
        return False
    size = 1.0
    for given in [*item.args, *(each.value for each in item.keywords if each.arg in ("size", "shape"))]:
        size *= _number(entry, given, depth=0)
    return size >= _LARGE_ARRAY


def _number(entry: Entry, node: ast.AST, depth: int) -> float:
    """Returns the product of the numbers in a size or a shape, with 1 for all that is not written out."""
    match origins(entry, node) if depth < 4 else []:
        case [ast.Constant(value=int(number) | float(number))] if number > 0:
            return min(number, _LARGE_ARRAY)
        case [ast.BinOp(left=left, op=ast.Pow(), right=right)]:
            return float(
                min(_number(entry, left, depth + 1) ** min(_number(entry, right, depth + 1), 30), _LARGE_ARRAY)
            )
        case [ast.BinOp(left=left, op=ast.Mult(), right=right)] | [ast.Tuple(elts=[left, right])]:
            return _number(entry, left, depth + 1) * _number(entry, right, depth + 1)
    return 1
