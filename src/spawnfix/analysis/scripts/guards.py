"""What a script runs only as the main process, and what each child runs again as it imports the script."""

import ast
import re
from collections.abc import Iterator

from spawnfix.analysis.program import Program, fact
from spawnfix.processes.launches import launch_calls
from spawnfix.semantics.names import qualified_name
from spawnfix.semantics.values import functions_behind, lineage, origins
from spawnfix.syntax.flow import loops_around, resolve
from spawnfix.syntax.nodes import (
    Function,
    ancestors,
    arguments,
    block_of,
    end,
    function_of,
    inside,
    parent,
    program_of,
    start,
    statement_of,
)

Route = tuple[ast.AST, ...]
"""How a node comes to run: a node outside all functions, the calls in between, and the node itself."""

MOST_ROUTES = 16
_RUNNERS = frozenset({"fire.Fire", "typer.run", "absl.app.run", "tyro.cli", "jsonargparse.CLI", "defopt.run"})
# `parent_process()` does not tell: it is still None while a spawned child imports the script.
_ASKS_WHICH_PROCESS = re.compile(r"(?<!\.)\b__name__\b|current_process|\b__spec__\b")


def is_guard(node: ast.AST) -> bool:
    """Whether this is an `if` that tells the main process from its children, in any spelling."""
    if not isinstance(node, ast.If):
        return False
    names = [n for n in ast.walk(node.test) if isinstance(n, ast.Name)]
    tests = [node.test, *(b.value for n in names for b in resolve(n) if isinstance(b.value, ast.Compare))]
    return any(_ASKS_WHICH_PROCESS.search(ast.unparse(test)) for test in tests)


def guard_of(node: ast.AST) -> ast.If | None:
    """The outermost `if` that keeps children from running the node."""
    guards = _guards(program_of(node))
    for outer in reversed(list(ancestors(node))):
        if isinstance(outer, ast.If) and guards.get(outer) == (start(node) <= end(outer.body[-1])):
            return outer
    return None


@fact
def _guards(program: Program) -> dict[ast.If, bool]:
    """Each with whether the main process takes its first branch."""
    if not _ASKS_WHICH_PROCESS.search(program.text):
        return {}
    trees = [source.parsed.tree for source in program.sources if source.parsed.tree and program.index]
    found = [n for tree in trees for n in ast.walk(tree) if isinstance(n, ast.If) and is_guard(n)]
    return {guard: not _is_for_children(ast.unparse(guard.test)) for guard in found}


def _is_for_children(test: str) -> bool:
    return re.search(r"__name__ != '__main__'|^not |== '__mp_main__'$|!= 'MainProcess'", test) is not None


def is_parent_only(route: Route) -> bool:
    return any(guard_of(node) or _follows_exit(node) or _is_guarded_operand(node) for node in route)


def children_branch(statement: ast.stmt) -> list[ast.stmt]:
    """What children run of a guard: its `else`, or its body if it tests for them."""
    guards = _guards(program_of(statement))
    if not isinstance(statement, ast.If) or statement not in guards:
        return []
    return statement.orelse if guards[statement] else statement.body


def _is_guarded_operand(node: ast.AST) -> bool:
    """As in `__name__ == "__main__" and main()`."""
    for inner in (node, *ancestors(node)):
        if not isinstance(inner, ast.expr):
            break
        match parent(inner):
            case ast.BoolOp(op=op, values=[test, *_]) if inner is not test:
                if_true = isinstance(op, ast.And)
            case ast.IfExp(test=test, body=body) if inner is not test:
                if_true = inner is body
            case _:
                continue
        if _ASKS_WHICH_PROCESS.search(asked := ast.unparse(test)) and if_true != _is_for_children(asked):
            return True
    return False


def _follows_exit(node: ast.AST) -> bool:
    """Whether children have left by now, as after `if __name__ != "__main__": return`."""
    return any(
        not is_main and end(guard) < start(node) and inside(node, parent(guard))
        for guard, is_main in _guards(program_of(node)).items()
        if isinstance(guard.body[-1], ast.Return)
    )


def routes(node: ast.AST, *, calls_only: bool = False) -> list[Route]:
    """The ways in which the process that runs the script gets to a node, without starting another process.

    Unless `calls_only`, a function that is handed to anything, as in `schedule(main)`, counts as called there.
    """
    found: list[Route] = []
    pending: list[Route] = [(node,)]
    entered: dict[ast.AST, int] = {}
    while pending and len(found) < MOST_ROUTES:
        route = pending.pop(0)
        function = function_of(route[0])
        if function is None:
            found.append(route)
        elif isinstance(function, Function) and entered.setdefault(function, 0) < MOST_ROUTES:
            entered[function] += 1
            uses = _uses(program_of(function), function, calls_only)
            pending += [(use, *route) for use in uses if use not in route]
    return found


@fact
def _uses(program: Program, function: Function, calls_only: bool) -> list[ast.AST]:
    owner, index = parent(function), program.index
    if isinstance(owner, ast.ClassDef) and function.name == "__init__":
        heirs = [c for c in index.inner if isinstance(c, ast.ClassDef) and owner in lineage(c)]
        return [call for c in heirs for call in index.calls.get(c.name, ()) if c in origins(call.func)]
    if isinstance(owner, ast.ClassDef):
        behind = {call: functions_behind(call.func) for call in index.calls.get(function.name, ())}
        return [call for call, known in behind.items() if function in known or not (known or calls_only)]
    found: list[ast.AST] = []
    for name in index.reads.get(function.name, ()):
        if any(binding.node is function for binding in resolve(name)):
            holder = parent(name)
            if isinstance(holder, ast.Call) and (holder.func is name or qualified_name(holder.func) in _RUNNERS):
                found.append(holder)
            elif is_decorator(name) or (not calls_only and name not in _handed_to_launches(program)):
                found.append(name)
    return found


def is_decorator(node: ast.AST) -> bool:
    return node in getattr(parent(node), "decorator_list", ())


@fact
def _handed_to_launches(program: Program) -> set[ast.AST]:
    calls = [call for launch in launch_calls(program) for call in (launch.call, *launch.tasks)]
    return {node for call in calls for value in arguments(call) for node in ast.walk(value)}


def comes_before(one: Route, other: Route) -> bool:
    """Whether one route can have been taken by the time the other is."""
    for first, second in zip(one, other, strict=False):
        if first is not second:
            if _in_other_branches(first, second):
                return False
            return _finish(first) <= _finish(second) or any(inside(first, loop) for loop in loops_around(second))
    return False


def _finish(node: ast.AST) -> tuple[int, int, int]:
    """A target is assigned only once the value to its right has been computed."""
    is_target = not isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
    statement = statement_of(node)
    if is_target and not hasattr(statement, "body"):
        cell, line, column = end(statement)
        return cell, line, column + 1
    return end(node)


def _in_other_branches(one: ast.AST, other: ast.AST) -> bool:
    mine = dict(_branches(one))
    return any(mine.get(choice, block) is not block for choice, block in _branches(other))


def _branches(node: ast.AST) -> Iterator[tuple[ast.If, list[ast.stmt]]]:
    for inner in (node, *ancestors(node)):
        if isinstance(inner, ast.stmt) and isinstance(choice := parent(inner), ast.If):
            yield choice, block_of(inner)


def tests_on(route: Route) -> list[ast.expr]:
    """The tests that decide whether the route is taken."""
    return [outer.test for node in route for outer in ancestors(node) if isinstance(outer, ast.If | ast.IfExp)]
