"""What the parent changes in the user's other modules. A child that starts afresh imports them as they were."""

import ast
from collections.abc import Iterator
from dataclasses import replace

from spawnfix.processes.gaps.gap import Gap, Lack
from spawnfix.processes.gaps.neighbour_imports import made_anew
from spawnfix.processes.gaps.neighbour_use import (
    home_of_change,
    import_name,
    is_neighbour,
    step_of_parent,
    variables_read,
)
from spawnfix.processes.gaps.notebook import made_by_children
from spawnfix.processes.launches import Launch
from spawnfix.project.entry import Entry
from spawnfix.semantics.changes import changes_to
from spawnfix.semantics.imports import module_named
from spawnfix.semantics.names import calls_to
from spawnfix.semantics.references import imported_modules, references
from spawnfix.semantics.routes import statements_running
from spawnfix.semantics.values import constant, origins
from spawnfix.semantics.writes import keys_read, written_out
from spawnfix.syntax.facts import fact
from spawnfix.syntax.flow import is_parameter, resolve
from spawnfix.syntax.functions import class_of_self, set_through
from spawnfix.syntax.module import Module, module_of
from spawnfix.syntax.nodes import parent
from spawnfix.syntax.parts import ANY, Attribute, overlap
from spawnfix.syntax.scopes import Binding, binding_at


def neighbour_gaps(launch: Launch) -> list[Gap]:
    """Returns a gap for each global of a neighbour that the children read, and that only the parent has changed.

    Its name is the dotted one by which the helper finds the value.
    """
    entry = launch.entry
    if not imported_modules(entry):
        return []
    found: dict[str, Gap] = {}
    changes = _changes(entry, launch)
    set_by_children = {name for name, node, _ in changes if _is_plain_store(node) and launch.offspring_run(node)}
    for name, node, bindings in changes:
        step = step_of_parent(launch, node)
        if step is None or name in set_by_children or (name in found and not found[name].is_lesser):
            continue
        # Children that write to it too may set it up for themselves, or fill a cache.
        is_lesser = any(map(launch.offspring_run, [node, *(binding.node for binding in bindings[1:])]))
        found[name] = Gap(Lack.NEIGHBOUR, name, launch.runs[0], step, elsewhere=bindings, is_lesser=is_lesser)
        if not is_lesser and not launch.is_own and (home := home_of_change(launch, node)):
            found[name] = replace(found[name], home=home, is_doubt=True, is_lesser=True)
    for gap in made_anew(launch):
        found.setdefault(gap.name, gap)
    return list(found.values())


def changed_by_any_cell(launch: Launch) -> list[str]:
    """Returns the children's globals in neighbours that a notebook changes anywhere. A launch may be run again."""
    entry = launch.entry
    if not imported_modules(entry):
        return []
    changes = _changes(entry, launch)
    theirs = {name for name, node, _ in changes if launch.offspring_run(node)}
    return [name for name, node, _ in changes if name not in theirs and statements_running(entry, node)]


def _is_plain_store(node: ast.AST) -> bool:
    return isinstance(node, ast.Attribute) and isinstance(parent(node), ast.Assign)


_Change = tuple[str, ast.AST, tuple[Binding, ...]]


@fact
def _changes(entry: Entry, launch: Launch) -> list[_Change]:
    return [*_changed_variables(launch), *_changed_definitions(launch), *_added_attributes(launch)]


def _changed_variables(launch: Launch) -> Iterator[_Change]:
    entry = launch.entry
    for binding in variables_read(launch):
        home = module_of(binding.node)
        setters = binding.scope.outer_writes.get(binding.name, [])
        nodes = [setter.node for setter in setters]
        if any(map(launch.children_run, nodes)) and binding.name in made_by_children(entry, launch):
            continue
        nodes += [node for key, node in _set_on_modules(entry).get(home, ()) if key in (ANY, binding.name)]
        nodes += _changes_to_what_is_read(launch, binding)
        for node in nodes:
            yield f"{import_name(entry, home)}.{binding.name}", node, (binding, *setters)


def _changes_to_what_is_read(launch: Launch, binding: Binding) -> list[ast.AST]:
    entry = launch.entry
    found = []
    changes = changes_to(entry, binding)
    theirs = [each.keys for each in changes if each.replaces and launch.offspring_run(each.node)]
    for change in changes:
        if any(keys and keys == written_out(keys) == change.keys[: len(keys)] for keys in theirs):
            continue  # The children set this very part for themselves.
        reads = filter(launch.offspring_run, references(entry, binding))
        if change.is_evident and any(overlap(written_out(change.keys), keys_read(read)) for read in reads):
            found.append(change.site)
    return found


def _changed_definitions(launch: Launch) -> Iterator[_Change]:
    entry = launch.entry
    for graph in launch.offspring:
        for code in (*graph.classes, *graph.functions):
            binding = binding_at(code)
            if binding is None or not binding.is_global or not is_neighbour(entry, module_of(code)):
                continue
            for change in changes_to(entry, binding):
                keys = written_out(change.keys)
                word = keys[0].name if keys and isinstance(keys[0], Attribute) else "*"
                if change.is_evident and change.keys and (word == "*" or word in graph.words):
                    yield f"{import_name(entry, module_of(code))}.{binding.name}.{word}", change.site, ()


def _added_attributes(launch: Launch) -> Iterator[_Change]:
    """Yields what is set on a module that has no such variable of its own, or that has a function of that name."""
    entry = launch.entry
    for home, settings in _set_on_modules(entry).items():
        for key, node in settings:
            if not isinstance(key, str) or any(each.kind == "assign" for each in home.index.globals.all(key)):
                continue
            if key in launch.words or any(map(launch.offspring_run, home.index.reads[key])):
                yield f"{import_name(entry, home)}.{key}", node, ()


@fact
def _set_on_modules(entry: Entry) -> dict[Module, list[tuple[object, ast.AST]]]:
    """Returns the places that set an attribute of each neighbour, with its name, or ANY if that is computed."""
    found: dict[Module, list[tuple[object, ast.AST]]] = {}
    for module in (entry.main, *imported_modules(entry)):
        if module is not entry.main and not module.mentions("setattr", "globals()", "vars(", "__dict__", "import "):
            continue
        for home, key, node in _attribute_writes(entry, module):
            if home and is_neighbour(entry, home):
                found.setdefault(home, []).append((key, node))
    return found


def _attribute_writes(entry: Entry, module: Module) -> Iterator[tuple[Module | None, object, ast.AST]]:
    for store in module.index.stores:
        if isinstance(store, ast.Attribute):
            yield _module_behind(entry, store.value), store.attr, store
    for call in calls_to(entry, "setattr", module=module):
        if len(call.args) == 3:
            key = constant(entry, call.args[1])
            yield _module_behind(entry, call.args[0]), key if isinstance(key, str) else ANY, call
    for call in calls_to(entry, "globals", module=module):
        yield from ((module, key, call) for key, _ in set_through(call))
    tables: list[tuple[ast.expr, ast.expr]] = [(each.value, each) for each in module.index.attributes["__dict__"]]
    tables += [(call.args[0], call) for call in calls_to(entry, "vars", module=module) if call.args]
    for owner, table in tables:
        match parent(table):
            case ast.Attribute(attr="update") | ast.Subscript(ctx=ast.Store()):
                yield _module_behind(entry, owner), ANY, table


def _module_behind(entry: Entry, value: ast.expr) -> Module | None:
    """Returns the user's module that a value is, also where a function is given it."""
    candidates = (
        origins(entry, value)
        if isinstance(value, ast.Name) and is_parameter(value) and not class_of_self(resolve(value)[0])
        else [value]
    )
    return next(filter(None, (module_named(entry, each) for each in candidates)), None)
