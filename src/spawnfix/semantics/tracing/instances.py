"""The steps from an attribute of one of the program's objects to what its class stores there."""

import ast

from spawnfix.libraries.callbacks import CONSTRUCTORS
from spawnfix.project.entry import Entry
from spawnfix.semantics.arguments import given_by_name, plain_invocation
from spawnfix.semantics.changes import changes_to_attribute
from spawnfix.semantics.classes import fields, library_bases, lineage, members, methods, subclasses
from spawnfix.semantics.target_tests import in_effect
from spawnfix.semantics.traces import Context, Place, context_at, context_within, place_of
from spawnfix.semantics.tracing.parameters import calls_of, follow_given
from spawnfix.semantics.tracing.results import follow_results
from spawnfix.semantics.tracing.search import Search
from spawnfix.semantics.tracing.variables import follow_binding, follow_change, follow_changes
from spawnfix.syntax.flow import resolve
from spawnfix.syntax.functions import (
    class_of_method,
    class_of_self,
    function_with,
    has_decorator,
    receives_class,
)
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import Function, argument, called_name, function_of
from spawnfix.syntax.parts import Attribute, Keys, Part, assigned_part
from spawnfix.syntax.scopes import Binding, scope_of


def constructor_context(entry: Entry, class_: ast.ClassDef, instance: Place) -> Context:
    """Returns the context in which the constructor of this very instance runs."""
    for name in ("__init__", "__post_init__"):
        for init in methods(entry, class_, name):
            if isinstance(instance.node, ast.Call):
                call = plain_invocation(instance.node) if name == "__init__" else None
                inner = context_within(entry, instance.context, init, call, instance._replace(keys=()))
                if inner.function is None:
                    # The calls nest too deeply. Forgetting the outer ones keeps other instances' arguments out.
                    inner = context_within(entry, inner, init, call, Place(instance.node, inner))
                return inner
    return context_at(entry, instance.context.at)


def follow_receiver(search: Search, parameter: ast.arg, class_: ast.ClassDef, context: Context, keys: Keys) -> None:
    entry = search.entry
    if receives_class(function_with(parameter)):
        for each in (class_, *subclasses(entry, class_)):
            search.follow(Part(each, keys))
        return
    is_set = False
    if keys and isinstance(keys[0], Attribute):
        is_set = _follow_outside_stores(search, class_, keys[0].name, keys[1:])
    for known in context.chain():
        owner = class_of_method(known.function) if known.function else None
        if known.receiver and known.receiver.node is not parameter and owner and class_ in lineage(entry, owner):
            search.follow(Part(known.receiver.node, keys), known.receiver.context)
            return
    if keys:
        follow_instance(search, [class_, *subclasses(entry, class_)], keys, is_set)
    else:
        search.arrive(search.step.place)


def _follow_outside_stores(search: Search, class_: ast.ClassDef, name: str, rest: Keys) -> bool:
    """Follows `job.name = ...` for a read of `self.name`, and tells whether there is any."""
    steps = len(search.next_steps)
    anywhere = context_at(search.entry, None)
    for module in dict.fromkeys([module_of(class_), search.entry.main]):
        for store in module.index.attributes[name]:
            part = assigned_part(store) if isinstance(store.ctx, ast.Store) else None
            if not part or (isinstance(store.value, ast.Name) and any(map(class_of_self, resolve(store.value)))):
                continue
            for made, context, _ in search.ask(store.value, anywhere).origins:
                makers = search.ask(made.func, context).nodes if isinstance(made, ast.Call) else {}
                if any(isinstance(each, ast.ClassDef) and class_ in lineage(search.entry, each) for each in makers):
                    search.follow(part.item(*rest), anywhere)
    return len(search.next_steps) > steps


def follow_instance(search: Search, classes: list[ast.ClassDef], keys: Keys, is_found: bool = False) -> None:
    entry, place, key = search.entry, search.step.place, keys[0]
    entry.spend(len(classes) // 2)
    for class_ in classes:
        if isinstance(key, Attribute):
            is_found |= _follow_attribute(search, class_, key.name, keys[1:])
        elif isinstance(key, int) and 0 <= key < len(fields(entry, class_)) and library_bases(entry, class_):
            is_found |= _follow_attribute(search, class_, fields(entry, class_)[key], keys[1:])
    if not is_found:
        search.arrive(place)


def _follow_attribute(search: Search, class_: ast.ClassDef, name: str, rest: Keys) -> bool:
    entry, instance = search.entry, search.step.place._replace(keys=())
    is_found = False
    for owner in lineage(entry, class_):
        for change in (*changes_to_attribute(entry, owner, name), *changes_to_attribute(entry, owner, "*")):
            context = context_at(entry, None)
            if getattr(function_of(change.site), "name", "") in CONSTRUCTORS:
                context = constructor_context(entry, class_, instance)
            is_found |= follow_change(search, change, context, (Attribute(name), *rest))
    if name in fields(entry, class_):
        _follow_field(search, class_, name, rest)
        return True
    return follow_members(search, members(entry, class_, name), rest, instance) or is_found


def _follow_field(search: Search, class_: ast.ClassDef, name: str, rest: Keys) -> None:
    entry, (node, context, _) = search.entry, search.step.place
    default = None
    for member in members(entry, class_, name)[-1:]:
        value = member.value
        if isinstance(value, ast.Call) and called_name(value) == "field":
            value = argument(value, "default") or value
        default = place_of(entry, Part(value, rest), context) if value else None
    if isinstance(node, ast.Call):
        calls, is_complete = [(plain_invocation(node), context)], True
    else:
        calls, is_complete = calls_of(search, class_, context_at(entry, None))
    for call, caller in calls:
        follow_given(search, given_by_name(call, name, fields(entry, class_).index(name), rest), call, caller, default)
    if default and not is_complete:
        search.follow(Part(default.node, rest))
    elif not is_complete:
        search.give_up()


def follow_members(search: Search, bindings: list[Binding], rest: Keys, instance: Place | None) -> bool:
    entry, context = search.entry, search.step.place.context
    for binding in in_effect(search.entry, bindings, search.step.place.node):
        method = binding.node
        if not instance or not isinstance(method, Function) or has_decorator(method, "staticmethod", "classmethod"):
            follow_binding(search, binding, context, rest)
            _follow_class_changes(search, binding, rest)
        elif has_decorator(method, "property", "cached_property"):
            follow_results(search, method, context_within(entry, context, method, None, instance), rest)
        elif not has_decorator(method, "setter", "deleter"):
            search.follow(Part(method, rest), context_within(entry, context, method, None, instance))
    return bool(bindings)


def _follow_class_changes(search: Search, member: Binding, rest: Keys) -> None:
    """Follows `Config.rate = ...` for a read of the attribute through an instance or a subclass."""
    class_ = member.scope.node
    if isinstance(class_, ast.ClassDef) and member.kind == "assign":
        for binding in scope_of(class_).owner(class_.name).all(class_.name):
            if binding.node is class_:
                follow_changes(search, binding, context_at(search.entry, None), (Attribute(member.name), *rest))
