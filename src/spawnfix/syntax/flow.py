"""Reaching definitions: which bindings of a name can be in effect at a point."""

import ast
from bisect import bisect_right
from operator import attrgetter

from spawnfix.syntax.conditions import in_other_branches
from spawnfix.syntax.guards import is_main_guard
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import (
    Code,
    Loop,
    Position,
    ancestors,
    block_of,
    end,
    function_of,
    inside,
    outermost_code,
    parent,
    start,
    walk,
)
from spawnfix.syntax.scopes import Binding, Scope, owner_of, scope_of

Moment = ast.stmt | None
"""A moment is the statement outside all functions that is running. None says that it is not known which."""

_POSITION = attrgetter("position")


def resolve(name: ast.Name, at: Moment = None) -> list[Binding]:
    """Returns the bindings that this read can see, the likeliest first.

    A function looks globals up when it is called: `at` says when that is. Without it, any time will do.
    """
    scope = scope_of(name)
    owner = scope.owner(name.id)
    if only := _only_binding(owner, name, at):
        return [only]
    if isinstance(owner.node, ast.ClassDef) and owner.parent and not live(owner, name.id, name):
        owner = owner.parent.owner(name.id)
    if owner.node is not None and not isinstance(owner.node, Code):
        return owner.all(name.id)
    if owner.function is scope.function:
        return live(owner, name.id, name)
    if owner.parent is None and at is not None:
        if module_of(at) is not module_of(name):
            return live(owner, name.id, None)
        return _bound_midway(owner, name.id, at) + live(owner, name.id, at)
    holder = outermost_code(name) if owner.parent is None else name
    found = live(owner, name.id, holder)
    later = [b for b in owner.bindings.get(name.id, ()) if b.position > start(holder) and b.kind != "del"]
    return list(dict.fromkeys(found + later))


def is_parameter(node: ast.AST) -> bool:
    """Tells whether this reads a parameter that nothing has bound anew."""
    return isinstance(node, ast.Name) and [binding.kind for binding in resolve(node)] == ["parameter"]


def _only_binding(owner: Scope, name: ast.Name, at: Moment) -> Binding | None:
    """Answers most reads at once: a parameter, or a top-level import or definition, that nothing binds again."""
    bindings = owner.bindings.get(name.id)
    if bindings is None or len(bindings) > 1 or name.id in owner.outer_writes:
        return None
    only = bindings[0]
    if only.kind == "parameter":
        return only
    if at is not None and module_of(at) is not module_of(name):
        at = None
    is_plain = only.kind in ("import", "function", "class") and type(parent(only.statement)) is ast.Module
    return only if is_plain and only.position <= start(name) and (at is None or only.position <= start(at)) else None


def _bound_midway(scope: Scope, name: str, at: ast.stmt) -> list[Binding]:
    """Returns what `:=` and `with ... as` bind while the statement is still calling things."""
    bindings = scope.bindings.get(name, [])
    own = bindings[bisect_right(bindings, start(at), key=_POSITION) : bisect_right(bindings, end(at), key=_POSITION)]
    return [b for b in own if isinstance(parent(b.node), ast.NamedExpr | ast.withitem) and b.statement is at]


def live(scope: Scope, name: str, at: ast.AST | None) -> list[Binding]:
    """Returns the bindings that can be in effect just before `at` runs, or for None at the end; the latest first."""
    if (found := scope.live.get((name, at))) is None:
        found = scope.live[name, at] = _live(scope, name, at)
    return found.copy()


def _live(scope: Scope, name: str, at: ast.AST | None) -> list[Binding]:
    bindings = scope.bindings.get(name, [])
    here = start(at)
    found: list[Binding] = []
    floor: Position = (-1, 0, 0)
    for index in range(bisect_right(bindings, here, key=_POSITION) - 1, -1, -1):
        binding = bindings[index]
        if binding.position < floor:
            break
        if found and _overwrites(found[-1], binding):
            continue
        if at is None or not in_other_branches(binding.statement, at):
            found.append(binding)
            floor = max(floor, _certain_from(binding, here) or floor)
    if at is not None and bindings and bindings[-1].position > here and (loop := _loop_after(at, floor)):
        first, last = start(loop), end(loop)
        found += [b for b in bindings if first < b.position <= last and b not in found]
    return [b for b in (*found, *scope.outer_writes.get(name, ())) if b.kind != "del"]


def _overwrites(later: Binding, earlier: Binding) -> bool:
    """Tells whether no path leaves a branch or a loop with the earlier of two bindings in it still in effect."""
    statement = later.statement
    if not isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign) or not isinstance(later.node, ast.Name):
        return False
    block = block_of(statement)
    if earlier.position <= start(block[0]) or isinstance(parent(later.node), ast.NamedExpr):
        return False
    if any(isinstance(outer, ast.Try | ast.TryStar) for outer in ancestors(statement)):
        return False
    between = (other for other in block if earlier.position <= end(other) < start(statement))
    return not any(isinstance(node, ast.Break | ast.Continue) for other in between for node in walk(other))


def always_bound(binding: Binding, at: ast.AST | None) -> bool:
    """Tells whether every path to `at` passes this binding, or one in a sibling branch."""
    return binding.position <= start(at) and _certain_from(binding, start(at)) is not None


def loops_around(node: ast.AST) -> list[Loop]:
    """Returns the loops that repeat this node within its function, innermost first."""
    function = function_of(node)
    return [outer for outer in ancestors(node) if isinstance(outer, Loop) and function_of(outer) is function]


def is_repeated(node: ast.AST) -> bool:
    """Tells whether a loop or a comprehension can run the node several times in one call of its function."""
    in_comprehension = isinstance(scope_of(node).node, ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp)
    return in_comprehension or bool(loops_around(node))


def is_written_before(node: ast.AST, at: Moment) -> bool:
    """Tells whether the node is written where it can have been passed by the time `at` has run."""
    if at is None or module_of(node) is not module_of(at) or start(node) <= end(at):
        return True
    return any(inside(node, loop) for loop in loops_around(at))


def _loop_after(at: ast.AST, floor: Position) -> Loop | None:
    loops = loops_around(at)
    if isinstance(at, ast.While):
        loops.insert(0, at)
    return next((loop for loop in reversed(loops) if start(loop) > floor), None)


def _certain_from(binding: Binding, here: Position) -> Position | None:
    """Returns the position before which no binding survives to `here`, because of this one."""
    floor = binding.position
    if binding.kind == "parameter":
        return floor
    statement = binding.statement
    if isinstance(binding.node, ast.ExceptHandler | ast.pattern) or binding.kind == "loop":
        last = statement.body[-1] if isinstance(statement, Loop) else binding.node
        return floor if here <= end(last) else None
    while True:
        owner = parent(statement)
        if isinstance(owner, ast.Module | Code) or here <= end(block_of(statement)[-1]):
            return floor
        if isinstance(owner, ast.ExceptHandler):
            owner = parent(owner)
        if not isinstance(owner, ast.stmt):
            return None
        if not _always_runs(owner, statement):
            if not _binds(owner, {b.statement for b in binding.scope.bindings[binding.name]}):
                return None
            floor = start(owner)
        statement = owner


def _always_runs(owner: ast.stmt, statement: ast.stmt) -> bool:
    if isinstance(owner, ast.If):
        return is_main_guard(owner) and block_of(statement) is owner.body
    return isinstance(owner, ast.With | ast.AsyncWith) or (isinstance(owner, ast.Try) and not owner.handlers)


def _binds(statement: ast.stmt, binders: set[ast.stmt]) -> bool:
    """Tells whether no path leaves the statement normally without passing one of `binders`."""
    match statement:
        case ast.If():
            branches = [statement.body, statement.orelse]
        case ast.Try():
            branches = [statement.body + statement.orelse, *(handler.body for handler in statement.handlers)]
        case ast.With() if statement not in binders:
            branches = [statement.body]
        case _:
            return isinstance(statement, ast.Raise) or (statement in binders and not isinstance(statement, Loop))
    return all(any(_binds(inner, binders) for inner in branch) for branch in branches)


def may_be_global(name: ast.Name) -> bool:
    """Tells whether a mention can mean a global. In a class's body, the second `seed` of `seed = seed` does."""
    return owner_of(name).parent is None or any(binding.is_global for binding in resolve(name))
