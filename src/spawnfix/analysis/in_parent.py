"""What the parent process itself runs, apart from what it only hands to its children."""

import ast
from collections.abc import Callable, Iterator

from spawnfix.analysis.moments import may_call, names_run_by
from spawnfix.analysis.program import Program, fact
from spawnfix.processes.launches import launches
from spawnfix.semantics.contents import Contents
from spawnfix.semantics.names import qualified_name
from spawnfix.semantics.needs import Reach, reach
from spawnfix.semantics.values import given
from spawnfix.syntax.flow import Moment, loops_around, may_precede, resolve
from spawnfix.syntax.nodes import (
    Code,
    Function,
    ancestors,
    arguments,
    end,
    function_of,
    header,
    inside,
    program_of,
    start,
    statement_of,
    walk,
)
from spawnfix.syntax.scopes import Binding

_Test = Callable[[ast.Call], object]


@fact
def run_in_parent(program: Program, statement: ast.stmt) -> Reach:
    """The code that a statement can run in its own process."""
    return reach(Contents(), statement, names_run_by(statement), skip=_only_sent(program))


@fact
def _only_sent(program: Program) -> frozenset[ast.Name]:
    """The mentions of functions that do nothing but hand them to children, directly or through wrappers."""
    sent = {
        node
        for launch in launches(program)
        for send in launch.sends
        for value in (*send.functions, *(() if launch.launcher.family == "loader" else send.data))
        for node in _plain_names(value)
    }
    pending = list(sent)
    while pending:
        for binding in resolve(pending.pop()):
            if binding.kind in ("parameter", "assign") and sent.issuperset(_uses(program, binding)):
                values = given(binding) if binding.kind == "parameter" else [binding.value]
                new = {name for value in values if value for name in _plain_names(value)} - sent
                sent |= new
                pending += new
    return frozenset(sent)


@fact
def _uses(program: Program, binding: Binding) -> list[ast.Name]:
    return [use for use in program.index.reads.get(binding.name, ()) if binding in resolve(use)]


def _plain_names(node: ast.AST) -> Iterator[ast.Name]:
    match node:
        case ast.Name():
            yield node
        case ast.Tuple() | ast.List():
            for element in node.elts:
                yield from _plain_names(element)
        case ast.Call() if qualified_name(node.func) == "functools.partial":
            for value in arguments(node):
                yield from _plain_names(value)
        case ast.Lambda():
            yield from program_of(node).index.reads_in[node]


def calls_before(launch_call: ast.Call, at: Moment, is_wanted: _Test) -> Iterator[tuple[ast.Call, ast.stmt]]:
    """The wanted calls that the parent can have made before a launch, each with the statement that led to it.

    Calls in the launching function count only if they are written before the launch, or in a loop around it.
    """
    program = program_of(launch_call)
    loops = loops_around(launch_call)
    seen: set[ast.AST] = set()
    for statement, calls in _wanted_calls(program, is_wanted):
        if not may_precede(statement, at):
            break
        is_now = statement is at
        for call in calls:
            is_later = is_now and function_of(call) is function_of(launch_call) and end(call) >= end(launch_call)
            if is_later and not any(inside(call, loop) for loop in loops):
                continue
            if call not in seen:
                seen.add(call)
                yield call, statement
    if at is None and (function := function_of(launch_call)):
        for call in _calls_in(program, function):
            if function_of(call) is function and start(call) < start(launch_call) and is_wanted(call):
                yield call, statement_of(call)


@fact
def _wanted_calls(program: Program, is_wanted: _Test) -> list[tuple[ast.stmt, list[ast.Call]]]:
    found = ((s, [call for call in _calls_of(program, s) if is_wanted(call)]) for s in program.index.statements)
    return [(statement, calls) for statement, calls in found if calls]


@fact
def _calls_of(program: Program, statement: ast.stmt) -> list[ast.Call]:
    own = [n for part in header(statement) for n in walk(part) if isinstance(n, ast.Call) and not function_of(n)]
    code = run_in_parent(program, statement)
    inner = [call for found in code.code for call in _calls_in(program, found) if function_of(call)]
    return own + [call for call in inner if may_call(code, statement, call) and not _only_in_children(program, call)]


@fact
def _calls_in(program: Program, code: Code) -> list[ast.Call]:
    return sorted((node for node in walk(code) if isinstance(node, ast.Call)), key=start)


def _only_in_children(program: Program, call: ast.Call) -> bool:
    """Whether the call is in a nested function that is only ever sent."""
    for outer in ancestors(call):
        if isinstance(outer, Function) and function_of(outer):
            uses = [
                use for use in program.index.reads.get(outer.name, ()) if any(b.node is outer for b in resolve(use))
            ]
            if _only_sent(program).issuperset(uses):
                return True
    return False
