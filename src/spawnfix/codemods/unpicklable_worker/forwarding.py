"""A lambda that only calls a function: what it calls, and what it adds to its own arguments."""

import ast
from dataclasses import dataclass

from spawnfix.libraries.workers import EMPTY_VALUES
from spawnfix.syntax.nodes import root_name, walk
from spawnfix.syntax.scopes import defaults, parameters, scope_of


@dataclass(frozen=True)
class Forwarding:
    """The parts of `lambda x: callee(*leading, x, *trailing, **keywords)`.

    A parameter with a default is not forwarded: its default stands where the body reads it.
    """

    call: ast.Call
    leading: list[ast.expr]
    forwarded: int
    """The lambda takes this many arguments by position, not counting `*args`."""
    trailing: list[ast.expr]
    keywords: dict[str, ast.expr]

    @property
    def callee(self) -> ast.expr:
        return self.call.func

    @property
    def values(self) -> list[ast.expr]:
        return [*self.leading, *self.trailing, *self.keywords.values()]


def forwarding_of(code: ast.Lambda) -> Forwarding | None:
    """Returns None unless the body is a call that gets each of the lambda's arguments once, and in their order."""
    call, signature = code.body, code.args
    if not isinstance(call, ast.Call) or root_name(call.func) is None:
        return None
    preset = {parameter.arg: value for parameter, value in defaults(code)}
    own = {parameter.arg for parameter in parameters(code)}
    if _reads(call.func, own) or any(parameter.arg not in preset for parameter in signature.kwonlyargs):
        return None

    names = [each.arg for each in (*signature.posonlyargs, *signature.args) if each.arg not in preset]
    expected = [*names, f"*{signature.vararg.arg}"] if signature.vararg else names
    given = [_put_in(value, preset) for value in call.args]
    places = [number for number, value in enumerate(given) if _reads(value, own, but=preset)]
    first = places[0] if places else len(given)
    last = first + len(expected)
    leading, trailing = given[:first], given[last:]
    if [ast.unparse(value) for value in given[first:last]] != expected or (signature.vararg and trailing):
        return None

    unpacked = [ast.unparse(keyword.value) for keyword in call.keywords if keyword.arg is None]
    if unpacked != ([signature.kwarg.arg] if signature.kwarg else []):
        return None
    keywords = {keyword.arg: _put_in(keyword.value, preset) for keyword in call.keywords if keyword.arg}
    found = Forwarding(call, leading, len(names), trailing, keywords)
    if any(_reads(value, own, but=preset) for value in found.values):
        return None
    return found


def _put_in(value: ast.expr, preset: dict[str, ast.expr]) -> ast.expr:
    return preset.get(value.id, value) if isinstance(value, ast.Name) else value


def _reads(value: ast.expr, names: set[str], but: dict[str, ast.expr] | None = None) -> bool:
    """Tells whether the value reads one of the names. A default in `but` is outside the lambda, and does not count."""
    if but and value in but.values():
        return False
    return any(isinstance(node, ast.Name) and node.id in names for node in walk(value))


def maker_of_empty(code: ast.AST) -> str | None:
    """Returns the builtin that does what `lambda: 0` or `lambda: []` does, unless the program hides it."""
    if not isinstance(code, ast.Lambda) or parameters(code):
        return None
    name = EMPTY_VALUES.get(ast.unparse(code.body))
    if name is None or scope_of(code).owner(name).all(name):
        return None
    return name
