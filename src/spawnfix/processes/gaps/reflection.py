"""Where a script sets or reads its names and classes without spelling them out, so that no rule can follow."""

import ast
from collections.abc import Iterator

from spawnfix.libraries.effects import READ_NAMES_FROM_TEXT
from spawnfix.processes.gaps.script_globals import Children
from spawnfix.project.entry import Entry
from spawnfix.semantics.names import calls_to, qualified_name
from spawnfix.semantics.writes import Write
from spawnfix.syntax.guards import is_main_only
from spawnfix.syntax.nodes import called_name, where

_FAMILY = ("__bases__", "__mro__", "__subclasses__")


def doubts_about_reflection(entry: Entry, children: Children) -> Iterator[str]:
    """Yields each such place that may make the children differ, as a clause."""
    launch = children.run.launch
    for call in _reads_by_text(entry):
        if launch.offspring_run(call) and any(map(is_main_only, _variable_bindings(entry))):
            yield f"the children call `{called_name(call)}` at {where(call)}, so it is not known what they read"
    for node, act in _changes_by_text(entry, {word for graph in launch.offspring for word in graph.words}):
        if children.is_missed(Write("", node)):
            yield f"only the parent runs {where(node)}, which may {act}"


def _reads_by_text(entry: Entry) -> list[ast.Call]:
    found = list(calls_to(entry, *READ_NAMES_FROM_TEXT))
    for call in calls_to(entry, "getattr", "vars"):
        match call.args:
            case [ast.Subscript(value=table), *_] if qualified_name(entry, table) == "sys.modules":
                found.append(call)
    return found


def _changes_by_text(entry: Entry, childrens_words: set[str]) -> Iterator[tuple[ast.AST, str]]:
    for call in calls_to(entry, "exec"):
        match call.args:
            case [_] | [_, ast.Call(func=ast.Name(id="globals")), *_]:
                yield call, "set any variable"
    if "__subclasses__" in childrens_words:
        for call in calls_to(entry, "type", "types.new_class"):
            if len(call.args) > 1:
                yield call, "make a class that the children look for"
    if calls_to(entry, "setattr"):
        for word in _FAMILY:
            for node in entry.main.index.attributes[word]:
                yield node, "lead to a class that is then changed"


def _variable_bindings(entry: Entry) -> list[ast.AST]:
    script = entry.main.index.globals
    return [binding.node for name in script.bindings for binding in script.all(name)]
