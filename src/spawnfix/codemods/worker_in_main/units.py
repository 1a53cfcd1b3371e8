"""The statements that move as one: a definition, a constant, or a block that chooses between definitions."""

import ast

from spawnfix.program import Program
from spawnfix.syntax.facts import fact
from spawnfix.syntax.flow import always_bound
from spawnfix.syntax.guards import is_main_guard
from spawnfix.syntax.module import Module, module_of
from spawnfix.syntax.nodes import Definition, moment_of, top_statement
from spawnfix.syntax.scopes import Binding


def unit_of(program: Program, node: ast.AST) -> ast.stmt:
    """Returns the statement that would have to move for this node to move."""
    top = top_statement(node)
    if top in _choosing_blocks(program, module_of(node)):
        return top
    return moment_of(node)


def names_of(unit: ast.stmt) -> list[str]:
    """Returns the globals that a unit binds, its functions and classes first."""
    match unit:
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return [name]
    if isinstance(unit, Definition):
        return [unit.name]
    bindings = _bindings_by_block(module_of(unit))[unit]
    in_order = sorted(bindings, key=lambda binding: binding.kind not in ("function", "class"))
    return list(dict.fromkeys(binding.name for binding in in_order))


def first_name(unit: ast.stmt) -> str:
    """Returns the name by which a message calls the unit."""
    return names_of(unit)[0]


def parts_of(unit: ast.stmt) -> list[ast.stmt]:
    """Returns the unit and the statements in its blocks, but none inside a function or a class."""
    found = [unit]
    if isinstance(unit, ast.If | ast.Try):
        for block in blocks_of(unit):
            for statement in block:
                found += parts_of(statement)
    return found


def blocks_of(statement: ast.stmt) -> list[list[ast.stmt]]:
    """Returns the blocks that run as part of a statement, in reading order."""
    match statement:
        case ast.If() | ast.For() | ast.AsyncFor() | ast.While():
            blocks = [statement.body, statement.orelse]
        case ast.With() | ast.AsyncWith():
            blocks = [statement.body]
        case ast.Try() | ast.TryStar():
            handlers = [handler.body for handler in statement.handlers]
            blocks = [statement.body, *handlers, statement.orelse, statement.finalbody]
        case ast.Match():
            blocks = [case.body for case in statement.cases]
        case _:
            blocks = []
    return [block for block in blocks if block]


def definitions_in(unit: ast.stmt) -> list[Definition]:
    return [part for part in parts_of(unit) if isinstance(part, Definition)]


@fact
def _choosing_blocks(program: Program, module: Module) -> set[ast.stmt]:
    """Returns each `if` and `try` that only binds names, the same in every branch, and one of them by a definition."""
    found = set()
    for block, bindings in _bindings_by_block(module).items():
        if not definitions_in(block) or not all(map(program.only_binds, parts_of(block))):
            continue
        if all(always_bound(binding, None) for binding in bindings):
            found.add(block)
    return found


@fact
def _bindings_by_block(module: Module) -> dict[ast.stmt, list[Binding]]:
    """Returns the globals that are bound in each unindented `if` and `try`, other than a `__main__` guard."""
    found: dict[ast.stmt, list[Binding]] = {}
    for bindings in module.index.globals.bindings.values():
        for binding in bindings:
            top = top_statement(binding.node)
            if isinstance(top, ast.If | ast.Try) and not is_main_guard(top):
                found.setdefault(top, []).append(binding)
    return found
