"""Which statements have to leave the guard for children to see a name, and whether they can."""

import ast
from collections.abc import Collection, Iterable

from spawnfix.cures.global_uses import names_read, names_written, writes_with_stars
from spawnfix.cures.remedy import BlockedError, Blocker
from spawnfix.libraries.containers import ONLY_LOOK
from spawnfix.processes.launches import Launch
from spawnfix.program import Program
from spawnfix.project.importers import importers_of
from spawnfix.semantics.writes import Write, is_same_write
from spawnfix.syntax.facts import fact
from spawnfix.syntax.functions import is_decorator
from spawnfix.syntax.guards import guard_of
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import (
    Definition,
    ancestors,
    called_name,
    end,
    function_of,
    inside,
    name_of,
    parent,
    start,
    statement_of,
)
from spawnfix.syntax.scopes import BUILTINS, owner_of


def hoist(program: Program, names: Iterable[str], settings: Iterable[ast.AST] = ()) -> list[ast.stmt]:
    """Returns all that the parent alone does to these names, with what that needs, in reading order.

    `settings` are calls and assignments that set a library up, and have to leave the guard too.
    It raises BlockedError if those statements would do something else above the guard.
    """
    wanted = list(dict.fromkeys(names))
    chosen: set[ast.stmt] = set()
    for setting in settings:
        statement = _movable_setting(program, setting)
        chosen.add(statement)
        wanted += sorted(names_read(program, statement).difference(wanted))
    for name in wanted:
        for write in _guarded_writes(program, name):
            for statement in _statements_for(program, write):
                chosen.add(statement)
                others = names_read(program, statement) | names_written(program, statement)
                wanted += sorted(others.difference(wanted))
    for name in wanted:
        if _guarded_writes(program, name):
            _check_uses(program, name, chosen)
    return sorted(chosen, key=start)


@fact
def _guarded_writes(program: Program, name: str) -> list[Write]:
    """Returns the writes that the parent makes under the guard, also in a branch for another platform."""
    found = []
    for write in writes_with_stars(program, name):
        is_under_guard = function_of(write.node) is None and guard_of(write.node) is not None
        if is_under_guard or any(route.is_main_only for route in program.routes(write.node)):
            found.append(write)
    return found


# What has to move


def _statements_for(program: Program, write: Write) -> list[ast.stmt]:
    """Returns the statements that make a write, each after the set-up on which its imports can depend."""
    found = []
    for maker in _makers(program, write):
        statement = _movable(program, maker, write.name)
        if statement is None:
            raise BlockedError(_at_run_time(write))
        for set_up in _import_set_up(program, statement):
            if not program.is_repeatable(set_up):
                raise BlockedError(Blocker(f"the import of `{write.name}` depends on {{place}}", set_up))
            found.append(set_up)
        found.append(statement)
    return found


def _movable_setting(program: Program, setting: ast.AST) -> ast.stmt:
    """Returns the statement of a library's setting, if the guard does nothing before it that it could affect."""
    statement, guard = statement_of(setting), guard_of(setting)
    if guard and module_of(setting) is program.main and statement in guard.body and not function_of(setting):
        earlier = guard.body[: guard.body.index(statement)]
        is_first = all(program.is_repeatable(each, surroundings=True) for each in earlier)
        is_harmless = program.is_repeatable(statement) or program.sets_seed(statement)
        if is_first and is_harmless and not any(importers_of(program.project, program.main)):
            return statement
    raise BlockedError(Blocker("it is set up at run time, at {place}", setting))


def _makers(program: Program, write: Write) -> list[ast.AST]:
    """Returns the write itself, or for one inside a function, the decorators that lead there."""
    if function_of(write.node) is None:
        return [write.node]
    firsts = [route.first for route in program.routes(write.node) if route.is_main_only]
    if not all(map(is_decorator, firsts)) or not program.has_all_routes(write.node):
        raise BlockedError(_at_run_time(write))
    return firsts


def _at_run_time(write: Write) -> Blocker:
    function = function_of(write.node)
    if function and write.binding and isinstance(write.node, Definition):
        return Blocker(f"`{write.name}` is defined inside `{name_of(function)}`, at {{place}}", write.node)
    return Blocker(f"`{write.name}` gets its value at run time, at {{place}}", write.node)


def _movable(program: Program, node: ast.AST, name: str) -> ast.stmt | None:
    """Returns the statement of the guard's body that holds the node. A definition can also leave a block in there."""
    guard = guard_of(node)
    if guard is None or not isinstance(parent(guard), ast.Module):
        return None
    own = statement_of(node)
    blocks = [outer for outer in ancestors(own) if outer is not guard]
    whole = statement_of(blocks[-1]) if blocks else own
    if program.is_repeatable(whole):
        return whole
    if len(writes_with_stars(program, name)) > 1 or not program.is_repeatable(own):
        return None
    if isinstance(own, Definition) or all(isinstance(block, ast.With) for block in blocks):
        return own
    return None


def _import_set_up(program: Program, statement: ast.stmt) -> list[ast.stmt]:
    """Returns what the guard does first that an import outside the standard library can depend on."""
    guard = guard_of(statement)
    if guard is None or not program.imports_package(statement):
        return []
    earlier = [each for each in guard.body if end(each) < start(statement)]
    return [each for each in earlier if program.affects_imports(each)]


# What the move would change


def _check_uses(program: Program, name: str, chosen: Collection[ast.stmt]) -> None:
    if use := _filling_use(program, name, chosen) or _early_use(program, name, chosen):
        raise BlockedError(Blocker(f"`{name}` is not yet in its final state when {{place}} uses it", use))
    if later := _write_below_guard(program, name):
        raise BlockedError(Blocker(f"`{name}` gets another value below the guard, at {{place}}", later.node))
    if _changes_what_is_outside(program, name) and (
        importer := next(importers_of(program.project, program.main), None)
    ):
        raise BlockedError(
            Blocker(f"{importer.document.path.name} imports this script, and would see another `{name}`")
        )


def _stays(node: ast.AST, chosen: Collection[ast.stmt]) -> bool:
    return not any(inside(node, statement) for statement in chosen)


def _filling_use(program: Program, name: str, chosen: Collection[ast.stmt]) -> ast.AST | None:
    """Returns a place under the guard where a library is given the variable's object, and may change it."""
    for write in _guarded_writes(program, name):
        if write.binding is None or not isinstance(write.binding.value, ast.List | ast.Dict | ast.Call):
            continue
        for change in program.changes_to(write.binding):
            only_looks = isinstance(change.node, ast.Call) and called_name(change.node) in ONLY_LOOK
            if change.is_evident or only_looks or module_of(change.site) is not program.main:
                continue
            if guard_of(change.site) and _stays(change.site, chosen):
                return change.site
    return None


def _early_use(program: Program, name: str, chosen: Collection[ast.stmt]) -> ast.AST | None:
    """Returns something that stays under the guard, and would see the variable's last value before its time."""
    if len(writes_with_stars(program, name)) == 1 and name not in BUILTINS:
        return None
    reads = [read for read in program.index.reads[name] if owner_of(read).parent is None]
    uses = []
    for read in reads:
        uses += [route.first for route in program.routes(read) if route.is_main_only and _stays(route.first, chosen)]
    for launch in program.every_launch():
        if _can_notice(program, launch, name, reads):
            for site in launch.start_sites or [launch.call]:
                uses += [route.first for route in program.routes(site)]
    last = _guarded_writes(program, name)[-1]
    return next((use for use in uses if start(use) < start(last.node)), None)


def _can_notice(program: Program, launch: Launch, name: str, reads: list[ast.Name]) -> bool:
    """Tells whether any descendant of the launch reads the variable, or has the class that it names."""
    definitions = [binding.node for binding in program.index.globals.all(name)]
    if any(isinstance(node, ast.alias) and program.project.loaded_by(node) for node in definitions):
        return True  # A neighbour's code reads it under a name of its own.
    for each in launch.with_descendants:
        for graph in each.children:
            if any(map(graph.runs, reads)) or any(definition in graph.classes for definition in definitions):
                return True
    return False


def _write_below_guard(program: Program, name: str) -> Write | None:
    """Returns a write further down, with which an importing child would undo those that are hoisted."""
    last = _guarded_writes(program, name)[-1]
    for write in writes_with_stars(program, name):
        if write.replaces and is_same_write(write.node, last.node):
            continue
        for route in program.evident_routes(write.node):
            if not route.is_main_only and any(
                start(own.first) < start(route.first) for own in program.routes(last.node)
            ):
                return write
    return None


def _changes_what_is_outside(program: Program, name: str) -> bool:
    """Tells whether the move gives a variable that exists outside the guard another value there."""
    if all(guard_of(binding.node) for binding in program.index.globals.bindings.get(name, ())):
        return False
    return any(not isinstance(write.node, ast.alias) for write in _guarded_writes(program, name))
