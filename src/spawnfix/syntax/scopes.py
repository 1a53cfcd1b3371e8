"""Scopes, and the bindings in them."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from spawnfix.syntax.nodes import (
    Code,
    Function,
    Position,
    statement_of,
)

if TYPE_CHECKING:
    from spawnfix.analysis.program import Program

Kind = Literal["import", "function", "class", "assign", "loop", "with", "parameter", "del", "other"]


@dataclass(eq=False, slots=True)
class Binding:
    """One place where a name is given a value."""

    name: str
    kind: Kind
    node: ast.AST
    """The target, the alias, the parameter or the whole definition."""
    scope: Scope
    position: Position
    """From here on it is in effect."""
    value: ast.expr | None = None
    """What is assigned, looped over or entered; for kind "other", something that the value comes out of."""

    @property
    def statement(self) -> ast.stmt:
        return statement_of(self.node)

    @property
    def is_global(self) -> bool:
        return self.scope.parent is None

    @property
    def is_outer_write(self) -> bool:
        """Made from another scope, through `global` or `nonlocal`."""
        return not isinstance(self.node, ast.arg) and scope_of(self.node).function is not self.scope.function


@dataclass(eq=False, slots=True)
class Scope:
    program: Program
    node: ast.AST | None = None
    parent: Scope | None = None
    function: Function | ast.Lambda | None = None
    bindings: dict[str, list[Binding]] = field(default_factory=dict)
    outer_writes: dict[str, list[Binding]] = field(default_factory=dict)
    declared: dict[str, Scope] = field(default_factory=dict)
    live: dict[tuple[str, ast.AST | None], list[Binding]] = field(default_factory=dict)
    """What `flow.live` has answered."""

    def owner(self, name: str) -> Scope:
        """The scope whose variable this name is."""
        scope = self
        while scope.parent is not None:
            if scope is self or not isinstance(scope.node, ast.ClassDef):
                if name in scope.declared:
                    return scope.declared[name].owner(name)
                if name in scope.bindings:
                    break
            scope = scope.parent
        return scope

    def all(self, name: str) -> list[Binding]:
        return [*self.bindings.get(name, ()), *self.outer_writes.get(name, ())]


def scope_of(node: ast.AST) -> Scope:
    """The scope in which the node is evaluated."""
    return node.scope  # type: ignore[attr-defined,no-any-return]


def owner_of(name: ast.Name) -> Scope:
    return scope_of(name).owner(name.id)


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
