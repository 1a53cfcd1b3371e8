"""The steps from a parameter to the arguments of its calls."""

import ast
from functools import partial

from spawnfix.libraries.callbacks import CONSTRUCTORS
from spawnfix.semantics.arguments import Given, Invocation, given_for
from spawnfix.semantics.invocations import invocations, invocations_during
from spawnfix.semantics.traces import Context, Place, context_at, context_within, place_of
from spawnfix.semantics.tracing.search import Search, fixed_literal
from spawnfix.syntax.conditions import UNKNOWN, conditions, fails
from spawnfix.syntax.flow import is_parameter
from spawnfix.syntax.functions import (
    class_of_method,
    function_with,
)
from spawnfix.syntax.nodes import Code, function_of, walk
from spawnfix.syntax.parts import Keys, Part
from spawnfix.syntax.scopes import Binding, defaults

_MOST_CALLS_TOLD_APART = 32


def follow_parameter(search: Search, parameter: ast.arg, context: Context, keys: Keys) -> None:
    entry, function = search.entry, function_with(parameter)
    if not keys and parameter in (function.args.vararg, function.args.kwarg):
        search.arrive(search.step.place)
        return
    default = next((value for own, value in defaults(function) if own is parameter), None)
    fallback = place_of(entry, Part(default, keys), context) if default else None
    calls, is_complete = calls_of(search, function, context)
    for invocation, caller in calls:
        follow_given(search, given_for(entry, parameter, invocation, keys), invocation, caller, fallback)
    if not is_complete:
        if fallback:
            search.follow(Part(fallback.node, keys))
        search.give_up(parameter)


def follow_given(search: Search, given: Given, invocation: Invocation, caller: Context, default: Place | None) -> None:
    for part in given.parts:
        fallback = None if given.is_sure else default
        search.follow(part, caller, fallback=fallback, is_sent=invocation.handover is not None)
    if given.is_supplied:
        search.stand_in(search.step.place.node)
    elif not given.parts and not given.is_sure:
        if default:
            search.follow(Part(default.node, default.keys), default.context)
        elif _is_star(search):
            search.fall_back()
        else:
            search.give_up()


def _is_star(search: Search) -> bool:
    node = search.step.place.node
    return isinstance(node, ast.arg) and node in (function_with(node).args.vararg, function_with(node).args.kwarg)


def calls_of(search: Search, code: Code, context: Context) -> tuple[list[tuple[Invocation, Context]], bool]:
    """Returns the calls that can be under way, each with the context of its arguments, and whether that is all."""
    known = context.call_of(code)
    if known and known.invocation and known.caller:
        return [(known.invocation, known.caller)], True
    calls = invocations_during(search.entry, code, context.at)
    if class_of_method(code):
        calls = _on_own_class(search, code, calls, context)
    nested = [call for call in calls if context.call_of(function_of(call.site))]
    is_complete = bool(nested) or (bool(calls) and invocations(search.entry, code).is_complete)
    return [(call, context) for call in nested or calls], is_complete


def calls_coming_to(search: Search, read: ast.Name, binding: Binding, context: Context) -> list[Context]:
    """Returns a context for each call that comes to a parameter's read, if literal arguments keep others from it."""
    function = function_of(read)
    if binding.kind != "parameter" or function is not binding.scope.node or function is None:
        return []
    tests = [condition for condition in conditions(read) if any(map(is_parameter, walk(condition.test)))]
    if not tests or context.call_of(function) or class_of_method(function):
        return []
    calls, is_complete = calls_of(search, function, context)
    if not is_complete or not 2 <= len(calls) <= _MOST_CALLS_TOLD_APART:
        return []
    found = []
    for invocation, caller in calls:
        inside = context_within(search.entry, caller, function, invocation)
        if not inside.call_of(function):
            return []
        if not any(fails(test, partial(_literal_argument, search, inside)) for test in tests):
            found.append(inside)
    return found if len(found) < len(calls) else []


def _literal_argument(search: Search, inside: Context, node: ast.expr) -> object:
    return fixed_literal(search.ask(node, inside)) if is_parameter(node) else UNKNOWN


def _on_own_class(search: Search, method: Code, calls: list[Invocation], context: Context) -> list[Invocation]:
    """Drops the calls that only share the method's name."""
    evident, doubtful = [], []
    for call in calls:
        if not isinstance(call.callee, ast.Attribute) or getattr(method, "name", "") in CONSTRUCTORS:
            evident.append(call)
            continue
        found = search.ask(call.callee, context_at(search.entry, context.at))
        if method in found.nodes or found.unknown:
            evident.append(call)
        elif not found.origins:
            doubtful.append(call)
    return evident or doubtful
