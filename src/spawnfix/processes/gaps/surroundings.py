"""The files, the folder and the environment from which a child computes something anew as it imports."""

import ast
from collections.abc import Collection, Iterator

from spawnfix.libraries import effects as table
from spawnfix.libraries.effects import Effect
from spawnfix.processes.environment import environment_reads, environment_writes
from spawnfix.processes.folders import file_makers, folder_changes, lists_files, relative_file_read
from spawnfix.processes.gaps.imported_state import runs_at_import
from spawnfix.processes.gaps.script_globals import Children
from spawnfix.processes.repeated_set_up import writers_of
from spawnfix.project.entry import Entry
from spawnfix.semantics.changes import changes_to
from spawnfix.semantics.classes import own_code
from spawnfix.semantics.defining import run_when_defined
from spawnfix.semantics.effects import call_effect
from spawnfix.semantics.names import calls_to, qualified_name
from spawnfix.semantics.writes import Write
from spawnfix.syntax.flow import resolve
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import (
    Definition,
    ancestors,
    call_of,
    called_name,
    function_of,
    start,
    top_statement,
    walk,
)
from spawnfix.syntax.scopes import Binding


def changed_surroundings(entry: Entry, children: Children, binding: Binding) -> ast.AST | None:
    """Returns where only the parent changes a file, its folder or its environment, on which a global rests."""
    if binding.value is None or not runs_at_import(entry, binding.node):
        return None
    changes: list[ast.AST] = []
    for source in _sources(entry, binding):
        changes += _changes_felt_by(entry, source)
    missed = [node for node in changes if children.is_missed(Write(binding.name, node))]
    return next(iter([*missed, *_made_after_asking(entry, binding.value)]), None)


def _sources(entry: Entry, binding: Binding) -> Iterator[ast.expr]:
    """Yields the values, the tests and the calls at the top level from which the global comes, at any remove."""
    pending = [binding]
    for each in pending:
        tests = [outer.test for outer in ancestors(each.node) if isinstance(outer, ast.If | ast.While)]
        found = [each.value, *tests]
        found += [change.node for change in changes_to(entry, each) if isinstance(change.node, ast.Call)]
        for source in filter(None, found):
            if source is binding.value or (not function_of(source) and runs_at_import(entry, source)):
                yield source
                names = [node for node in walk(source) if isinstance(node, ast.Name) and not function_of(node)]
                earlier = [other for name in names for other in resolve(name) if other.is_global]
                pending += [other for other in dict.fromkeys(earlier) if other not in pending]


def _changes_felt_by(entry: Entry, source: ast.expr) -> Iterator[ast.AST]:
    if isinstance(source, ast.Call) and called_name(source) != "Path" and not function_of(source):
        for path in filter(None, (relative_file_read(entry, node) for node in walk(top_statement(source)))):
            yield from (*calls_to(entry, "os.chdir"), *writers_of(entry, path))
    nodes = walk(source)
    for read in (node for node in nodes if isinstance(node, ast.Call) and called_name(node).startswith("read_")):
        yield from (maker for maker in file_makers(entry.main) if _paths(read.func) & _paths(maker))
    called = [code for node in nodes if isinstance(node, ast.Call) for code in own_code(entry, node.func)]
    if any(lists_files(node) for part in (source, *called) for node in walk(part)):
        yield from file_makers(entry.main)
    for node in nodes:
        if isinstance(node, ast.Call) and _asks_for_folder(entry, node):
            yield from calls_to(entry, "os.chdir")
        yield from _writes_to_variable_read(entry, node, nodes)


def _made_after_asking(entry: Entry, value: ast.expr) -> Iterator[ast.Call]:
    """Yields where the top level goes on to make the very file that it has asked about. A child then finds it."""
    for question in filter(lists_files, walk(value)):
        for maker in file_makers(entry.main):
            if start(maker) > start(value) and runs_at_import(entry, maker) and _paths(question) & _paths(maker):
                yield maker


def _paths(call: ast.AST) -> set[str]:
    """Returns the texts and the variables by which a call names files."""
    nodes = [node for node in walk(call) if isinstance(node, ast.Constant | ast.Name) and not call_of(node)]
    texts = {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}
    names = [node for node in nodes if isinstance(node, ast.Name)]
    return texts | {name.id for name in names if any(each.kind == "assign" for each in resolve(name))}


def _asks_for_folder(entry: Entry, call: ast.Call) -> bool:
    name = qualified_name(entry, call.func) or called_name(call)
    is_reader = name in table.FOLDER_READERS or called_name(call) in ("getcwd", "cwd")
    return is_reader and call_effect(entry, call) is not Effect.NONE


def changes_felt_when_defined(entry: Entry, definition: Definition) -> Iterator[ast.AST]:
    """Yields where the entry changes the variable of the environment, or the folder, that a default or a body reads."""
    nodes = run_when_defined(entry, definition)
    for node in nodes:
        if isinstance(node, ast.Call) and _asks_for_folder(entry, node):
            yield from folder_changes(entry)
        else:
            yield from _writes_to_variable_read(entry, node, nodes)


def _writes_to_variable_read(entry: Entry, name: ast.AST, nodes: Collection[ast.AST]) -> list[ast.AST]:
    """Returns where the entry sets the variable of the environment, if this text names one that the nodes read."""
    variable = name.value if isinstance(name, ast.Constant) else None
    if isinstance(variable, str) and any(read in nodes for read in environment_reads(entry, variable, module_of(name))):
        return [write.node for write in environment_writes(entry, variable)]
    return []
