"""Which statements have to leave the guard for children to see a name, and whether they can."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass

from spawnfix.analysis.scripts.repeatable import affects_imports, imports_package, is_repeatable
from spawnfix.old import (
    MOST_ROUTES,
    Route,
    children_of,
    global_writes,
    importer_of,
    is_parent_only,
    may_fill,
    program_of,
    routes,
    running,
    spawning,
    start_routes,
)
from spawnfix.program import Program
from spawnfix.semantics.writes import Write
from spawnfix.syntax.facts import fact
from spawnfix.syntax.functions import is_decorator
from spawnfix.syntax.guards import guard_of
from spawnfix.syntax.nodes import Definition, ancestors, end, function_of, inside, parent, start, statement_of, where
from spawnfix.syntax.scopes import owner_of, scope_of


@dataclass(frozen=True)
class Hoist:
    statements: tuple[ast.stmt, ...] = ()
    blocker: str | None = None
    """A clause that names what keeps them under the guard."""


def hoist(program: Program, names: Iterable[str]) -> Hoist:
    """All that the parent alone does to these names, with what that needs, if it does the same before the guard."""
    wanted = list(dict.fromkeys(names))
    chosen: dict[ast.stmt, None] = {}
    for name in wanted:
        for write in _guarded_writes(program, name):
            statements = _movable_for(write)
            if not statements:
                return Hoist(blocker=f"`{name}` gets its value at run time, at {where(write.node)}")
            for needed in (each for statement in statements for each in (*_import_set_up(statement), statement)):
                if not is_repeatable(needed):
                    return Hoist(blocker=f"the import of `{name}` depends on {where(needed)}")
                chosen[needed] = None
                wanted += [other for other in sorted(names_read(needed) | names_written(needed)) if other not in wanted]
    for name in wanted:
        if use := _use_in_between(program, name, chosen):
            return Hoist(blocker=f"`{name}` is not yet in its final state when {where(use)} uses it")
        if _changes_what_is_outside(program, name) and (importer := importer_of(program)):
            return Hoist(blocker=f"{importer} imports this script, and would see another `{name}`")
    return Hoist(tuple(sorted(chosen, key=start)))


@fact
def _guarded_writes(program: Program, name: str) -> list[Write]:
    return [write for write in global_writes(program).get(name, ()) if any(map(is_parent_only, routes(write.node)))]


def _changes_what_is_outside(program: Program, name: str) -> bool:
    changes = (w for w in _guarded_writes(program, name) if not (w.binding and w.binding.kind == "import"))
    return any(changes) and not all(guard_of(b.node) for b in program.index.globals.bindings.get(name, ()))


def _movable_for(write: Write) -> list[ast.stmt]:
    """The statements that make the write: its own, or the definitions that a decorator registers."""
    if not function_of(write.node):
        return list(filter(None, [_movable(write.node, write.name)]))
    firsts = [route[0] for route in routes(write.node) if is_parent_only(route)]
    found = [_movable(first, write.name) if is_decorator(first) else None for first in firsts]
    return list(filter(None, found)) if all(found) and len(routes(write.node)) < MOST_ROUTES else []


def _movable(node: ast.AST, name: str) -> ast.stmt | None:
    """The statement of the guard's body that holds the node; a definition can also leave a block in there."""
    guard = guard_of(node)
    if guard is None or not isinstance(parent(guard), ast.Module):
        return None
    own = statement_of(node)
    blocks = [outer for outer in ancestors(own) if outer is not guard]
    whole = statement_of(blocks[-1]) if blocks else own
    if is_repeatable(whole):
        return whole
    is_alone = len(global_writes(program_of(own))[name]) == 1
    always_runs = all(isinstance(block, ast.With) for block in blocks)
    return own if is_alone and is_repeatable(own) and (always_runs or isinstance(own, Definition)) else None


def _import_set_up(statement: ast.stmt) -> list[ast.stmt]:
    """What the guard does first that an import outside the standard library can depend on."""
    guard = guard_of(statement)
    if guard is None or not imports_package(statement):
        return []
    return [earlier for earlier in guard.body if end(earlier) < start(statement) and affects_imports(earlier)]


def names_read(statement: ast.stmt) -> set[str]:
    """The globals that a statement reads as it runs, also through the functions that it calls."""
    program = program_of(statement)
    found = set()
    for inner in ast.walk(statement):
        if isinstance(inner, ast.Name) and inner in _global_reads(program) and not function_of(inner):
            found.add(inner.id)
        elif isinstance(inner, ast.stmt) and scope_of(inner).parent is None:
            reads = running(program, inner).reads
            found |= {read.name.id for read in reads if read.name in _global_reads(program)}
    return found


@fact
def _global_reads(program: Program) -> set[ast.Name]:
    reads = (read for reads in program.index.reads.values() for read in reads)
    return {read for read in reads if owner_of(read).parent is None}


def names_written(statement: ast.stmt) -> set[str]:
    """The globals that a statement binds or changes, also through the functions that it calls."""
    return _written(program_of(statement)).get(statement, set())


@fact
def _written(program: Program) -> dict[ast.AST, set[str]]:
    found: dict[ast.AST, set[str]] = {}
    for name, writes in global_writes(program).items():
        for first in {route[0] for write in writes for route in _ways_to(write)}:
            for outer in (first, *ancestors(first)):
                found.setdefault(outer, set()).add(name)
    return found


def _ways_to(write: Write) -> list[Route]:
    """By calls, and through the function that a decorator's factory returns."""
    return [*routes(write.node, calls_only=True), *(route for route in routes(write.node) if is_decorator(route[0]))]


def _use_in_between(program: Program, name: str, chosen: dict[ast.stmt, None]) -> ast.AST | None:
    """Something that stays under the guard, and would see another value or may change the variable itself."""
    writes = _guarded_writes(program, name)
    if not writes:
        return None
    reads = [read for read in program.index.reads.get(name, ()) if read in _global_reads(program)]
    uses = [route[0] for read in reads for route in routes(read) if is_parent_only(route)]
    uses = [use for use in uses if not any(inside(use, statement) for statement in chosen)]
    is_mutable = any(w.binding and isinstance(w.binding.value, ast.List | ast.Dict | ast.Call) for w in writes)
    if is_mutable and (lent := [use for use in uses if isinstance(use, ast.Name) and may_fill(use)]):
        return lent[0]
    if len(global_writes(program)[name]) == 1:
        return None
    for launch in spawning(program):
        if name in children_of(program, launch).reads:
            uses += [route[0] for route in start_routes(program, launch)]
    return next((use for use in uses if start(use) < start(writes[-1].node)), None)
