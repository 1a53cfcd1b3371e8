"""In which order things happen in one process."""

import ast
from dataclasses import dataclass
from functools import cached_property

from spawnfix.syntax.conditions import Condition, conditions, in_other_branches, leaves_before
from spawnfix.syntax.flow import is_repeated, loops_around
from spawnfix.syntax.guards import is_main_only
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import Position, end, function_of, inside, statement_of, walk
from spawnfix.syntax.scopes import owner_of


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
    def is_repeated(self) -> bool:
        return any(map(is_repeated, self.steps))

    @property
    def position(self) -> tuple[Position, ...]:
        """Routes sort by this as their nodes finish, loops aside."""
        return (*map(_finish, self.steps), (1 << 30, 0, 0))


def precedes(one: Route, other: Route) -> bool:
    """Tells whether the node of one route can have finished before that of the other starts, in one run."""
    if _contradict(one.conditions, other.conditions):
        return False
    for mine, theirs in zip(one.steps, other.steps, strict=False):
        if mine is not theirs:
            return _step_precedes(mine, theirs, one.is_evident and other.is_evident)
        if is_repeated(mine):
            return True
    return False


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


def _contradict(ones: list[Condition], others: list[Condition]) -> bool:
    """Tells whether the two cannot both be met, because they test the same setting."""
    if not ones or not others:
        return False
    claims = [_claim(condition) for condition in others]
    for subject, value, holds in map(_claim, ones):
        for their_subject, their_value, theirs in claims:
            if subject is None or subject != their_subject:
                continue
            if holds != theirs if value == their_value else (value and their_value and holds and theirs):
                return True
    return False


def _claim(condition: Condition) -> tuple[str | None, str, bool]:
    """Returns what is tested, the literal that it is compared with if any, and the outcome."""
    match condition.test:
        case ast.Compare(left=left, ops=[ast.Eq() | ast.NotEq() as operator], comparators=[ast.Constant(value=value)]):
            return _subject(left), repr(value), condition.holds == isinstance(operator, ast.Eq)
    return _subject(condition.test), "", condition.holds


def _subject(test: ast.expr) -> str | None:
    """Returns the same text for two tests of one setting, and None for a variable that can change between them."""
    if "subject" not in test.__dict__:
        names = [node for node in walk(test) if isinstance(node, ast.Name)]
        bindings = [owner_of(name).all(name.id) for name in names]
        is_steady = all(len(own) <= 1 and not any(each.kind == "loop" for each in own) for own in bindings)
        test.__dict__["subject"] = ast.dump(test) if is_steady else None
    found: str | None = test.__dict__["subject"]
    return found
