"""The search behind every question about a value. It follows an expression back to where its value is made.

A step is an expression with the keys that are still to be picked from it. `config["port"]` becomes `config` with the
key "port", then the dict that `config` is bound to, and then that dict's entry.
"""

import ast

from spawnfix.project.entry import Entry
from spawnfix.semantics.classes import members, subclasses
from spawnfix.semantics.moved_code import bindings_behind
from spawnfix.semantics.selection import select
from spawnfix.semantics.target_tests import is_off_target
from spawnfix.semantics.traces import Context, Place, Trace
from spawnfix.semantics.tracing.calls import follow_call
from spawnfix.semantics.tracing.instances import follow_members, follow_receiver
from spawnfix.semantics.tracing.parameters import follow_parameter
from spawnfix.semantics.tracing.search import Search
from spawnfix.semantics.tracing.stretches import follow_stretch
from spawnfix.semantics.tracing.variables import (
    follow_name,
    follow_variable,
)
from spawnfix.syntax.facts import fact
from spawnfix.syntax.functions import (
    class_of_receiver,
)
from spawnfix.syntax.nodes import parent
from spawnfix.syntax.parts import Attribute, Keys, Part, key_of

_MOST_DEPTH = 200
"""One search can need another, for what is called. A chain such as `df = df.dropna()` nests them."""


def trace(entry: Entry, place: Place) -> Trace:
    """Returns where a value comes from. All callers share the result, so none may change it."""
    known, active = _searches(entry)
    if place not in known:
        if place in active or len(active) > _MOST_DEPTH:
            # A value that depends on itself adds nothing that the first round has not found.
            return Trace({place.node: None}, unknown={} if place in active else {place.node: None})
        active.add(place)
        try:
            known[place] = Search(entry, place, trace).finish(_take_step)
        finally:
            active.remove(place)
    return known[place]


@fact
def _searches(entry: Entry) -> tuple[dict[Place, Trace], set[Place]]:
    return {}, set()


def _take_step(search: Search, node: ast.AST, context: Context, keys: Keys) -> None:
    entry = search.entry
    match node:
        case ast.Name() if isinstance(node.ctx, ast.Load) or isinstance(parent(node), ast.AugAssign):
            follow_name(search, node, context, keys)
        case ast.Attribute():
            if bindings := bindings_behind(entry, node, context.at):
                follow_variable(search, bindings, keys)
            else:
                if not keys:
                    search.found.attributes[search.step.place] = None
                search.follow(Part(node.value, (Attribute(node.attr), *keys)))
        case ast.Subscript() if not isinstance(node.slice, ast.Slice):
            for key in search.keys_of(node.slice, key_of(node)):
                search.follow(Part(node.value, (key, *keys)))
        case ast.IfExp() | ast.BoolOp():
            choices = [node.body, node.orelse] if isinstance(node, ast.IfExp) else node.values
            for choice in [each for each in choices if not is_off_target(entry, each)] or choices:
                search.follow(Part(choice, keys))
        case ast.NamedExpr() | ast.Await():
            search.follow(Part(node.value, keys))
        case ast.Call():
            follow_call(search, node, context, keys)
        case ast.arg():
            if class_ := class_of_receiver(node):
                follow_receiver(search, node, class_, context, keys)
            else:
                follow_parameter(search, node, context, keys)
        case ast.ClassDef() if keys and isinstance(keys[0], Attribute):
            if not follow_members(search, members(entry, node, keys[0].name), keys[1:], None):
                search.arrive(search.step.place)
        case ast.Starred() | ast.Subscript() if keys:
            if not follow_stretch(search, node, keys):
                search.choose(select(node, keys))
        case _ if keys:
            search.choose(select(node, keys))
        case _:
            search.arrive(search.step.place)


def classes_of(entry: Entry, origin: Place) -> list[ast.ClassDef]:
    """Returns the program's own classes of which an origin is an instance. For `self`, subclasses count too."""
    if class_ := class_of_receiver(origin.node):
        return [class_, *subclasses(entry, class_)]
    if not isinstance(origin.node, ast.Call):
        return []
    found = []
    for callee in trace(entry, Place(origin.node.func, origin.context)).origins:
        if isinstance(callee.node, ast.ClassDef):
            found.append(callee.node)
    return found
