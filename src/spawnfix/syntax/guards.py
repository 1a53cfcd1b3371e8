"""Tests that tell the main process from its children, such as `if __name__ == "__main__":`, in any spelling."""

import ast
from functools import partial

from spawnfix.syntax.conditions import UNKNOWN, Condition, conditions, evaluate, fails, split
from spawnfix.syntax.facts import fact
from spawnfix.syntax.module import Module, module_of
from spawnfix.syntax.nodes import ancestors, called_name, end, start, walk
from spawnfix.syntax.scopes import owner_of

_MAIN = {"__name__": "__main__", "current_process().name": "MainProcess"}
_PARENT = {"current_process().name": "MainProcess", "parent_process()": None}
_WORKER = {"current_process().name": "Process-1", "parent_process()": "the parent"}
# `parent_process()` is still None while a spawned child imports the script, so it is no guard.
_IMPORTING_CHILD = {"__name__": "__mp_main__", "current_process().name": "SpawnProcess-1"}


def is_guard(node: ast.AST) -> bool:
    """Tells whether this is an `if` that sends the main process and an importing child different ways."""
    return isinstance(node, ast.If) and _main_side(node) is not None


def is_main_guard(node: ast.AST) -> bool:
    """Tells whether this is an `if` whose body the main process always runs, and no importing child does."""
    if not isinstance(node, ast.If) or _main_side(node) is not True:
        return False
    return evaluate(node.test, partial(_look_up, _MAIN)) is True


def guard_of(node: ast.AST) -> ast.If | None:
    """Returns the outermost `if` that keeps importing children away from the node."""
    found = None
    for outer in ancestors(node):
        if isinstance(outer, ast.If) and start(node) > start(outer.test):
            in_body = start(node) <= end(outer.body[-1])
            if _main_side(outer) is in_body:
                found = outer
    return found


def under_main_guard(node: ast.AST) -> bool:
    return guard_of(node) is not None


def is_main_only(node: ast.AST) -> bool:
    """Tells whether a guard, an `and` or an earlier `return` keeps importing children away from the node."""
    return under_main_guard(node) or any(_keeps_children_out(condition) for condition in conditions(node))


def is_child_only(node: ast.AST) -> bool:
    """Tells whether a test such as `if multiprocessing.parent_process():` keeps the parent away from the node."""
    return any(fails(condition, partial(_look_up, _PARENT)) for condition in conditions(node))


def is_parent_only(node: ast.AST) -> bool:
    """Tells whether a test such as `if not multiprocessing.parent_process():` keeps workers away from the node."""
    for condition in conditions(node):
        if fails(condition, partial(_look_up, _WORKER)) and not fails(condition, partial(_look_up, _PARENT)):
            return True
    return False


def children_branch(statement: ast.stmt) -> list[ast.stmt]:
    """Returns what importing children run of a guard: its `else`, or its body if it tests for them."""
    if not isinstance(statement, ast.If) or not is_guard(statement):
        return []
    return statement.orelse if _main_side(statement) else statement.body


def _main_side(choice: ast.If) -> bool | None:
    """Returns True if only the main process enters the body, False if only it enters the `else`, or else None."""
    return _side_in(module_of(choice), choice)


@fact
def _side_in(module: Module, choice: ast.If) -> bool | None:
    for side in (True, False):
        if any(_keeps_children_out(condition) for condition in split(choice.test, side)):
            return side
    return None


def _keeps_children_out(condition: Condition) -> bool:
    if not tells_processes_apart(condition.test):
        return False
    in_child = evaluate(condition.test, partial(_look_up, _IMPORTING_CHILD))
    if in_child is UNKNOWN:
        # The author has thought about children, in a way that cannot be worked out.
        return condition.holds
    return bool(in_child) != condition.holds


def tells_processes_apart(test: ast.expr) -> bool:
    """Tells whether the test looks at `__name__` or at the current process, itself or through a variable."""
    for node in walk(test):
        if isinstance(node, ast.Call) and called_name(node) == "current_process":
            return True
        if isinstance(node, ast.Name):
            if node.id in ("__name__", "__spec__"):
                return True
            named = _named_test(node)
            if named and tells_processes_apart(named):
                return True
    return False


def _named_test(name: ast.Name) -> ast.Compare | None:
    """Returns the comparison in `is_main = __name__ == "__main__"`, if nothing else binds the variable."""
    match owner_of(name).all(name.id):
        case [binding] if isinstance(binding.value, ast.Compare) and binding.position <= start(name):
            return binding.value
    return None


def _look_up(known: dict[str, str | None] | dict[str, str], node: ast.expr) -> object:
    match node:
        case ast.Name() if named := _named_test(node):
            return evaluate(named, partial(_look_up, known))
        case ast.Name():
            return known.get(node.id, UNKNOWN)
        case ast.Call():
            return known.get(f"{called_name(node)}()", UNKNOWN)
        case ast.Attribute(value=ast.Call() as call):
            return known.get(f"{called_name(call)}().{node.attr}", UNKNOWN)
    return UNKNOWN
