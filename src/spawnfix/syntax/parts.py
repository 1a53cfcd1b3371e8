"""Which part of which expression a target gets, however the assignment is written."""

import ast
from dataclasses import dataclass
from typing import NamedTuple

from spawnfix.syntax.nodes import ancestors, parent, walk

EACH = object()
"""This key stands for any item that a loop gets."""
ANY = object()
"""This key stands for any item that a subscript gets. For a dict that is a value, where EACH is a key."""

Keys = tuple[object, ...]
"""These lead into a value. Each is a literal, an `Attribute`, EACH or ANY."""


@dataclass(frozen=True, slots=True)
class Attribute:
    """The key for `.name`."""

    name: str


ANY_ATTRIBUTE = Attribute("*")


class Part(NamedTuple):
    """The value `node[keys[0]][keys[1]]...`, which need not be written anywhere."""

    node: ast.AST
    keys: Keys = ()

    def item(self, *keys: object) -> "Part":
        return Part(self.node, (*self.keys, *keys))


def assigned_part(target: ast.AST) -> Part | None:
    """Returns what a name, an attribute or an item is assigned. A starred target stands for its own list."""
    holder = parent(target)
    match holder:
        case ast.Starred():
            return Part(holder)
        case ast.Tuple() | ast.List():
            whole = assigned_part(holder)
            return whole.item(_position(holder.elts, target)) if whole else None
        case ast.Assign() | ast.AnnAssign() | ast.NamedExpr() if holder.value:
            return Part(holder.value)
        case ast.For() | ast.AsyncFor() | ast.comprehension():
            return Part(holder.iter, (EACH,))
        case ast.withitem():
            return Part(holder.context_expr)
    return None


def _position(targets: list[ast.expr], target: ast.AST) -> int:
    """Counts from the front, or after a starred target from the back."""
    position = next(number for number, other in enumerate(targets) if other is target)
    if any(isinstance(other, ast.Starred) for other in targets[:position]):
        return position - len(targets)
    return position


def copied_table(store: ast.AST) -> ast.expr | None:
    """Returns `table`, if this is the `setattr` in `for key, value in table.items(): setattr(owner, key, value)`."""
    match store:
        case ast.Call(args=[_, ast.Name(id=key), ast.Name(id=value)]):
            pass
        case _:
            return None
    for loop in ancestors(store):
        match loop:
            case ast.For(
                target=ast.Tuple(elts=[ast.Name(id=first), ast.Name(id=second)]),
                iter=ast.Call(func=ast.Attribute(value=table, attr="items")),
            ) if (first, second) == (key, value):
                return None if _rebinds(loop, (key, value)) else table
    return None


def _rebinds(loop: ast.For, names: tuple[str, ...]) -> bool:
    for statement in loop.body:
        for node in walk(statement):
            if isinstance(node, ast.Name) and node.id in names and not isinstance(node.ctx, ast.Load):
                return True
    return False


def key_of(subscript: ast.Subscript) -> object:
    """Returns the literal between the brackets, or ANY."""
    match subscript.slice:
        case ast.Constant(value=key):
            return key
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int(number))):
            return -number
    return ANY


def reach_into(node: ast.AST) -> tuple[ast.AST, Keys]:
    """Goes from `a` up to `a.b["c"]`, and returns that with the keys on the way. A slice ends the way."""
    keys: list[object] = []
    while isinstance(outer := parent(node), ast.Attribute | ast.Subscript) and outer.value is node:
        if isinstance(outer, ast.Attribute):
            keys.append(Attribute(outer.attr))
        elif isinstance(outer.slice, ast.Slice) and isinstance(outer.ctx, ast.Load):
            break
        elif keys[-1:] == [Attribute("__dict__")]:
            keys[-1] = as_attribute(key_of(outer))
        else:
            keys.append(key_of(outer))
        node = outer
    return node, tuple(keys)


def as_attribute(key: object) -> Attribute:
    """Turns a key of `vars(x)`, or a name for `getattr`, into a key of `x`."""
    return Attribute(key) if isinstance(key, str) else ANY_ATTRIBUTE


def may_be_same(one: object, other: object) -> bool:
    """Tells whether two keys can pick the same thing."""
    if one == other:
        return True
    if isinstance(one, Attribute) or isinstance(other, Attribute):
        return ANY_ATTRIBUTE in (one, other) and type(one) is type(other)
    if one is EACH or other is EACH:
        return not isinstance(one, str) and not isinstance(other, str)
    return one is ANY or other is ANY


def overlap(one: Keys, other: Keys) -> bool:
    """Tells whether two parts of one value can be the same, or one can lie within the other.

    Many classes of settings offer each item as an attribute too.
    """
    return all(may_be_same(key, rival) or _word(key) == _word(rival) for key, rival in zip(one, other, strict=False))


def _word(key: object) -> object:
    return key.name if isinstance(key, Attribute) else key
