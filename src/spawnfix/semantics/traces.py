"""The records of the value analysis: where an expression is evaluated, and what was found for it."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from spawnfix.project.entry import Entry
from spawnfix.semantics.arguments import Invocation
from spawnfix.syntax.facts import fact
from spawnfix.syntax.flow import Moment
from spawnfix.syntax.functions import Routine
from spawnfix.syntax.nodes import Code, function_of, moment_of
from spawnfix.syntax.parts import Keys, Part
from spawnfix.syntax.scopes import Binding

_MOST_CALLS = 4
"""Arguments are told apart through this many calls. Deeper down, a parameter has the values of all its callers."""


@dataclass(frozen=True, eq=False, slots=True)
class Context:
    """The moment at which an expression is evaluated, and the calls that are known to be under way."""

    at: Moment = None
    function: Routine | None = None
    invocation: Invocation | None = None
    """This call of `function` is under way."""
    caller: Context | None = None
    """The invocation's arguments are evaluated here."""
    receiver: Place | None = None
    """This is the `self` of `function`."""
    outer: Context | None = None
    """`function` was made here, so its free variables are found here."""
    depth: int = 0

    def chain(self) -> Iterator[Context]:
        context: Context | None = self
        while context:
            yield context
            context = context.outer

    def call_of(self, function: ast.AST | None) -> Context | None:
        return next((each for each in self.chain() if each.function is function and each.invocation), None)


class Place(NamedTuple):
    """A part of an expression's value, in one context."""

    node: ast.AST
    context: Context
    keys: Keys = ()


@fact
def context_at(entry: Entry, at: Moment) -> Context:
    return Context(at)


@fact
def context_within(
    entry: Entry,
    caller: Context,
    function: Routine,
    invocation: Invocation | None = None,
    receiver: Place | None = None,
    outer: Context | None = None,
) -> Context:
    """Returns the context inside a function that is called, or that is bound to a receiver."""
    depth = 1 + max(caller.depth, outer.depth - 1 if outer else 0, receiver.context.depth if receiver else 0)
    if depth > _MOST_CALLS or (outer and len(list(outer.chain())) > _MOST_CALLS):
        return context_at(entry, caller.at)
    return Context(caller.at, function, invocation, caller, receiver, outer, depth)


def place_of(entry: Entry, part: Part, context: Context) -> Place:
    """Places a part in a context. What stands outside all functions has its own moment, wherever it is asked from."""
    if function_of(part.node) is None and not isinstance(part.node, ast.arg | Code):
        context = context_at(entry, moment_of(part.node))
    return Place(part.node, context, part.keys)


@dataclass(slots=True)
class Trace:
    """All that is known about where one value comes from. Dicts serve as ordered sets."""

    nodes: dict[ast.AST, None] = field(default_factory=dict)
    """These are the origins, and a stand-in for each value that is written nowhere, such as `args.port`."""
    origins: dict[Place, None] = field(default_factory=dict)
    """These expressions and definitions make the value."""
    wholes: dict[Place, None] = field(default_factory=dict)
    """The value is a part of these, which do not show their parts."""
    additions: dict[tuple[Place, ast.AST, bool], None] = field(default_factory=dict)
    """These are put into the value later. Each comes with the place that does it, and whether it is surely kept."""
    variables: dict[tuple[Binding, Context], None] = field(default_factory=dict)
    """These hold the value itself on its way."""
    written: dict[ast.AST, None] = field(default_factory=dict)
    """If a part was asked for, these expressions are given as that part."""
    sent: set[ast.AST] = field(default_factory=set)
    """These of `nodes` come through the arguments of a launch."""
    unknown: dict[ast.AST, None] = field(default_factory=dict)
    """The search stopped at these, so the answer is incomplete."""
    attributes: dict[Place, None] = field(default_factory=dict)
    """The value was read as these attributes on the way."""
    reads_globals: bool = False
