"""Places that may change what a script's children have, though no write to one of its globals shows that."""

import ast
from collections.abc import Iterator

from spawnfix.libraries import effects as table
from spawnfix.libraries.containers import ARRAY_PACKAGES, REPORTERS
from spawnfix.libraries.effects import Effect
from spawnfix.processes.gaps.imported_state import runs_at_import
from spawnfix.processes.gaps.script_globals import Children
from spawnfix.processes.gaps.unknown_uses import unknown_uses
from spawnfix.processes.launches import Launch
from spawnfix.processes.primitives import is_shared
from spawnfix.project.entry import Entry
from spawnfix.semantics.changes import Change, How, changes_through, changes_to
from spawnfix.semantics.classes import methods, named_code, own_code
from spawnfix.semantics.definition_changes import changes_to_definition
from spawnfix.semantics.effects import call_effect
from spawnfix.semantics.names import calls_to, qualified_name
from spawnfix.semantics.values import callers, classes_behind, origins
from spawnfix.semantics.writes import keys_read
from spawnfix.syntax.functions import has_decorator, parameter_binding, set_through
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import (
    Definition,
    Function,
    ancestors,
    argument,
    called_name,
    function_of,
    inside,
    last_word,
    parent,
    statement_of,
    walk,
)
from spawnfix.syntax.parts import ANY, EACH, Attribute, Keys, overlap, reach_into
from spawnfix.syntax.scopes import binding_at, defaults, owner_of


def possible_changes(entry: Entry, children: Children, name: str) -> Iterator[ast.AST]:
    """Yields the places that may change what the children read of a global."""
    for call in calls_to(entry, "globals"):
        if any(key in (ANY, name) for key, _ in set_through(call)):
            yield call
    yield from unknown_uses(entry, name)
    reads, made = entry.main.index.reads[name], [binding.value for binding in entry.main.index.globals.all(name)]
    if any(_changes_when_used(entry, value) for value in made if value):
        yield from (read for read in reads if isinstance(parent(read), ast.Call | ast.For | ast.comprehension))
    for read in reads:
        yield from _indirect_changes(entry, read)
    if any(_goes_to_an_optimizer(entry, read) for read in reads):
        yield from entry.main.index.calls["step"]
    parts = [keys_read(read) for read in children.reads[name]]
    for site, given, keys in _library_uses(entry, name):
        if any(overlap(keys, part) for part in parts) and may_hold_state(entry, given):
            yield site


def numbering_look_ups(entry: Entry, name: str) -> list[ast.Name]:
    """Returns the look-ups in a global that gives a new key a value which may depend on the earlier ones."""
    reads, made = entry.main.index.reads[name], [binding.value for binding in entry.main.index.globals.all(name)]
    has_factory = any(last_word(parent(read)) == "default_factory" for read in reads)
    if has_factory or any(_numbers_its_keys(entry, value) for value in made):
        return [read for read in reads if isinstance(parent(read), ast.Subscript)]
    return []


def _changes_when_used(entry: Entry, value: ast.expr) -> bool:
    """Tells whether this makes an iterator, or a model with running statistics."""
    if isinstance(value, ast.Call) and qualified_name(entry, value.func).startswith("itertools."):
        return True
    return any(isinstance(node, ast.Call) and "BatchNorm" in called_name(node) for node in walk(value))


def _indirect_changes(entry: Entry, read: ast.Name) -> Iterator[ast.AST]:
    """Yields where an operator, a library or an object that was made around the value may change it."""
    match parent(read):
        case ast.BinOp() as operation if isinstance(statement_of(read), ast.Expr):
            if classes_behind(entry, read) and not any(isinstance(outer, ast.Call) for outer in ancestors(read)):
                yield operation
        case ast.List() | ast.Tuple() as items if isinstance(mapping := parent(items), ast.Call):
            if qualified_name(entry, mapping.func) == "map" and _changes_its_argument(entry, mapping.args[0]):
                yield mapping
    for call in (*entry.main.index.calls["fit"], *entry.main.index.calls["fit_transform"]):
        fitted = origins(entry, call.func.value) if isinstance(call.func, ast.Attribute) else []
        if any(inside(read, each) for each in fitted) and may_hold_state(entry, read):
            yield call


def _changes_its_argument(entry: Entry, named: ast.expr) -> bool:
    for code in own_code(entry, named):
        first = parameter_binding(code.args.args[0]) if isinstance(code, Function) and code.args.args else None
        if first and any(change.is_evident for change in changes_to(entry, first)):
            return True
    return False


def _goes_to_an_optimizer(entry: Entry, read: ast.Name) -> bool:
    for outer in ancestors(read):
        if isinstance(outer, ast.Call) and qualified_name(entry, outer.func).startswith("torch.optim."):
            weights = argument(outer, "params", 0)
            return weights is not None and inside(read, weights)
    return False


def _numbers_its_keys(entry: Entry, value: ast.expr | None) -> bool:
    if not isinstance(value, ast.Call):
        return False
    factories: list[ast.AST] = [*value.args[:1]] if called_name(value) == "defaultdict" else []
    factories += [method for class_ in classes_behind(entry, value) for method in methods(entry, class_, "__missing__")]
    return any(last_word(node) in ("len", "__len__", "next", "__next__") for each in factories for node in walk(each))


def _library_uses(entry: Entry, name: str) -> Iterator[tuple[ast.AST, ast.AST, Keys]]:
    """Yields each library call that is made for its effect on a global: its site, the object, and its keys."""
    for binding in entry.main.index.globals.all(name):
        for change in changes_to(entry, binding):
            if change.is_evident or module_of(change.site) is not entry.main:
                continue
            match change.node:
                case ast.Call(func=ast.Attribute(value=given, attr=word)):
                    pass
                case ast.Name(ctx=ast.Store()) if binding.value and _may_be_array(entry, binding.value):
                    given, word = binding.value, ""  # This is `row += 1` in a loop over an array.
                case ast.expr() as given:
                    calls = [outer for outer in ancestors(given) if isinstance(outer, ast.Call)]
                    word = called_name(calls[0]) if calls else ""
                case _:
                    continue
            if word not in REPORTERS:
                yield change.site, given, change.keys
    # A method without arguments keeps nothing, so it is not among the changes.
    for read in entry.main.index.reads[name]:
        method, keys = reach_into(read)
        if owner_of(read).parent is not None or not isinstance(method, ast.Attribute) or method.attr in REPORTERS:
            continue
        match parent(method):
            case ast.Call(args=[], keywords=[]) as call if isinstance(parent(call), ast.Expr):
                if not named_code(entry, method):
                    yield call, method.value, keys[:-1]


def _may_be_array(entry: Entry, value: ast.expr) -> bool:
    names = [qualified_name(entry, node.func) for node in walk(value) if isinstance(node, ast.Call)]
    return any(name.startswith(ARRAY_PACKAGES) for name in names)


def may_hold_state(entry: Entry, value: ast.AST) -> bool:
    """Tells whether the value is seen to be an object of this process that can change, and so is no text or number."""
    for origin in origins(entry, value):
        if isinstance(origin, ast.Dict | ast.List | ast.Set | ast.DictComp | ast.ListComp | ast.SetComp):
            return True
        if isinstance(origin, ast.Call) and not is_shared(entry, origin):
            is_plain = called_name(origin) in table.PLAIN_DATA_MAKERS | table.TEXT_MAKERS
            if not is_plain and call_effect(entry, origin) not in Effect.READS_SURROUNDINGS:
                return True
    return False


def closure_changes(entry: Entry, read: ast.Name) -> Iterator[ast.AST]:
    """Yields the places where inner functions change a variable of a closure that is made as the script is imported."""
    scope = owner_of(read)
    for binding in scope.bindings.get(read.id, ()):
        if runs_at_import(entry, binding.statement):
            yield from (setter.node for setter in scope.outer_writes.get(read.id, ()))
            for change in changes_to(entry, binding):
                if change.is_evident and function_of(change.site) is not scope.function:
                    yield change.site


def changes_to_held_objects(launch: Launch) -> Iterator[ast.AST]:
    """Yields the changes to what the children reach through a class, a singleton or a cached function."""
    entry = launch.entry
    for graph in launch.children:
        for code in (*graph.classes, *graph.functions):
            if isinstance(code, ast.Lambda):
                continue
            if isinstance(code, ast.ClassDef) and module_of(code) is entry.main:
                for change in changes_to_definition(entry, code):
                    is_read = any(isinstance(key, Attribute) and key.name in graph.words for key in change.keys[:1])
                    if (is_read or graph.runs(change.site)) and not _names_class(change, code):
                        yield change.site
                yield from _unclear_changes_to_class(entry, code)
            if _gives_one_object(entry, code):
                for call in callers(entry, code):
                    yield from (change.site for change in changes_through(entry, call) if change.is_evident)


def _unclear_changes_to_class(entry: Entry, class_: ast.ClassDef) -> Iterator[ast.AST]:
    """Yields where a library's method of the class, or a loop over an enum, may change it."""
    binding = binding_at(class_)
    for change in changes_to(entry, binding) if binding else ():
        is_registration = isinstance(change.node, ast.Call) and called_name(change.node) == "register"
        if EACH in change.keys or (change.how is How.MAY_KEEP and not is_registration):
            yield change.site


def changes_to_defaults(launch: Launch) -> Iterator[tuple[Function, ast.AST]]:
    """Yields where the children's functions change their own defaults, as in `def number(word, seen={})`."""
    entry = launch.entry
    for function in dict.fromkeys(code for graph in launch.children for code in graph.functions):
        if isinstance(function, Function) and list(defaults(function)):
            for change in changes_to_definition(entry, function):
                if inside(change.site, function):
                    yield function, change.site


def _names_class(change: Change, class_: ast.ClassDef) -> bool:
    """Tells whether this is a write to the class's own name, which the rules follow."""
    return any(isinstance(node, ast.Name) and node.id == class_.name for node in walk(change.site))


def _gives_one_object(entry: Entry, code: Definition) -> bool:
    if isinstance(code, ast.ClassDef):
        return bool(methods(entry, code, "__new__"))
    return has_decorator(code, "cache", "lru_cache")
