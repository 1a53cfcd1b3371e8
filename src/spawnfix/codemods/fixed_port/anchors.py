"""The statement before which one port can be picked for all the ranks of a group."""

import ast

from spawnfix.codemods.fixed_port.rendezvous import Rendezvous
from spawnfix.program import Program
from spawnfix.syntax.flow import loops_around
from spawnfix.syntax.nodes import (
    Function,
    ancestors,
    block_of,
    function_of,
    inside,
    last_word,
    parent,
    statement_of,
    walk,
)


def anchor_of(meetings: list[Rendezvous]) -> ast.stmt | None:
    """Returns the first statement that starts ranks, or None if a lone `Process` leaves the others to someone else."""
    calls = [meeting.launch.call for meeting in meetings]
    anchor = _first_start(meetings)
    if anchor is None:
        return None
    while len(calls) > 1 and not isinstance(parent(anchor), ast.Module | Function):
        if all(is_in_block_of(call, anchor) for call in calls):
            break
        anchor = statement_of(parent(anchor))
    # `%time launch()` reads as two statements on one line.
    return next(statement for statement in block_of(anchor) if statement.lineno == anchor.lineno)


def is_in_block_of(node: ast.AST, statement: ast.stmt) -> bool:
    return any(inside(node, sibling) for sibling in block_of(statement))


def is_in_comprehension(call: ast.Call) -> bool:
    return any(isinstance(outer, ast.ListComp | ast.DictComp | ast.GeneratorExp) for outer in ancestors(call))


def _first_start(meetings: list[Rendezvous]) -> ast.stmt | None:
    first = meetings[0]
    call = first.launch.call
    if not first.launch.launcher.is_one_process:
        return statement_of(call)
    if loop := rank_loop(call):
        return loop
    if len(meetings) > 1 or _parent_is_other_rank(first):
        return statement_of(call)
    return _calling_loop(first.program, call)


def _parent_is_other_rank(meeting: Rendezvous) -> bool:
    """Tells whether the world has two ranks, and the parent goes on to call the worker itself."""
    if meeting.sizes != {"2"}:
        return False
    statement = statement_of(meeting.launch.call)
    block = block_of(statement)
    for later in block[block.index(statement) + 1 :]:
        match later:
            case (
                ast.Expr(value=ast.Call() as call)
                | ast.Assign(value=ast.Call() as call)
                | ast.Return(ast.Call() as call)
            ):
                if any(code in meeting.launch.workers for code in meeting.program.code_behind(call.func)):
                    return True
    return False


def rank_loop(call: ast.Call) -> ast.stmt | None:
    """Returns the outermost loop that starts processes without waiting. One that waits is a loop over launches."""
    found: ast.stmt | None = None
    if is_in_comprehension(call):
        found = statement_of(call)
    for loop in loops_around(call):
        if found and any(map(_is_wait, walk(loop))):
            break
        found = loop
    return found


def _is_wait(node: ast.AST) -> bool:
    """Tells whether this joins a process, rather than strings or paths."""
    match node:
        case ast.Call(func=ast.Attribute(value=owner, attr="join")):
            return not isinstance(owner, ast.Constant) and last_word(owner) != "path"
    return False


def _calling_loop(program: Program, call: ast.Call) -> ast.stmt | None:
    """Returns the loop over ranks in which the one call of the launching function stands."""
    function = function_of(call)
    if not isinstance(function, Function):
        return None
    match program.callers(function):
        case [only]:
            return rank_loop(only)
    return None
