"""Scopes, and the bindings in them."""

from __future__ import annotations

import ast
import builtins
from dataclasses import dataclass, field
from typing import Literal

from spawnfix.syntax.nodes import (
    Code,
    Definition,
    Function,
    Position,
    parent,
    statement_of,
)

BUILTINS = frozenset(vars(builtins)) | {"__file__", "__builtins__", "__class__"}

Kind = Literal["import", "function", "class", "assign", "loop", "with", "parameter", "del", "other"]


@dataclass(eq=False, slots=True)
class Binding:
    """One place where a name is given a value."""

    name: str
    kind: Kind
    node: ast.AST
    """This is the target, the alias, the parameter or the whole definition."""
    scope: Scope
    position: Position
    """From here on it is in effect."""
    value: ast.expr | None = None
    """This is what is assigned, looped over or entered. For the kind "other", the value comes out of it."""

    @property
    def statement(self) -> ast.stmt:
        return statement_of(self.node)

    @property
    def is_global(self) -> bool:
        return self.scope.parent is None

    @property
    def is_outer_write(self) -> bool:
        """Whether it is made from another scope, through `global` or `nonlocal`."""
        return not isinstance(self.node, ast.arg) and scope_of(self.node).function is not self.scope.function


@dataclass(eq=False, slots=True)
class Scope:
    """The variables of a module, a function, a class body or a comprehension."""

    node: ast.AST | None = None
    parent: Scope | None = None
    function: Function | ast.Lambda | None = None
    bindings: dict[str, list[Binding]] = field(default_factory=dict)
    outer_writes: dict[str, list[Binding]] = field(default_factory=dict)
    declared: dict[str, Scope] = field(default_factory=dict)
    live: dict[tuple[str, ast.AST | None], list[Binding]] = field(default_factory=dict)
    """This keeps what `flow.live` has answered."""

    def owner(self, name: str) -> Scope:
        """Returns the scope whose variable this name is."""
        scope = self
        while scope.parent is not None:
            if scope is self or not isinstance(scope.node, ast.ClassDef):
                if name in scope.declared:
                    return scope.declared[name].owner(name)
                if name in scope.bindings:
                    break
            scope = scope.parent
        return scope

    def clear(self) -> None:
        self.bindings, self.outer_writes, self.live = {}, {}, {}

    def all(self, name: str) -> list[Binding]:
        return [*self.bindings.get(name, ()), *self.outer_writes.get(name, ())]


def scope_of(node: ast.AST) -> Scope:
    """Returns the scope in which the node is evaluated."""
    return node.scope  # type: ignore[attr-defined,no-any-return]


def owner_of(name: ast.Name) -> Scope:
    return scope_of(name).owner(name.id)


def binding_at(node: ast.AST) -> Binding | None:
    """Returns the binding that a target or a definition makes."""
    if isinstance(node, ast.Name):
        name = node.id
    elif isinstance(node, Definition):
        name = node.name
    else:
        return None
    return next((binding for binding in scope_of(node).owner(name).all(name) if binding.node is node), None)


def imported_name(binding: Binding) -> str:
    """Returns the dotted name of what an import binds: `a` for `import a.b`, and `a.b` for `from a import b`."""
    alias, statement = binding.node, parent(binding.node)
    assert isinstance(alias, ast.alias)
    if isinstance(statement, ast.ImportFrom):
        return "." * statement.level + ".".join(filter(None, [statement.module, alias.name]))
    return alias.name if alias.asname else binding.name


def submodule_loaded(node: ast.AST) -> str:
    """Returns `a.b` for the alias in `import a.b`, which loads more than the name that it binds. Else it is empty."""
    return node.name if isinstance(node, ast.alias) and "." in node.name and not node.asname else ""


def defaults(code: Code) -> list[tuple[ast.arg, ast.expr]]:
    if isinstance(code, ast.ClassDef):
        return []
    signature = code.args
    positional = [*signature.posonlyargs, *signature.args]
    pairs = [
        *zip(positional[len(positional) - len(signature.defaults) :], signature.defaults, strict=True),
        *zip(signature.kwonlyargs, signature.kw_defaults, strict=True),
    ]
    return [(parameter, value) for parameter, value in pairs if value is not None]


def parameters(function: Function | ast.Lambda) -> list[ast.arg]:
    a = function.args
    return [p for p in (*a.posonlyargs, *a.args, a.vararg, *a.kwonlyargs, a.kwarg) if p is not None]
