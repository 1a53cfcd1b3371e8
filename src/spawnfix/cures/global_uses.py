"""The globals that a top-level statement reads and writes. They decide which other statements it may pass."""

import ast

from spawnfix.program import Program
from spawnfix.semantics.writes import Write
from spawnfix.syntax.facts import fact
from spawnfix.syntax.flow import may_be_global
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import Definition, ancestors, end, function_of, parent, walk
from spawnfix.syntax.scopes import owner_of, scope_of


@fact
def writes_with_stars(program: Program, name: str) -> list[Write]:
    """Returns the writes to a global in reading order, with the star imports that bind it."""
    return sorted([*program.writes_to(name), *program.star_writes(name)], key=lambda write: end(write.node))


@fact
def names_read(program: Program, statement: ast.stmt) -> set[str]:
    """Returns the globals that must exist for a statement to run, on any platform and through any function."""
    nodes: list[ast.AST] = []
    for node in walk(statement):
        if isinstance(node, ast.Name) and function_of(node) is None:
            nodes.append(node)
        elif isinstance(node, ast.stmt) and scope_of(node).parent is None:
            nodes += [read.name for read in program.needs(node, (), _names_used(program, node)).reads]
            if isinstance(node, Definition):
                nodes += program.run_when_defined(node)
    found = set()
    for node in nodes:
        if not isinstance(node, ast.Name) or module_of(node) is not program.main or not may_be_global(node):
            continue
        # A `del` needs its name as much as a read does.
        if not isinstance(node.ctx, ast.Store) or isinstance(parent(node), ast.AugAssign):
            found.add(node.id)
    return found


def _names_used(program: Program, statement: ast.stmt) -> list[ast.Name]:
    """Returns the names in a statement, without its blocks, whose code it may run."""
    names = program.index.reads_in[statement]
    match statement:
        case ast.Assign(value=ast.Lambda() | ast.Name()):
            return []
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return [name for name in names if function_of(name) is None and _is_in_call(name)]
    return [name for name in names if owner_of(name).parent is None]


def _is_in_call(node: ast.AST) -> bool:
    return any(isinstance(outer, ast.Call) for outer in ancestors(node))


def names_written(program: Program, statement: ast.stmt) -> set[str]:
    """Returns the globals that a statement binds or changes, also through the functions that it calls."""
    return _names_by_writer(program).get(statement, set())


@fact
def _names_by_writer(program: Program) -> dict[ast.AST, set[str]]:
    writes = list(program.all_writes())
    if program.index.star_imports:
        for name in program.index.reads:
            writes += program.star_writes(name)
    found: dict[ast.AST, set[str]] = {}
    for write in writes:
        for first in _top_level_causes(program, write):
            for outer in (first, *ancestors(first)):
                found.setdefault(outer, set()).add(write.name)
    return found


def _top_level_causes(program: Program, write: Write) -> set[ast.AST]:
    """Returns the write itself if it stands at the top level, or else the calls and mentions that may lead to it."""
    if function_of(write.node) is None:
        return {write.node}
    return {route.first for route in program.routes(write.node)}
