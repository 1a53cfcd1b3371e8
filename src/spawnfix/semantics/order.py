"""In which order things happen in one process."""

import ast
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from spawnfix.libraries.callbacks import STEADY_QUESTIONS
from spawnfix.syntax.conditions import Condition, conditions, in_other_branches, leaves_before
from spawnfix.syntax.facts import fact
from spawnfix.syntax.flow import is_repeated, loops_around, resolve
from spawnfix.syntax.functions import Routine
from spawnfix.syntax.guards import is_main_only
from spawnfix.syntax.module import Module, module_of
from spawnfix.syntax.nodes import Position, called_name, end, function_of, inside, last_word, start, statement_of, walk
from spawnfix.syntax.parts import key_of, may_be_same, reach_into
from spawnfix.syntax.scopes import Binding


@dataclass(frozen=True)
class Route:
    """One way in which a node comes to run. A node in a function that is called twice has two."""

    steps: tuple[ast.AST, ...]
    """These are the calls and imports that lead to the node, from the outermost, and then the node itself."""
    is_evident: bool = True
    """Every call is written out. Otherwise one is only likely, as that of a callback or a hook is."""

    @property
    def first(self) -> ast.AST:
        return self.steps[0]

    @property
    def node(self) -> ast.AST:
        return self.steps[-1]

    @cached_property
    def conditions(self) -> list[Condition]:
        """All of these must hold for the route to be taken."""
        return [condition for step in self.steps for condition in conditions(step)]

    @property
    def tests(self) -> list[ast.expr]:
        """These are the tests of the branches that the route goes into."""
        return [condition.test for condition in self.conditions if not condition.is_exit]

    @property
    def is_main_only(self) -> bool:
        """Whether a `__main__` guard, in any spelling, keeps a child that imports the script off this route."""
        return any(is_main_only(step) for step in self.steps if module_of(step) is module_of(self.first))

    @property
    def is_parent_only(self) -> bool:
        """Whether importing the module does not take this route: it is guarded, or begins with a call from outside."""
        return self.is_main_only or function_of(self.first) is not None

    @property
    def is_repeated(self) -> bool:
        return any(map(is_repeated, self.steps))

    @property
    def position(self) -> tuple[Position, ...]:
        """Routes sort by this as their nodes finish, loops aside."""
        return (*map(_finish, self.steps), (1 << 30, 0, 0))


def precedes(one: Route, other: Route) -> bool:
    """Tells whether the node of one route can have finished before that of the other starts, in one run."""
    if _contradict(one, other):
        return False
    for mine, theirs in zip(one.steps, other.steps, strict=False):
        if mine is not theirs:
            return _step_precedes(mine, theirs, one.is_evident and other.is_evident)
        if is_repeated(mine):
            return True
    return False


def parting_function(one: Route, other: Route) -> Routine | None:
    """Returns the innermost function during a single call of which both routes are taken."""
    for mine, theirs in zip(one.steps, other.steps, strict=False):
        if mine is not theirs:
            return function_of(mine) if function_of(mine) is function_of(theirs) else None
    return None


def _step_precedes(mine: ast.AST, theirs: ast.AST, is_evident: bool) -> bool:
    if function_of(mine) is not function_of(theirs) or module_of(mine) is not module_of(theirs):
        # A module's top level runs before its functions. Two functions that one call can enter are alternatives.
        return function_of(mine) is None or (function_of(theirs) is not None and not is_evident)
    if any(inside(mine, loop) for loop in loops_around(theirs)):
        return True
    if in_other_branches(mine, theirs) or leaves_before(mine, theirs):
        return False
    return _finish(mine) < _finish(theirs) or (_finish(mine) == _finish(theirs) and inside(mine, theirs))


def _finish(node: ast.AST) -> Position:
    """Returns where a node is done. A target is assigned only once the value to its right has been computed."""
    is_target = isinstance(node, ast.Name | ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load)
    if is_target and isinstance(statement := statement_of(node), ast.Assign | ast.AnnAssign | ast.AugAssign):
        cell, line, column = end(statement)
        return cell, line, column + 1
    return end(node)


class _Claim(NamedTuple):
    """What a route takes one test to have said."""

    subject: Hashable
    literal: str
    """This is what the subject is compared with, or "" if it is tested for truth."""
    holds: bool

    def contradicts(self, other: "_Claim") -> bool:
        if self.subject != other.subject:
            return False
        if self.literal == other.literal:
            return self.holds != other.holds
        return bool(self.literal and other.literal) and self.holds and other.holds


def _contradict(one: Route, other: Route) -> bool:
    """Tells whether the two cannot both be taken, because they need one setting to be two things."""
    if not one.conditions or not other.conditions:
        return False
    theirs = _claims(other)
    return any(claim.contradicts(rival) for claim in _claims(one) for rival in theirs)


def _claims(route: Route) -> list[_Claim]:
    found = []
    for depth, step in enumerate(route.steps):
        for condition in conditions(step):
            tested, literal, holds = condition.test, "", condition.holds
            match tested:
                case ast.Compare(ops=[ast.Eq() | ast.NotEq() as operator], comparators=[ast.Constant(value=value)]):
                    tested, literal, holds = tested.left, repr(value), holds == isinstance(operator, ast.Eq)
            if variables := _steady_variables(module_of(tested), tested):
                # A local variable is the same one only within one call.
                call = route.steps[:depth] if any(each and not each.is_global for each in variables) else ()
                found.append(_Claim((ast.dump(tested), variables, call), literal, holds))
    return found


@fact
def _steady_variables(module: Module, tested: ast.expr) -> tuple[Binding | None, ...]:
    """Returns the variables of an expression that stays the same, and nothing if it can change.

    None stands for one that is only looked into, as `args` is in `args.debug`. Functions pass such settings around.
    """
    found: list[Binding | None] = []
    for node in walk(tested):
        if isinstance(node, ast.Call) and called_name(node) not in STEADY_QUESTIONS:
            return ()
        if isinstance(node, ast.Attribute | ast.Subscript) and _is_ever_set(module, node):
            return ()
        if isinstance(node, ast.Name):
            bindings = resolve(node)
            if len(bindings) > 1 or any(binding.kind == "loop" or loops_around(binding.node) for binding in bindings):
                return ()
            is_whole = bindings and reach_into(node)[0] is node
            found.append(bindings[0] if is_whole else None)
    return tuple(found)


def _is_ever_set(module: Module, read: ast.Attribute | ast.Subscript) -> bool:
    """Tells whether the module can change such a part, other than by setting it once above the read."""
    stores: list[ast.AST] = []
    for store in module.index.stores:
        if isinstance(read, ast.Attribute) and isinstance(store, ast.Attribute) and store.attr == read.attr:
            stores.append(store)
        elif isinstance(read, ast.Subscript) and isinstance(store, ast.Subscript):
            is_same_table = last_word(store.value) == last_word(read.value)
            stores += [store] if is_same_table and may_be_same(key_of(store), key_of(read)) else []
    return len(stores) > 1 or any(conditions(store) or start(store) > start(read) for store in stores)
