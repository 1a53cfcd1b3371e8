"""The calls that the parent evidently makes, each with the chain of calls that leads to it.

`parent.calls_before` gives all that the parent could run. This follows only calls that are written out, and so
is fit for telling the user that something does happen.
"""

import ast
from collections import defaultdict
from collections.abc import Iterator

from spawnfix.analysis.moments import moment_of
from spawnfix.analysis.program import Program, fact
from spawnfix.semantics.names import imported_name
from spawnfix.semantics.values import constant, functions_behind, methods, origins
from spawnfix.syntax.conditions import Condition, conditions, contradict, leaves_before
from spawnfix.syntax.flow import loops_around
from spawnfix.syntax.nodes import (
    Function,
    Position,
    called_name,
    end,
    function_of,
    inside,
    program_of,
    start,
    under_main_guard,
)
from spawnfix.syntax.scopes import Binding

Chain = tuple[ast.AST, ...]
"""Calls, and the aliases of imports, from the outermost to the one in question."""


@fact
def chains_from(program: Program, statement: ast.stmt) -> dict[ast.AST, Chain]:
    """The calls and imports that a statement outside all functions sets going, each by the first way found."""
    return _follow(_steps(program).get((statement, False), []), statement)


def chains_in(function: Function | ast.Lambda) -> dict[ast.AST, Chain]:
    """Those that a call of this function sets going."""
    return _follow(_steps(program_of(function)).get((function, True), []), None)


@fact
def called_until(program: Program, position: Position) -> set[ast.AST]:
    """The functions that the statements before a position evidently call."""
    return {
        function
        for statement in program.index.statements
        if start(statement) < position
        for step in chains_from(program, statement)
        if isinstance(step, ast.Call)
        for function in _callees(step, statement)
    }


def calls_ahead_of(call: ast.Call) -> Iterator[ast.Call]:
    """Those that the parent evidently makes before it comes to this call."""
    program, function = program_of(call), function_of(call)
    last = next((s for s in reversed(program.index.statements) if call in chains_from(program, s)), None)
    own: Chain
    if last is None:
        tables, own = [chains_in(function)] if function else [], (call,)
    else:
        tables = [chains_from(program, s) for s in program.index.statements if start(s) <= start(last)]
        own = chains_from(program, last)[call]
    for step, chain in (entry for table in tables for entry in table.items()):
        if isinstance(step, ast.Call) and not is_switched_off(chain) and can_precede(chain, own):
            yield step


def _follow(steps: list[ast.AST], at: ast.stmt | None) -> dict[ast.AST, Chain]:
    found: dict[ast.AST, Chain] = {}
    pending: list[Chain] = [(step,) for step in reversed(steps)]
    while pending:
        chain = pending.pop()
        if chain[-1] not in found:
            found[chain[-1]] = chain
            pending += [(*chain, step) for step in reversed(_next_steps(chain[-1], at))]
    return found


@fact
def _steps(program: Program) -> dict[tuple[ast.AST, bool], list[ast.AST]]:
    """The calls and imports of each top-level statement, and with True of each function's body, as they finish."""
    calls = [call for group in program.index.calls.values() for call in group]
    found: defaultdict[tuple[ast.AST, bool], list[ast.AST]] = defaultdict(list)
    for step in sorted([*calls, *(binding.node for binding in program.index.imports)], key=end):
        function = function_of(step)
        found[function or moment_of(step), function is not None].append(step)
    return found


def _next_steps(step: ast.AST, at: ast.stmt | None) -> list[ast.AST]:
    program = program_of(step)
    if isinstance(step, ast.Call):
        return [inner for f in _callees(step, at) for inner in _steps(program_of(f)).get((f, True), ())]
    module = _imported_modules(program).get(step)
    statements = [s for s in module.index.statements if not under_main_guard(s)] if module else []
    return [inner for s in statements for inner in _steps(program_of(s)).get((s, False), ())]


def _callees(call: ast.Call, at: ast.stmt | None) -> list[ast.AST]:
    if isinstance(call.func, ast.Attribute) and called_name(call) not in _own_names(program_of(call)):
        return []
    found: list[ast.AST] = []
    for code in functions_behind(call.func, at):
        if isinstance(code, ast.ClassDef):
            found += [*methods(code, "__init__"), *methods(code, "__post_init__")]
        else:
            found.append(code)
    for instance in origins(call.func, at):
        for made in origins(instance.func, at) if isinstance(instance, ast.Call) else ():
            found += methods(made, "forward") if isinstance(made, ast.ClassDef) else []
    return found


@fact
def _imported_modules(program: Program) -> dict[ast.AST, Program]:
    return {binding.node: module for binding in program.index.imports if (module := _module_behind(binding))}


def _module_behind(binding: Binding) -> Program | None:
    name, neighbour = imported_name(binding), binding.scope.program.neighbour
    if isinstance(binding.statement, ast.Import) and isinstance(binding.node, ast.alias):
        return neighbour(binding.node.name)
    return neighbour(name) or neighbour(name.rpartition(".")[0])


@fact
def _own_names(program: Program) -> set[str]:
    """The names of the functions, methods and classes that the program and its neighbours define."""
    programs = [program, *_imported_modules(program).values()]
    return {getattr(code, "name", "") for own in programs for code in own.index.inner}


def conditions_of(chain: Chain) -> list[Condition]:
    return [condition for step in chain for condition in conditions(step)]


def is_switched_off(chain: Chain) -> bool:
    """Whether a flag that is always True or False keeps the chain from running."""
    return any(constant(condition.test) is (not condition.holds) for condition in conditions_of(chain))


def can_precede(chain: Chain, other: Chain) -> bool:
    """Whether the end of one chain can be reached before that of another, in one run of the program."""
    if contradict(conditions_of(chain), conditions_of(other)):
        return False
    for depth, (step, theirs) in enumerate(zip(chain, other, strict=False)):
        if step is not theirs:
            if any(loops_around(shared) for shared in chain[:depth]):
                return True
            if leaves_before(step, theirs):
                return False
            return end(step) < end(theirs) or any(inside(step, loop) for loop in loops_around(theirs))
    return False
