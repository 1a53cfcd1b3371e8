"""The steps from a call to its result."""

import ast

from spawnfix.libraries.containers import PICKERS
from spawnfix.semantics.arguments import plain_invocation
from spawnfix.semantics.classes import class_of_super, members
from spawnfix.semantics.names import is_partial, qualified_name
from spawnfix.semantics.selection import select_from_call
from spawnfix.semantics.traces import Context, Place, context_at, context_within, place_of
from spawnfix.semantics.tracing.instances import follow_instance, follow_members
from spawnfix.semantics.tracing.results import follow_results
from spawnfix.semantics.tracing.search import Search
from spawnfix.semantics.tracing.variables import follow_binding
from spawnfix.syntax.flow import live
from spawnfix.syntax.functions import (
    Routine,
)
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import called_name
from spawnfix.syntax.parts import EACH, Attribute, Keys, Part, as_attribute


def follow_call(search: Search, call: ast.Call, context: Context, keys: Keys) -> None:
    entry = search.entry
    if (class_ := class_of_super(call)) and keys and isinstance(keys[0], Attribute):
        receiver = next((each.receiver for each in context.chain() if each.receiver), Place(call, context))
        if follow_members(search, members(entry, class_, keys[0].name, inherited=True), keys[1:], receiver):
            return
    callee = search.ask(call.func)
    search.found.unknown |= callee.unknown
    search.found.reads_globals |= callee.reads_globals
    own = [origin for origin in callee.origins if _follow_own_call(search, call, origin, keys)]
    if len(own) < len(callee.nodes) or not own:
        _follow_library_call(search, call, qualified_name(entry, call.func, context.at), keys)


def _follow_own_call(search: Search, call: ast.Call, callee: Place, keys: Keys) -> bool:
    entry, place = search.entry, search.step.place
    if isinstance(callee.node, ast.ClassDef):
        if keys:
            follow_instance(search, [callee.node], keys)
        else:
            search.arrive(place)
        return True
    if isinstance(callee.node, Routine):
        outer = callee.context if callee.context.function else None
        inner = context_within(entry, place.context, callee.node, plain_invocation(call), None, outer)
        follow_results(search, callee.node, inner, keys)
        return True
    if isinstance(callee.node, ast.Call) and is_partial(entry, callee.node):
        for wrapped in callee.node.args[:1]:
            functions = [node for node in search.ask(wrapped, callee.context).nodes if isinstance(node, Routine)]
            for function in functions:
                invocation = plain_invocation(call).after_partial(callee.node)
                follow_results(search, function, context_within(entry, place.context, function, invocation), keys)
            return bool(functions)
    return False


def _follow_library_call(search: Search, call: ast.Call, name: str, keys: Keys) -> None:
    match name or f".{called_name(call)}", call.args, call.func:
        case "getattr", [owner, attribute, *default], _:
            for key in search.keys_of(attribute):
                _look_up(search, owner, (as_attribute(key), *keys), default)
        case "next", [items, *default], _:
            _look_up(search, items, (EACH, *keys), default)
        case _, [items, *_], _ if name in PICKERS:
            search.follow(Part(items, (EACH, *keys)))
        case ".get" | ".pop" | ".setdefault", [index, *default], ast.Attribute(value=table):
            for key in search.keys_of(index):
                _look_up(search, table, (key, *keys), default)
        case "contextlib.closing" | ".enter_context" | "pytest.param", [value], _:
            search.follow(Part(value, keys))
        case "typing.cast", [_, value], _:
            search.follow(Part(value, keys))
        case "eval", _, _:
            search.give_up()
        case "globals", [], _ if keys and not isinstance(keys[0], Attribute):
            _follow_global(search, call, keys)
        case _ if keys:
            search.choose(select_from_call(call, name, keys))
        case _:
            search.arrive(search.step.place)


def _look_up(search: Search, table: ast.expr, keys: Keys, default: list[ast.expr]) -> None:
    context = search.step.place.context
    fallback = place_of(search.entry, Part(default[0], keys[1:]), context) if default else None
    search.follow(Part(table, keys), fallback=fallback)
    if fallback:
        search.found.additions[fallback, table, True] = None


def _follow_global(search: Search, call: ast.Call, keys: Keys) -> None:
    at = search.step.place.context.at
    bindings = []
    if isinstance(keys[0], str):
        module = module_of(call)
        bindings = live(module.index.globals, keys[0], at if at and module_of(at) is module else None)
    for binding in bindings:
        follow_binding(search, binding, context_at(search.entry, at), keys[1:])
    if not bindings:
        search.give_up()
