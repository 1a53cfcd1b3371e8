"""The names under which the helper's `inherit` finds what a gap is about."""

import ast

from spawnfix.processes.gaps.gap import Gap, Lack
from spawnfix.project.entry import Entry
from spawnfix.semantics.classes import own_code
from spawnfix.semantics.imports import module_named
from spawnfix.semantics.writes import Write
from spawnfix.syntax.nodes import Function, parent, walk
from spawnfix.syntax.parts import Attribute
from spawnfix.syntax.scopes import submodule_loaded


def names_to_list(gap: Gap) -> list[str]:
    """Returns the gap's own name, or for a class or a module that the child has too, the attributes that differ."""
    entry = gap.run.entry
    if gap.lack is Lack.ARGUMENT:
        return []
    if gap.lack in (Lack.LIBRARY_STATE, Lack.NEIGHBOUR) or entry.in_kernel:
        return [gap.name]
    if any(write.binding and write.name == gap.name for write in gap.writes):
        submodules = [submodule_loaded(write.node) for write in gap.writes]
        return list(dict.fromkeys([gap.name, *filter(None, submodules)]))
    found = [_changed_part(entry, write) for write in gap.writes if write.name == gap.name]
    if len(found) < len(gap.writes) or not found:
        found.append(gap.name)
    return list(dict.fromkeys(found))


def _changed_part(entry: Entry, write: Write) -> str:
    """Follows a write's keys for as long as they lead through modules, classes and functions."""
    name = write.name
    if "." in name:
        return name
    mentions = [node for node in walk(write.node) if isinstance(node, ast.Name) and node.id == name]
    node: ast.AST | None = next(iter(mentions or entry.main.index.reads[name]), None)
    for key in (*write.keys, None):
        if node is None or not (module_named(entry, node) or own_code(entry, node)):
            break
        if not isinstance(key, Attribute):
            # What a function has been told, as by `register`, is in its closure. So all of it has to go.
            is_function = any(isinstance(code, Function) for code in own_code(entry, node))
            return name if is_function else f"{name}.*"
        name = f"{name}.{key.name}"
        outer = parent(node)
        is_deeper = isinstance(outer, ast.Attribute) and outer.attr == key.name and isinstance(outer.ctx, ast.Load)
        node = outer if is_deeper else None
    return name
