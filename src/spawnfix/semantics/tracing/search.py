"""One search for a value, and the ways in which each of its steps can end."""

import ast
from collections.abc import Callable
from typing import NamedTuple

from spawnfix.project.entry import Entry
from spawnfix.semantics.selection import Selection
from spawnfix.semantics.traces import Context, Place, Trace, place_of
from spawnfix.syntax.conditions import UNKNOWN
from spawnfix.syntax.parts import ANY, Keys, Part

_MOST_STEPS = 600
_MOST_KEYS = 6


class Step(NamedTuple):
    place: Place
    stand_in: ast.AST | None = None
    """This expression asked for the keys, and stands for the value if they cannot be picked."""
    fallback: Place | None = None
    """This is the value if there is no such item."""
    is_sent: bool = False


class Search:
    """Each step either ends, or names the steps that follow it."""

    def __init__(self, entry: Entry, root: Place, trace: Callable[[Entry, Place], Trace]) -> None:
        """`trace` answers the other questions that come up on the way."""
        self._trace = trace
        self.entry = entry
        self.found = Trace()
        self.root = root
        self.step = Step(root, root.node if root.keys else None)
        self.next_steps: list[Step] = []

    def finish(self, take_step: Callable[["Search", ast.AST, Context, Keys], None]) -> Trace:
        pending, seen = [self.step], set()
        while pending:
            self.step = pending.pop()
            if self.step in seen:
                continue
            seen.add(self.step)
            self.entry.spend()
            if len(seen) > _MOST_STEPS or len(self.step.place.keys) > _MOST_KEYS:
                self.give_up()
                continue
            self.next_steps = []
            take_step(self, *self.step.place)
            pending += reversed(self.next_steps)
        if not self.found.nodes and not self.root.keys:
            self.found.nodes[self.root.node] = self.found.unknown[self.root.node] = None
        return self.found

    def follow(
        self,
        part: Part,
        context: Context | None = None,
        *,
        stand_in: ast.AST | None = None,
        fallback: Place | None = None,
        is_sent: bool = False,
    ) -> None:
        """Goes on with another expression, by default in the same context."""
        step = self.step
        place = place_of(self.entry, part, context or step.place.context)
        is_sent = is_sent or step.is_sent
        if part.keys:
            stand_in = step.stand_in or stand_in or step.place.node
            self.next_steps.append(Step(place, stand_in, fallback or step.fallback, is_sent))
            return
        if self.root.keys and step.stand_in is self.root.node:
            self.found.written[part.node] = None
        self.next_steps.append(Step(place, is_sent=is_sent))

    def arrive(self, place: Place) -> None:
        """Ends at an expression that is not followed further. If keys are left, the value is a hidden part of it."""
        if place.keys:
            self.found.wholes[place] = None
        else:
            self.found.origins[place] = None
        self.stand_in(place.node)

    def stand_in(self, node: ast.AST) -> None:
        """Ends with a value that is written nowhere."""
        node = self.step.stand_in or node
        self.found.nodes[node] = None
        if self.step.is_sent:
            self.found.sent.add(node)

    def give_up(self, node: ast.AST | None = None) -> None:
        """Ends without an answer, which makes the whole answer incomplete."""
        self.stand_in(node or self.step.place.node)
        self.found.unknown[node or self.step.place.node] = None

    def choose(self, selection: Selection) -> None:
        if selection is None:
            self.arrive(self.step.place)
            return
        for part in selection:
            self.follow(part)
        if not selection:
            self.fall_back()

    def fall_back(self) -> None:
        """Goes on with the default, because there is no such item."""
        if fallback := self.step.fallback:
            self.next_steps.append(Step(fallback, self.step.stand_in if fallback.keys else None))

    def ask(self, node: ast.AST, context: Context | None = None) -> Trace:
        return self._trace(self.entry, place_of(self.entry, Part(node), context or self.step.place.context))

    def keys_of(self, index: ast.expr, written: object = ANY) -> list[object]:
        """Returns the literals that an index can be, or ANY."""
        if written is not ANY or not isinstance(index, ast.Name | ast.Attribute | ast.Constant):
            return [written]
        found = self.ask(index)
        keys = [literal(node) for node in found.nodes]
        return [ANY] if found.unknown or UNKNOWN in keys else keys


def literal(node: ast.AST) -> object:
    """Returns the value that is written here, or UNKNOWN."""
    match node:
        case ast.Constant():
            return node.value
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int(number) | float(number))):
            return -number
    return UNKNOWN


def literal_of(found: Trace) -> object:
    """Returns the one literal that a value always is, or UNKNOWN."""
    values = [literal(node) for node in found.nodes]
    return values[0] if values and not found.unknown and values.count(values[0]) == len(values) else UNKNOWN


def fixed_literal(found: Trace) -> object:
    """Works like `literal_of`, but leaves a global such as `DEBUG = False` unknown: people change such settings."""
    return UNKNOWN if found.reads_globals else literal_of(found)
