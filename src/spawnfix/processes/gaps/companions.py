"""The globals that must go along with a value that is sent, because one object is part of both."""

import ast
from collections.abc import Collection

from spawnfix.libraries.effects import GENERATORS
from spawnfix.processes.copies import Sent
from spawnfix.processes.gaps.gap import Gap, Lack
from spawnfix.processes.gaps.imported_state import runs_at_import
from spawnfix.processes.gaps.script_globals import children_of
from spawnfix.processes.gaps.unclear_changes import may_hold_state
from spawnfix.processes.launches import Launch
from spawnfix.project.entry import Entry
from spawnfix.semantics.classes import own_code
from spawnfix.semantics.contents import contents_of_variable
from spawnfix.semantics.names import qualified_name
from spawnfix.semantics.writes import referred_to
from spawnfix.syntax.nodes import called_name, function_of


def companions(launch: Launch, values: Collection[Sent]) -> list[Gap]:
    """Returns a gap for each global that a child would make anew around an object of which it is sent a copy."""
    entry = launch.entry
    children = children_of(entry, launch)
    if children is None or not values:
        return []
    objects = {item for sent in values for item in sent.held.possible if _has_identity(entry, item)}
    names = {sent.name for sent in values}
    aliases = _aliases(entry, names)
    found = []
    for name in sorted(set(children.reads) - names):
        for write in children.bindings_seen(name):
            binding = write.binding
            if binding is None or binding.kind != "assign" or not runs_at_import(entry, binding.node):
                continue
            if name in aliases or (objects and not objects.isdisjoint(contents_of_variable(entry, binding).possible)):
                read, is_held = children.reads[name][0], children.hold_by_default(name)
                gap = Gap(Lack.DOUBLED, name, children.run, binding.node, read=read, is_held=is_held, is_lesser=True)
                found.append(gap)
                break
    return found


def _aliases(entry: Entry, names: set[str]) -> set[str]:
    """Returns the globals that are another name for one of these, or for a part of it that can change."""
    script = entry.main.index.globals
    found: set[str] = set()
    for name in script.bindings:
        for binding in script.all(name):
            for other, _ in referred_to(binding):
                if names & {name, other} and binding.value and may_hold_state(entry, binding.value):
                    found |= {name, other}
    return found


def _has_identity(entry: Entry, item: ast.AST) -> bool:
    """Tells whether the top level makes such an object here."""
    return makes_identity(entry, item) and not function_of(item) and runs_at_import(entry, item)


def makes_identity(entry: Entry, item: ast.AST) -> bool:
    """Tells whether this makes an object that a copy cannot stand for."""
    if not isinstance(item, ast.Call):
        return False
    is_own = any(isinstance(code, ast.ClassDef) for code in own_code(entry, item.func))
    return is_own or called_name(item) in GENERATORS or qualified_name(entry, item.func) == "object"
