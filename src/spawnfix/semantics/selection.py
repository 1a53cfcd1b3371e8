"""Picks an item out of an expression that is written out: a display, a comprehension, or a builtin such as `zip`."""

import ast

from spawnfix.libraries.containers import NAMESPACES, SAME_ITEMS, SOME_ITEMS
from spawnfix.syntax.nodes import parent
from spawnfix.syntax.parts import ANY, EACH, Attribute, Keys, Part, as_attribute, assigned_part, may_be_same

Selection = list[Part] | None
"""An empty list says that there is no such item, and None that the expression does not show its items."""


def select(node: ast.AST, keys: Keys) -> Selection:
    """Returns what `node[keys[0]][keys[1]]...` can be, for any expression but a call."""
    key, rest = keys[0], keys[1:]
    if isinstance(node, ast.Constant) and node.value is None:
        return []
    if isinstance(key, Attribute):
        return None
    match node:
        case ast.Tuple() | ast.List() | ast.Set():
            return _from_elements(node.elts, key, rest)
        case ast.Dict():
            return _from_dict(node, keys)
        case ast.ListComp() | ast.SetComp() | ast.GeneratorExp():
            return [Part(node.elt, rest)]
        case ast.DictComp():
            return [Part(node.key if key is EACH else node.value, rest)]
        case ast.Subscript(slice=ast.Slice()):
            return [Part(node.value, unordered(keys))]
        case ast.BinOp(op=ast.Add() | ast.BitOr()):
            return [Part(node.left, unordered(keys)), Part(node.right, unordered(keys))]
        case ast.BinOp(left=ast.List() | ast.Tuple(), op=ast.Mult()):
            return [Part(node.left, unordered(keys))]
        case ast.Starred(ctx=ast.Store()):
            return _from_starred_target(node, key, rest)
    return None


def unordered(keys: Keys) -> Keys:
    """Forgets the position of the first key, for a sequence whose items have moved."""
    return (EACH, *keys[1:]) if isinstance(keys[0], int) else keys


def _from_elements(elements: list[ast.expr], key: object, rest: Keys) -> Selection:
    if isinstance(key, str):
        return []
    if isinstance(key, int):
        passed = elements[: key + 1] if key >= 0 else elements[key:]
        if not any(isinstance(element, ast.Starred) for element in passed):
            return [Part(elements[key], rest)] if -len(elements) <= key < len(elements) else []
    found = []
    for element in elements:
        found.append(Part(element.value, (EACH, *rest)) if isinstance(element, ast.Starred) else Part(element, rest))
    return found


def _from_dict(table: ast.Dict, keys: Keys) -> Selection:
    key, rest = keys[0], keys[1:]
    found = []
    for written, value in zip(table.keys, table.values, strict=True):
        if written is None:
            found.append(Part(value, keys))
        elif key is EACH:
            found.append(Part(written, rest))
        elif key is ANY or not isinstance(written, ast.Constant) or written.value == key:
            found.append(Part(value, rest))
    return found


def _from_starred_target(target: ast.Starred, key: object, rest: Keys) -> Selection:
    group = parent(target)
    whole = assigned_part(group)
    if whole is None or not isinstance(group, ast.Tuple | ast.List):
        return None
    position = group.elts.index(target)
    if isinstance(key, int) and key >= 0:
        return [whole.item(position + key, *rest)]
    if isinstance(whole.node, ast.Tuple | ast.List) and not whole.keys:
        elements = whole.node.elts
        if not any(isinstance(element, ast.Starred) for element in elements):
            last = len(elements) - (len(group.elts) - position - 1)
            return _from_elements(elements[position:last], key, rest)
    return [whole.item(EACH, *rest)]


def select_from_call(call: ast.Call, name: str, keys: Keys) -> Selection:
    """Works like `select`, for a call of a library. `name` is the dotted name of what is called."""
    key, rest = keys[0], keys[1:]
    first = call.args[0] if call.args and not isinstance(call.args[0], ast.Starred) else None
    if name in NAMESPACES and isinstance(key, Attribute):
        return _from_keywords(call, ANY if key == as_attribute(None) else key.name, rest)
    if first and name in ("copy.copy", "copy.deepcopy"):
        return [Part(first, keys)]
    if isinstance(key, Attribute):
        return None
    if name in ("dict", "collections.OrderedDict") and key is not EACH:
        return [*(Part(table, keys) for table in call.args), *_from_keywords(call, key, rest)]
    if first is None:
        return _from_view(call, keys)
    if name in SAME_ITEMS or name in SOME_ITEMS:
        is_same = name in SAME_ITEMS and isinstance(first, ast.Tuple | ast.List) and isinstance(key, int)
        return [Part(first, keys if is_same else (EACH, *rest))]
    match name, rest:
        case "vars", _ if key is not EACH:
            return [Part(first, (as_attribute(key), *rest))]
        case "pytest.param", _:
            return _from_elements(call.args, key, rest)
        case "itertools.repeat", _:
            return [Part(first, rest)]
        case "itertools.chain", _:
            return [Part(value, (EACH, *rest)) for value in call.args]
        case "enumerate", (1, *inner):
            return [Part(first, (EACH, *inner))]
        case "zip" | "itertools.product", (position, *inner) if not any(isinstance(a, ast.Starred) for a in call.args):
            chosen = [value for number, value in enumerate(call.args) if may_be_same(number, position)]
            return [Part(value, (EACH, *inner)) for value in chosen]
    return None


def _from_keywords(call: ast.Call, key: object, rest: Keys) -> list[Part]:
    found = []
    for keyword in call.keywords:
        if keyword.arg is None:
            found.append(Part(keyword.value, (key, *rest)))
        elif key is ANY or keyword.arg == key:
            found.append(Part(keyword.value, rest))
    return found


def _from_view(call: ast.Call, keys: Keys) -> Selection:
    if not isinstance(call.func, ast.Attribute) or call.args or call.keywords:
        return None
    table, rest = call.func.value, keys[1:]
    match call.func.attr, rest:
        case "copy", _:
            return [Part(table, keys)]
        case "keys", _:
            return [Part(table, (EACH, *rest))]
        case "values", _:
            return [Part(table, (ANY, *rest))]
        case "items", (0, *inner):
            return [Part(table, (EACH, *inner))]
        case "items", (1, *inner):
            return [Part(table, (ANY, *inner))]
    return None
