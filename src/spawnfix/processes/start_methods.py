"""Which start method is in force: named by an argument, a context, `set_start_method`, or the platform's."""

import ast
from dataclasses import dataclass

from spawnfix.analysis.moments import moments
from spawnfix.analysis.program import Program, fact
from spawnfix.libraries.launchers import MULTIPROCESSING
from spawnfix.semantics.names import imported_name, qualified_name
from spawnfix.semantics.values import constant, origins
from spawnfix.syntax.nodes import Position, argument, function_of, parent, program_of, start, under_main_guard

_WORST_FIRST = ("spawn", "forkserver", "fork")


@dataclass(frozen=True)
class StartMethod:
    name: str
    literal: ast.Constant | None = None
    """The one string in the code that chose it."""
    is_default: bool = False
    """Nothing in the code chose it: it is the platform's."""


def named_method(node: ast.expr) -> StartMethod:
    """The method that a string names. Where there is a choice that includes fork, the author has thought about it."""
    found = origins(node)
    literals = [o for o in found if isinstance(o, ast.Constant) and o.value in _WORST_FIRST]
    names = {str(literal.value) for literal in literals}
    if len(literals) < len(found) or not names or ("fork" in names and len(names) > 1):
        return StartMethod("unknown")
    return StartMethod(min(names, key=_WORST_FIRST.index), literals[0] if len(literals) == 1 else None)


def contexts_behind(node: ast.expr) -> list[ast.Call]:
    """The `get_context(...)` calls whose value this can be."""
    getters = [f"{module}.get_context" for module in MULTIPROCESSING]
    return [o for o in origins(node) if isinstance(o, ast.Call) and qualified_name(o.func) in getters]


def context_method(node: ast.expr) -> StartMethod | None:
    """The method of a `get_context(...)` value; None if it is no context, or the default one."""
    given = [argument(context, "method", 0) for context in contexts_behind(node)]
    found = [named_method(name) for name in given if name is not None and constant(name) is not None]
    if len(found) > 1:
        return StartMethod(found[0].name if len({method.name for method in found}) == 1 else "unknown")
    return found[0] if found else None


@fact
def start_method_calls(program: Program) -> list[ast.Call]:
    return program.calls_to(*(f"{module}.set_start_method" for module in MULTIPROCESSING))


@fact
def imported_setters(program: Program) -> dict[ast.Call, ast.AST]:
    """The calls that the user's own modules make as they are imported, each with the first import statement."""
    found: dict[ast.Call, ast.AST] = {}
    for binding in program.index.imports:
        statement, name = parent(binding.node), imported_name(binding)
        names = (name, name.rpartition(".")[0]) if isinstance(statement, ast.ImportFrom) else (name,)
        for module in filter(None, map(program.neighbour, names)) if not function_of(statement) else ():
            for call in start_method_calls(module):
                if not function_of(call) and not under_main_guard(call):
                    found.setdefault(call, statement)
    return found


def default_method(program: Program, node: ast.AST) -> StartMethod:
    """multiprocessing's default by the time the node last runs."""
    if setters := _setters(program):
        last = moments(node)[-1]
        for position, call in reversed(setters):
            if position <= start(last) and (name := argument(call, "method", 0)):
                method = named_method(name)
                return method if program_of(call) is program else StartMethod(method.name)
    return StartMethod(program.target.default_method, is_default=True)


@fact
def _setters(program: Program) -> list[tuple[Position, ast.Call]]:
    found = [(start(at), call) for call in start_method_calls(program) for at in moments(call)]
    found += [(start(statement), call) for call, statement in imported_setters(program).items()]
    return sorted(found, key=lambda pair: pair[0])
