"""The search behind every question about a value. It follows an expression back to where its value is made.

A step is an expression with the keys that are still to be picked from it. `config["port"]` becomes `config` with the
key "port", then the dict that `config` is bound to, and then that dict's entry.
"""

import ast
from typing import NamedTuple

from spawnfix.libraries.callbacks import CONSTRUCTORS
from spawnfix.project.entry import Entry
from spawnfix.semantics.arguments import Given, Invocation, given_by_name, given_for, plain_invocation
from spawnfix.semantics.changes import Change, How, changes_to, changes_to_attribute
from spawnfix.semantics.classes import class_of_super, fields, library_bases, lineage, members, methods, subclasses
from spawnfix.semantics.invocations import invocations, invocations_during
from spawnfix.semantics.moved_code import bindings_behind
from spawnfix.semantics.names import exported, qualified_name, starred_libraries
from spawnfix.semantics.selection import Selection, select, select_from_call, unordered
from spawnfix.semantics.target_tests import is_off_target, is_sure_on_target
from spawnfix.semantics.traces import Context, Place, Trace, context_at, context_within, place_of
from spawnfix.syntax.conditions import UNKNOWN
from spawnfix.syntax.facts import fact
from spawnfix.syntax.flow import live, resolve
from spawnfix.syntax.functions import (
    Routine,
    class_of_method,
    class_of_receiver,
    class_of_self,
    function_with,
    has_decorator,
    returned,
    set_through_globals,
    yields,
)
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import Code, Function, argument, called_name, function_of, parent
from spawnfix.syntax.parts import ANY, EACH, Attribute, Keys, Part, as_attribute, assigned_part, key_of, may_be_same
from spawnfix.syntax.scopes import Binding, defaults, imported_name, scope_of

_MOST_STEPS = 600
_MOST_KEYS = 6
_MOST_DEPTH = 200
"""One search can need another, for what is called. A chain such as `df = df.dropna()` nests them."""


class _Step(NamedTuple):
    place: Place
    stand_in: ast.AST | None = None
    """This expression asked for the keys, and stands for the value if they cannot be picked."""
    fallback: Place | None = None
    """This is the value if there is no such item."""
    is_sent: bool = False


def trace(entry: Entry, place: Place) -> Trace:
    """Returns where a value comes from. All callers share the result, so none may change it."""
    known, active = _searches(entry)
    if place not in known:
        if place in active or len(active) > _MOST_DEPTH:
            # A value that depends on itself adds nothing that the first round has not found.
            return Trace({place.node: None}, unknown={} if place in active else {place.node: None})
        active.add(place)
        try:
            known[place] = _Search(entry, place).finish()
        finally:
            active.remove(place)
    return known[place]


@fact
def _searches(entry: Entry) -> tuple[dict[Place, Trace], set[Place]]:
    return {}, set()


def literal_of(found: Trace) -> object:
    """Returns the one literal that a value always is, or UNKNOWN."""
    values = [_literal(node) for node in found.nodes]
    return values[0] if values and not found.unknown and values.count(values[0]) == len(values) else UNKNOWN


def _literal(node: ast.AST) -> object:
    match node:
        case ast.Constant():
            return node.value
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int(number) | float(number))):
            return -number
    return UNKNOWN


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


def constructor_context(entry: Entry, class_: ast.ClassDef, instance: Place) -> Context:
    """Returns the context in which the constructor of this very instance runs."""
    for name in ("__init__", "__post_init__"):
        for init in methods(entry, class_, name):
            if isinstance(instance.node, ast.Call):
                call = plain_invocation(instance.node) if name == "__init__" else None
                return context_within(entry, instance.context, init, call, instance._replace(keys=()))
    return context_at(entry, instance.context.at)


class _Search:
    def __init__(self, entry: Entry, root: Place) -> None:
        self._entry = entry
        self._found = Trace()
        self._root = root
        self._step = _Step(root, root.node if root.keys else None)
        self._next: list[_Step] = []

    def finish(self) -> Trace:
        pending, seen = [self._step], set()
        while pending:
            self._step = pending.pop()
            if self._step in seen:
                continue
            seen.add(self._step)
            self._entry.spend()
            if len(seen) > _MOST_STEPS or len(self._step.place.keys) > _MOST_KEYS:
                self._give_up()
                continue
            self._next = []
            self._take_step(*self._step.place)
            pending += reversed(self._next)
        if not self._found.nodes and not self._root.keys:
            self._found.nodes[self._root.node] = self._found.unknown[self._root.node] = None
        return self._found

    # What a step can come to.

    def _follow(
        self,
        part: Part,
        context: Context | None = None,
        *,
        stand_in: ast.AST | None = None,
        fallback: Place | None = None,
        is_sent: bool = False,
    ) -> None:
        step = self._step
        place = place_of(self._entry, part, context or step.place.context)
        is_sent = is_sent or step.is_sent
        if part.keys:
            stand_in = step.stand_in or stand_in or step.place.node
            self._next.append(_Step(place, stand_in, fallback or step.fallback, is_sent))
            return
        if self._root.keys and step.stand_in is self._root.node:
            self._found.written[part.node] = None
        self._next.append(_Step(place, is_sent=is_sent))

    def _arrive(self, place: Place) -> None:
        """Ends at an expression that is not followed further. If keys are left, the value is a hidden part of it."""
        if place.keys:
            self._found.wholes[place] = None
        else:
            self._found.origins[place] = None
        self._stand_in(place.node)

    def _stand_in(self, node: ast.AST) -> None:
        node = self._step.stand_in or node
        self._found.nodes[node] = None
        if self._step.is_sent:
            self._found.sent.add(node)

    def _give_up(self, node: ast.AST | None = None) -> None:
        self._stand_in(node or self._step.place.node)
        self._found.unknown[node or self._step.place.node] = None

    def _choose(self, selection: Selection) -> None:
        if selection is None:
            self._arrive(self._step.place)
            return
        for part in selection:
            self._follow(part)
        if not selection:
            self._fall_back()

    def _fall_back(self) -> None:
        if fallback := self._step.fallback:
            self._next.append(_Step(fallback, self._step.stand_in if fallback.keys else None))

    def _ask(self, node: ast.AST, context: Context | None = None) -> Trace:
        return trace(self._entry, place_of(self._entry, Part(node), context or self._step.place.context))

    # Expressions.

    def _take_step(self, node: ast.AST, context: Context, keys: Keys) -> None:
        entry = self._entry
        match node:
            case ast.Name() if isinstance(node.ctx, ast.Load) or isinstance(parent(node), ast.AugAssign):
                self._name(node, context, keys)
            case ast.Attribute():
                if bindings := bindings_behind(entry, node, context.at):
                    self._variable(bindings, keys)
                else:
                    self._follow(Part(node.value, (Attribute(node.attr), *keys)))
            case ast.Subscript() if not isinstance(node.slice, ast.Slice):
                for key in self._keys_of(node.slice, key_of(node)):
                    self._follow(Part(node.value, (key, *keys)))
            case ast.IfExp() | ast.BoolOp():
                choices = [node.body, node.orelse] if isinstance(node, ast.IfExp) else node.values
                for choice in [each for each in choices if not is_off_target(entry, each)] or choices:
                    self._follow(Part(choice, keys))
            case ast.NamedExpr() | ast.Await():
                self._follow(Part(node.value, keys))
            case ast.Call():
                self._call(node, context, keys)
            case ast.arg():
                self._parameter(node, context, keys)
            case ast.ClassDef() if keys and isinstance(keys[0], Attribute):
                if not self._members(members(entry, node, keys[0].name), keys[1:], None):
                    self._arrive(self._step.place)
            case _ if keys:
                self._choose(select(node, keys))
            case _:
                self._arrive(self._step.place)

    def _keys_of(self, index: ast.expr, written: object = ANY) -> list[object]:
        """Returns the literals that an index can be, or ANY."""
        if written is not ANY or not isinstance(index, ast.Name | ast.Attribute | ast.Constant):
            return [written]
        found = self._ask(index)
        keys = [_literal(node) for node in found.nodes]
        return [ANY] if found.unknown or UNKNOWN in keys else keys

    # Variables.

    def _name(self, name: ast.Name, context: Context, keys: Keys) -> None:
        entry = self._entry
        bindings = bindings_behind(entry, name, context.at)
        is_set_unseen = False
        if not any(binding.kind != "assign" or not binding.is_global for binding in bindings):
            for key, part in set_through_globals(module_of(name)):
                if key == name.id and part:
                    self._follow(part.item(*keys), context_at(entry, None))
                    is_set_unseen = True
                elif key is ANY and not qualified_name(entry, name):
                    self._give_up()
        if bindings:
            self._variable(bindings, keys)
        elif qualified_name(entry, name) or starred_libraries(entry, module_of(name)) or name.id == "get_ipython":
            self._arrive(self._step.place)
        elif not is_set_unseen:
            self._give_up()

    def _variable(self, bindings: list[Binding], keys: Keys) -> None:
        entry, context = self._entry, self._step.place.context
        for binding in self._in_effect(bindings):
            own = context
            if binding.is_global and binding.kind != "import":
                self._found.reads_globals = True
                if binding.kind not in ("function", "class") or keys:
                    own = context_at(entry, None)
            self._binding(binding, own, keys)
            if binding.kind == "import":
                continue
            if not keys:
                self._found.variables[binding, own] = None
            # Another module can rebind a global, as in `settings.RATE = 2`.
            if keys or (binding.is_global and binding.value and module_of(binding.node) is not entry.main):
                self._changes_of(binding, own, keys)

    def _in_effect(self, bindings: list[Binding]) -> list[Binding]:
        """Drops the bindings that never run on the target, and those that a test of it surely replaces."""
        if len(bindings) == 1:
            return bindings
        found: list[Binding] = []
        for binding in bindings:
            if any(_replaces(self._entry, later, binding, self._step.place.node) for later in found):
                continue
            if binding.kind == "parameter" or not is_off_target(self._entry, binding.node):
                found.append(binding)
        return found or bindings

    def _binding(self, binding: Binding, context: Context, keys: Keys) -> None:
        entry, holder = self._entry, parent(binding.node)
        if binding.kind in ("function", "class", "parameter"):
            self._follow(Part(binding.node, keys), context)
        elif binding.kind == "import":
            module = entry.imported(module_of(binding.node), imported_name(binding))
            inner = exported(entry, module, keys[0].name) if module and keys and isinstance(keys[0], Attribute) else []
            for each in inner:
                self._binding(each, context_at(entry, None), keys[1:])
            if not inner:
                self._arrive(self._step.place)
        elif isinstance(holder, ast.AugAssign):
            self._augmented(holder, context, keys)
        elif part := assigned_part(binding.node):
            self._follow(part.item(*keys), context, stand_in=binding.node)
        else:
            self._stand_in(binding.node)

    def _augmented(self, statement: ast.AugAssign, context: Context, keys: Keys) -> None:
        if not keys or isinstance(keys[0], Attribute):
            self._stand_in(statement.target)
        for side in (statement.target, statement.value):
            if not keys:
                self._found.additions[place_of(self._entry, Part(side, (EACH,)), context), statement, True] = None
            elif side is statement.target or not isinstance(keys[0], Attribute):
                self._follow(Part(side, unordered(keys)), context)

    def _changes_of(self, binding: Binding, context: Context, keys: Keys) -> None:
        # What a library made is not fully known anyway, so other modules are not opened to see what they do to it.
        is_written_out = not isinstance(binding.value, ast.Call) and binding.kind != "parameter"
        for change in changes_to(self._entry, binding, is_written_out):
            self._change(change, context, keys)

    def _change(self, change: Change, context: Context, keys: Keys) -> bool:
        """Takes in what a change does to the part that is asked for. Tells whether it sets that part."""
        if not all(map(may_be_same, change.keys, keys)) or is_off_target(self._entry, change.node):
            return False
        rest = keys[len(change.keys) :]
        if len(change.keys) > len(keys) or (not rest and change.how is not How.SETS):
            for value in change.values:
                place = place_of(self._entry, value, context)
                self._found.additions[place, change.site, change.is_evident and change.site is change.node] = None
            if len(change.keys) == len(keys) and not change.replaces and not isinstance(change.node, ast.Call):
                self._stand_in(change.node)
            return False
        if change.how is How.ALTERS or (change.how is How.SETS and change.keys[-1:] == (ANY,) and EACH in keys):
            self._stand_in(change.node)
        if change.how not in (How.SETS, How.MERGES):
            return False
        for value in change.values:
            self._follow(value.item(*(unordered(rest) if change.how is How.MERGES else rest)), context)
        return bool(change.values)

    # Parameters.

    def _parameter(self, parameter: ast.arg, context: Context, keys: Keys) -> None:
        entry, function = self._entry, function_with(parameter)
        if class_ := class_of_receiver(parameter):
            self._receiver(parameter, class_, context, keys)
            return
        if not keys and parameter in (function.args.vararg, function.args.kwarg):
            self._arrive(self._step.place)
            return
        default = next((value for own, value in defaults(function) if own is parameter), None)
        fallback = place_of(entry, Part(default, keys), context) if default else None
        calls, is_complete = self._calls_of(function, context)
        for invocation, caller in calls:
            self._take(given_for(entry, parameter, invocation, keys), invocation, caller, fallback)
        if not is_complete:
            if fallback:
                self._follow(Part(fallback.node, keys))
            self._give_up(parameter)

    def _take(self, given: Given, invocation: Invocation, caller: Context, default: Place | None) -> None:
        for part in given.parts:
            fallback = None if given.is_sure else default
            self._follow(part, caller, fallback=fallback, is_sent=invocation.handover is not None)
        if given.is_supplied:
            self._stand_in(self._step.place.node)
        elif not given.parts and not given.is_sure:
            if default:
                self._follow(Part(default.node, default.keys), default.context)
            elif self._is_star():
                self._fall_back()
            else:
                self._give_up()

    def _is_star(self) -> bool:
        node = self._step.place.node
        return isinstance(node, ast.arg) and node in (function_with(node).args.vararg, function_with(node).args.kwarg)

    def _calls_of(self, code: Code, context: Context) -> tuple[list[tuple[Invocation, Context]], bool]:
        """Returns the calls that can be under way, each with the context of its arguments, and whether that is all."""
        known = context.call_of(code)
        if known and known.invocation and known.caller:
            return [(known.invocation, known.caller)], True
        calls = invocations_during(self._entry, code, context.at)
        if class_of_method(code):
            calls = self._on_own_class(code, calls, context)
        nested = [call for call in calls if context.call_of(function_of(call.site))]
        is_complete = bool(nested) or (bool(calls) and invocations(self._entry, code).is_complete)
        return [(call, context) for call in nested or calls], is_complete

    def _on_own_class(self, method: Code, calls: list[Invocation], context: Context) -> list[Invocation]:
        """Drops the calls that only share the method's name."""
        evident, doubtful = [], []
        for call in calls:
            if not isinstance(call.callee, ast.Attribute) or getattr(method, "name", "") in CONSTRUCTORS:
                evident.append(call)
                continue
            found = self._ask(call.callee, context_at(self._entry, context.at))
            if method in found.nodes or found.unknown:
                evident.append(call)
            elif not found.origins:
                doubtful.append(call)
        return evident or doubtful

    # Classes and their instances.

    def _receiver(self, parameter: ast.arg, class_: ast.ClassDef, context: Context, keys: Keys) -> None:
        entry = self._entry
        if has_decorator(function_with(parameter), "classmethod"):
            for each in (class_, *subclasses(entry, class_)):
                self._follow(Part(each, keys))
            return
        is_set = False
        if keys and isinstance(keys[0], Attribute):
            is_set = self._set_from_outside(class_, keys[0].name, keys[1:])
        for known in context.chain():
            owner = class_of_method(known.function) if known.function else None
            if known.receiver and known.receiver.node is not parameter and owner and class_ in lineage(entry, owner):
                self._follow(Part(known.receiver.node, keys), known.receiver.context)
                return
        if keys:
            self._instance([class_, *subclasses(entry, class_)], keys, is_set)
        else:
            self._arrive(self._step.place)

    def _set_from_outside(self, class_: ast.ClassDef, name: str, rest: Keys) -> bool:
        """Follows `job.name = ...` for a read of `self.name`, and tells whether there is any."""
        steps = len(self._next)
        anywhere = context_at(self._entry, None)
        for module in dict.fromkeys([module_of(class_), self._entry.main]):
            for store in module.index.attributes[name]:
                part = assigned_part(store) if isinstance(store.ctx, ast.Store) else None
                if not part or (isinstance(store.value, ast.Name) and any(map(class_of_self, resolve(store.value)))):
                    continue
                for origin in self._ask(store.value, anywhere).origins:
                    if any(class_ in lineage(self._entry, each) for each in classes_of(self._entry, origin)):
                        self._follow(part.item(*rest), anywhere)
        return len(self._next) > steps

    def _instance(self, classes: list[ast.ClassDef], keys: Keys, is_found: bool = False) -> None:
        entry, place, key = self._entry, self._step.place, keys[0]
        for class_ in classes:
            if isinstance(key, Attribute):
                is_found |= self._attribute(class_, key.name, keys[1:])
            elif isinstance(key, int) and 0 <= key < len(fields(entry, class_)) and library_bases(entry, class_):
                is_found |= self._attribute(class_, fields(entry, class_)[key], keys[1:])
        if not is_found:
            self._arrive(place)

    def _attribute(self, class_: ast.ClassDef, name: str, rest: Keys) -> bool:
        entry, instance = self._entry, self._step.place._replace(keys=())
        is_found = False
        for owner in lineage(entry, class_):
            for change in (*changes_to_attribute(entry, owner, name), *changes_to_attribute(entry, owner, "*")):
                context = context_at(entry, None)
                if getattr(function_of(change.site), "name", "") in CONSTRUCTORS:
                    context = constructor_context(entry, class_, instance)
                is_found |= self._change(change, context, (Attribute(name), *rest))
        if name in fields(entry, class_):
            self._field(class_, name, rest)
            return True
        return self._members(members(entry, class_, name), rest, instance) or is_found

    def _field(self, class_: ast.ClassDef, name: str, rest: Keys) -> None:
        entry, (node, context, _) = self._entry, self._step.place
        default = None
        for member in members(entry, class_, name)[-1:]:
            value = member.value
            if isinstance(value, ast.Call) and called_name(value) == "field":
                value = argument(value, "default") or value
            default = place_of(entry, Part(value, rest), context) if value else None
        if isinstance(node, ast.Call):
            calls, is_complete = [(plain_invocation(node), context)], True
        else:
            calls, is_complete = self._calls_of(class_, context_at(entry, None))
        for call, caller in calls:
            self._take(given_by_name(call, name, fields(entry, class_).index(name), rest), call, caller, default)
        if default and not is_complete:
            self._follow(Part(default.node, rest))
        elif not is_complete:
            self._give_up()

    def _members(self, bindings: list[Binding], rest: Keys, instance: Place | None) -> bool:
        entry, context = self._entry, self._step.place.context
        for binding in self._in_effect(bindings):
            method = binding.node
            if not instance or not isinstance(method, Function) or has_decorator(method, "staticmethod", "classmethod"):
                self._binding(binding, context, rest)
                self._changes_of_class(binding, rest)
            elif has_decorator(method, "property", "cached_property"):
                self._results(method, context_within(entry, context, method, None, instance), rest)
            elif not has_decorator(method, "setter", "deleter"):
                self._follow(Part(method, rest), context_within(entry, context, method, None, instance))
        return bool(bindings)

    def _changes_of_class(self, member: Binding, rest: Keys) -> None:
        """Follows `Config.rate = ...` for a read of the attribute through an instance or a subclass."""
        class_ = member.scope.node
        if isinstance(class_, ast.ClassDef) and member.kind == "assign":
            for binding in scope_of(class_).owner(class_.name).all(class_.name):
                if binding.node is class_:
                    self._changes_of(binding, context_at(self._entry, None), (Attribute(member.name), *rest))

    # Calls.

    def _call(self, call: ast.Call, context: Context, keys: Keys) -> None:
        entry = self._entry
        if (class_ := class_of_super(call)) and keys and isinstance(keys[0], Attribute):
            receiver = next((each.receiver for each in context.chain() if each.receiver), Place(call, context))
            if self._members(members(entry, class_, keys[0].name, inherited=True), keys[1:], receiver):
                return
        callee = self._ask(call.func)
        self._found.unknown |= callee.unknown
        self._found.reads_globals |= callee.reads_globals
        own = [origin for origin in callee.origins if self._call_own(call, origin, keys)]
        if len(own) < len(callee.nodes) or not own:
            self._call_library(call, qualified_name(entry, call.func, context.at), keys)

    def _call_own(self, call: ast.Call, callee: Place, keys: Keys) -> bool:
        entry, place = self._entry, self._step.place
        if isinstance(callee.node, ast.ClassDef):
            if keys:
                self._instance([callee.node], keys)
            else:
                self._arrive(place)
            return True
        if isinstance(callee.node, Routine):
            outer = callee.context if callee.context.function else None
            inner = context_within(entry, place.context, callee.node, plain_invocation(call), None, outer)
            self._results(callee.node, inner, keys)
            return True
        if isinstance(callee.node, ast.Call) and qualified_name(entry, callee.node.func) == "functools.partial":
            for wrapped in callee.node.args[:1]:
                functions = [node for node in self._ask(wrapped, callee.context).nodes if isinstance(node, Routine)]
                for function in functions:
                    invocation = plain_invocation(call).after_partial(callee.node)
                    self._results(function, context_within(entry, place.context, function, invocation), keys)
                return bool(functions)
        return False

    def _results(self, function: Routine, context: Context, keys: Keys) -> None:
        """Follows what a call of the function gives."""
        made = yields(function)
        if not made:
            values = returned(function)
            for value in [each for each in values if not is_off_target(self._entry, each)] or values:
                self._follow(Part(value, keys), context)
            if not values:
                self._stand_in(self._step.place.node)
        elif has_decorator(function, "contextmanager", "asynccontextmanager"):
            for each in made:
                self._follow(Part(each.value or each, keys), context)
        elif keys and not isinstance(keys[0], Attribute):
            for each in made:
                rest = unordered(keys) if isinstance(each, ast.YieldFrom) else keys[1:]
                self._follow(Part(each.value or each, rest), context)
        else:
            self._arrive(self._step.place)

    def _call_library(self, call: ast.Call, name: str, keys: Keys) -> None:
        match name or f".{called_name(call)}", call.args, call.func:
            case "getattr", [owner, attribute, *default], _:
                for key in self._keys_of(attribute):
                    self._look_up(owner, (as_attribute(key), *keys), default)
            case "next", [items, *default], _:
                self._look_up(items, (EACH, *keys), default)
            case ".get" | ".pop" | ".setdefault", [index, *default], ast.Attribute(value=table):
                for key in self._keys_of(index):
                    self._look_up(table, (key, *keys), default)
            case ("contextlib.closing" | ".enter_context" | "pytest.param", [value], _) | (
                "typing.cast",
                [_, value],
                _,
            ):
                self._follow(Part(value, keys))
            case "globals", [], _ if keys and not isinstance(keys[0], Attribute):
                self._global(call, keys)
            case _ if keys:
                self._choose(select_from_call(call, name, keys))
            case _:
                self._arrive(self._step.place)

    def _look_up(self, table: ast.expr, keys: Keys, default: list[ast.expr]) -> None:
        context = self._step.place.context
        fallback = place_of(self._entry, Part(default[0], keys[1:]), context) if default else None
        self._follow(Part(table, keys), fallback=fallback)
        if fallback:
            self._found.additions[fallback, table, True] = None

    def _global(self, call: ast.Call, keys: Keys) -> None:
        at = self._step.place.context.at
        bindings = []
        if isinstance(keys[0], str):
            module = module_of(call)
            bindings = live(module.index.globals, keys[0], at if at and module_of(at) is module else None)
        for binding in bindings:
            self._binding(binding, context_at(self._entry, at), keys[1:])
        if not bindings:
            self._give_up()


def _replaces(entry: Entry, later: Binding, earlier: Binding, read: ast.AST) -> bool:
    """Tells whether `later` stands between the other two, in an `if` that the target always enters."""
    if later.is_outer_write or earlier.is_outer_write or later.scope is not earlier.scope:
        return False
    return earlier.position < later.position and is_sure_on_target(entry, later.statement, read)
