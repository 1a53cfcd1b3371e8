"""When code runs: which statements outside all functions can lead to it."""

import ast
from collections.abc import Iterable

from spawnfix.analysis.program import Program, fact
from spawnfix.semantics.contents import Contents
from spawnfix.semantics.needs import Reach, reach
from spawnfix.semantics.values import lineage
from spawnfix.syntax.flow import Moment
from spawnfix.syntax.nodes import (
    Code,
    Definition,
    Function,
    ancestors,
    function_of,
    outermost_code,
    parent,
    program_of,
    root_name,
    start,
    statement_of,
)
from spawnfix.syntax.scopes import owner_of


def moment_of(node: ast.AST) -> ast.stmt:
    """The statement outside all functions and classes in which the node is written."""
    return statement_of(outermost_code(node) or node)


def names_run_by(statement: ast.stmt) -> list[ast.Name]:
    """The names whose code a statement can set going. A definition only runs decorators, and what it calls."""
    names = program_of(statement).index.reads_in[statement]
    if isinstance(statement, Definition):
        return [n for n in names if function_of(n) is None and _is_called(n)]
    if isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Lambda | ast.Name):
        return []
    return [name for name in names if owner_of(name).parent is None]


def _is_called(name: ast.Name) -> bool:
    return any(
        isinstance(node, ast.Call) or node in getattr(parent(node), "decorator_list", ())
        for node in (name, *ancestors(name))
    )


@fact
def running(program: Program, statement: ast.stmt) -> Reach:
    """All that a statement can run, in this process or in those that it starts."""
    return reach(Contents(), statement, names_run_by(statement))


def statements_leading_to(program: Program, names: Iterable[str]) -> list[ast.stmt]:
    """A quick superset of the statements that can run or hold what these globals are bound to."""
    seen = set(names)
    pending = list(seen)
    found: set[ast.stmt] = set()
    while pending:
        for read in program.index.reads.get(pending.pop(), ()):
            if (statement := moment_of(read)) not in found:
                found.add(statement)
                pending += (new := _affected(program).get(statement, set()) - seen)
                seen |= new
    return sorted(found, key=start)


def names_bound_by(statement: ast.stmt) -> set[str]:
    """The globals that a statement binds, or may put something into."""
    return _affected(program_of(statement)).get(statement, set())


@fact
def _affected(program: Program) -> dict[ast.stmt, set[str]]:
    index = program.index
    targets: list[tuple[ast.AST, str]] = [
        (binding.node, name)
        for table in (index.globals.bindings, index.globals.outer_writes)
        for name, bindings in table.items()
        for binding in bindings
    ]
    changers = [call for calls in index.calls.values() for call in calls if isinstance(parent(call), ast.Expr)]
    imported = {binding.name for binding in index.imports}
    for node in (*index.stores, *(call for call in changers if isinstance(call.func, ast.Attribute))):
        root = root_name(node)
        if root and root.id not in imported and owner_of(root).parent is None:
            targets.append((node, root.id))
    found: dict[ast.stmt, set[str]] = {}
    for target, name in targets:
        found.setdefault(moment_of(target), set()).add(name)
    return found


def moments(node: ast.AST) -> list[Moment]:
    """The statements during which the node can run, in order. [None] if it is in a function that nothing calls."""
    if function_of(node) is None:
        return [moment_of(node)]
    return _calling_moments(program_of(node), node).copy()


@fact
def _calling_moments(program: Program, node: ast.AST) -> list[Moment]:
    home = moment_of(node)
    candidates = _candidates(program, frozenset(names_bound_by(home)))
    found: list[Moment] = [s for s in candidates if may_call(running(program, s), s, node)]
    if not isinstance(home, Definition) and names_run_by(home):
        found.insert(0, home)
    return found or [None]


@fact
def _candidates(program: Program, names: frozenset[str]) -> list[ast.stmt]:
    return statements_leading_to(program, names)


def may_call(code: Reach, statement: ast.stmt, node: ast.AST) -> bool:
    """Whether the node can run; in a method, only if something names that method or a framework may call it."""
    if not code.covers(node):
        return False
    method = next((n for n in reversed(list(ancestors(node))) if isinstance(n, Function)), None)
    if method is None or not isinstance(class_ := parent(method), ast.ClassDef) or method.name.startswith("__"):
        return True
    if sum(len(base.bases) for base in lineage(class_)) >= len(lineage(class_)):
        return True
    uses = program_of(node).index.attributes.get(method.name, ())
    return any(
        code.covers(use) if isinstance(outermost_code(use), Code) else statement_of(use) is statement for use in uses
    )
