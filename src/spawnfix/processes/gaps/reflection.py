"""Where a script sets or reads its names and classes without spelling them out, so that no rule can follow."""

import ast
from collections.abc import Iterator

from spawnfix.libraries.effects import READ_NAMES_FROM_TEXT
from spawnfix.processes.gaps.script_globals import Children
from spawnfix.project.entry import Entry
from spawnfix.semantics.classes import own_code
from spawnfix.semantics.definition_changes import changes_to_subclasses
from spawnfix.semantics.names import calls_to, qualified_name
from spawnfix.semantics.unnamed_values import classes_made_by_calls
from spawnfix.semantics.writes import Write
from spawnfix.syntax.functions import has_decorator
from spawnfix.syntax.guards import is_main_only
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import ancestors, called_name, where
from spawnfix.syntax.quoted_names import names_in_annotations

_FAMILY = ("__bases__", "__mro__", "__subclasses__")


def doubts_about_reflection(entry: Entry, children: Children) -> Iterator[str]:
    """Yields each such place that may make the children differ, as a clause."""
    launch = children.run.launch
    for call in calls_to(entry, *READ_NAMES_FROM_TEXT):
        if launch.offspring_run(call) and any(map(is_main_only, _variable_bindings(entry))):
            yield f"the children call `{called_name(call)}` at {where(call)}, so it is not known what they read"
    if "get_type_hints" in launch.words:
        yield from _named_in_annotations(entry, children)
    for node, act in _changes_by_text(entry, launch.words):
        if children.is_missed(Write("", node)):
            yield f"only the parent runs {where(node)}, which may {act}"
    for method in entry.main.index.attributes["register"]:
        is_read = isinstance(method.value, ast.Name) and method.value.id in children.reads
        is_read = is_read or not set(own_code(entry, method.value)).isdisjoint(launch.workers)
        if is_read and children.is_missed(Write("", method)) and _has_hidden_registry(entry, method.value):
            yield f"only the parent registers something at {where(method)}, where no value shows it"


def _named_in_annotations(entry: Entry, children: Children) -> Iterator[str]:
    for graph in children.run.launch.children:
        for code in (*graph.classes, *graph.functions):
            for name in sorted(names_in_annotations(code)) if module_of(code) is entry.main else ():
                if any(is_main_only(binding.node) for binding in entry.main.index.globals.all(name)):
                    yield f"the children may look for `{name}`, which only an annotation at {where(code)} names"


def _has_hidden_registry(entry: Entry, owner: ast.expr) -> bool:
    for code in own_code(entry, owner):
        if has_decorator(code, "singledispatch"):
            return True
        if isinstance(code, ast.ClassDef):
            heads = [*code.bases, *(keyword.value for keyword in code.keywords)]
            return any(qualified_name(entry, head).startswith("abc.") for head in heads)
    return False


def _changes_by_text(entry: Entry, childrens_words: set[str]) -> Iterator[tuple[ast.AST, str]]:
    for call in calls_to(entry, "exec"):
        match call.args:
            case [_] | [_, ast.Call(func=ast.Name(id="globals")), *_]:
                yield call, "set any variable"
    if "__subclasses__" in childrens_words:
        for call in classes_made_by_calls(entry):
            yield call, "make a class that the children look for"
        for statement in entry.main.nodes:
            if isinstance(statement, ast.ClassDef) and any(own_code(entry, base) for base in statement.bases):
                yield statement, "make a class that the children look for"
    for store in entry.main.index.stores:
        match store:
            case ast.Attribute(value=ast.Call(func=ast.Name(id="type")) | ast.Attribute(attr="__class__"), attr=word):
                if word in childrens_words and not any(isinstance(outer, ast.ClassDef) for outer in ancestors(store)):
                    yield store, "change a class that the children have"
    for attribute in changes_to_subclasses(entry.main):
        if attribute.attr in childrens_words:
            yield attribute, "change a class that the children have"
    if calls_to(entry, "setattr"):
        for word in _FAMILY:
            for node in entry.main.index.attributes[word]:
                yield node, "lead to a class that is then changed"


def _variable_bindings(entry: Entry) -> list[ast.AST]:
    script = entry.main.index.globals
    return [binding.node for name in script.bindings for binding in script.all(name)]
