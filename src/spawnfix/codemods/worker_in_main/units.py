"""The statements that move as one: a definition, a constant, or a block that chooses between definitions."""

import ast

from spawnfix.analysis.purity import is_immutable
from spawnfix.old import program_of
from spawnfix.program import Program
from spawnfix.syntax.facts import fact
from spawnfix.syntax.flow import always_bound
from spawnfix.syntax.guards import is_main_guard
from spawnfix.syntax.nodes import Definition, moment_of, top_statement
from spawnfix.syntax.scopes import Binding


def unit_of(node: ast.AST) -> ast.stmt:
    choices = _choices(program_of(node))
    return top if choices and (top := top_statement(node)) in choices else moment_of(node)


def names_of(unit: ast.stmt) -> list[str]:
    match unit:
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return [name]
    return [unit.name] if isinstance(unit, Definition) else _choices(program_of(unit))[unit]


def defined_name(unit: ast.stmt) -> str:
    """The name by which a message calls it."""
    return names_of(unit)[0]


def parts_of(unit: ast.stmt) -> list[ast.stmt]:
    """The unit and the statements in its blocks, but none inside a function or class."""
    if not isinstance(unit, ast.If | ast.Try):
        return [unit]
    handlers = (inner for handler in getattr(unit, "handlers", ()) for inner in handler.body)
    inner = (*unit.body, *handlers, *unit.orelse, *getattr(unit, "finalbody", ()))
    return [unit, *(part for statement in inner for part in parts_of(statement))]


def definitions_in(unit: ast.stmt) -> list[Definition]:
    return [part for part in parts_of(unit) if isinstance(part, Definition)]


@fact
def _choices(program: Program) -> dict[ast.stmt, list[str]]:
    """Each `if` or `try` that does nothing but bind the same names, one of them by a definition, in every branch."""
    bound: dict[ast.stmt, list[Binding]] = {}
    for binding in (b for bindings in program.index.globals.bindings.values() for b in bindings):
        if isinstance(top := top_statement(binding.node), ast.If | ast.Try) and not is_main_guard(top):
            bound.setdefault(top, []).append(binding)
    return {
        block: list(dict.fromkeys(b.name for b in sorted(bindings, key=lambda b: b.kind not in ("function", "class"))))
        for block, bindings in bound.items()
        if definitions_in(block)
        and all(map(_only_binds, parts_of(block)))
        and all(always_bound(b, None) for b in bindings)
    }


def _only_binds(statement: ast.stmt) -> bool:
    match statement:
        case ast.If(test=test):
            return is_immutable(test)
        case ast.Assign(targets=[ast.Name()], value=ast.Constant()):
            return True
        case ast.ImportFrom(names=[ast.alias(name="*")]):
            return False
    return isinstance(statement, Definition | ast.Try | ast.Import | ast.ImportFrom | ast.Pass)
