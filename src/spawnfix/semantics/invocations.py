"""Where a function is called. The search goes forward from each mention, and says if it lost the trail."""

import ast
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from spawnfix.libraries.callbacks import CALLBACK_KEYWORDS, CONSTRUCTORS, INSPECTORS, TRANSPARENT_DECORATORS
from spawnfix.libraries.launcher_table import ON_CONTEXT, TASKS
from spawnfix.libraries.launchers import Handover
from spawnfix.project.entry import Entry
from spawnfix.semantics.arguments import (
    Argument,
    Invocation,
    handed_invocation,
    plain_invocation,
    receiving_parameters,
    written_argument,
)
from spawnfix.semantics.classes import all_methods, lineage, methods, named_code, subclasses
from spawnfix.semantics.names import is_partial, qualified_name
from spawnfix.semantics.parametrized import call_by_pytest
from spawnfix.semantics.references import modules_using, references
from spawnfix.semantics.target_tests import is_off_target
from spawnfix.syntax.facts import fact
from spawnfix.syntax.flow import Moment, is_written_before
from spawnfix.syntax.functions import (
    Routine,
    class_of_method,
    has_decorator,
    is_decorator,
    own_nodes,
    parameter_binding,
)
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import Code, Function, called_name, function_of, last_word, moment_of, parent
from spawnfix.syntax.parts import Part
from spawnfix.syntax.scopes import binding_at, defaults

_MOST_DETOURS = 400
"""A function is followed through this many places besides those that name it."""
_MOST_NESTING = 3
_Display = ast.Tuple | ast.List | ast.Set | ast.Dict | ast.ListComp | ast.DictComp | ast.GeneratorExp
_Harmless = ast.Compare | ast.If | ast.While | ast.Assert | ast.UnaryOp | ast.Expr | ast.FormattedValue | ast.arg


@dataclass
class Invocations:
    found: list[Invocation] = field(default_factory=list)
    is_complete: bool = True
    """If this is False, the function also gets somewhere from where it may be called unseen."""


class _Trail(NamedTuple):
    """An expression that has the function as its value, or holds it in containers."""

    node: ast.AST
    mention: ast.AST
    partials: tuple[ast.Call, ...] = ()
    nesting: int = 0


def invocations(entry: Entry, code: Code) -> Invocations:
    """Returns all calls of a function, or of a class. Those of a constructor are those of its classes."""
    key = (invocations, code)
    if key not in entry.facts:
        entry.facts[key] = Invocations(is_complete=False)  # This is the answer while a function returns itself.
        search = _Search(entry)
        search.add_mentions_of(code)
        entry.facts[key] = search.finish()
    found: Invocations = entry.facts[key]
    return found


@fact
def invocations_during(entry: Entry, code: Code, at: Moment) -> list[Invocation]:
    """Returns the calls that can be under way at a moment, or else those before it, or else all.

    Calls in functions that nothing names do not count, if there are others.
    """
    calls, by_moment = _live_invocations(entry, code)
    if at is None:
        return calls
    # What a constructor or a factory was given lives on after the call.
    is_constructor = isinstance(code, ast.ClassDef) or (isinstance(code, Function) and code.name in CONSTRUCTORS)
    if at in by_moment and not is_constructor:
        return by_moment[at] + [call for call in by_moment.get(None, []) if is_written_before(call.site, at)]
    earlier = [call for call in calls if is_written_before(call.site, at)] or calls
    if is_constructor or isinstance(code, ast.ClassDef) or _makes_closures(code):
        return earlier
    return [call for call in earlier if function_of(call.site)] or earlier


@fact
def _live_invocations(entry: Entry, code: Code) -> tuple[list[Invocation], dict[Moment, list[Invocation]]]:
    """Returns the calls that count, and the same by their top-level statement. Those in functions are under None."""
    calls = invocations(entry, code).found
    calls = [call for call in calls if _may_be_reached(entry, call.site)] or calls
    by_moment: dict[Moment, list[Invocation]] = {}
    for call in calls:
        by_moment.setdefault(None if function_of(call.site) else moment_of(call.site), []).append(call)
    return calls, by_moment


def _may_be_reached(entry: Entry, site: ast.AST) -> bool:
    function = function_of(site)
    if not isinstance(function, Function) or function.decorator_list or class_of_method(function):
        return not is_off_target(entry, site)
    binding = binding_at(function)
    return binding is not None and bool(references(entry, binding)) and not is_off_target(entry, site)


def _makes_closures(function: Routine) -> bool:
    return any(isinstance(node, Code) for node in own_nodes(function))


@fact
def invocations_through(entry: Entry, mention: ast.AST) -> Invocations:
    """Returns the calls to which one mention of a function leads."""
    search = _Search(entry)
    search.add(_Trail(mention, mention))
    return search.finish()


def handover_of(entry: Entry, call: ast.Call) -> Handover | None:
    """Returns how a call passes arguments on, by its name alone. A thread pool does it as a process pool does."""
    name = qualified_name(entry, call.func)
    if name in entry.launchers.by_name:
        return entry.launchers.by_name[name][-1]
    if name == "threading.Thread":
        return ON_CONTEXT["Process"]
    if name or not isinstance(call.func, ast.Attribute) or named_code(entry, call.func):
        return None
    return ON_CONTEXT.get(call.func.attr) or TASKS.get(call.func.attr)


def callees_by_name(entry: Entry, callee: ast.AST) -> list[Routine]:
    """Returns the functions that get the arguments of a call of this expression, as far as names tell."""
    found: list[Routine] = []
    for code in named_code(entry, callee):
        if isinstance(code, ast.ClassDef):
            found += methods(entry, code, "__init__")
        else:
            found.append(code)
    return found


class _Search:
    def __init__(self, entry: Entry) -> None:
        self._entry = entry
        self._result = Invocations()
        self._seen: set[_Trail] = set()
        self._pending: list[_Trail] = []
        self._detours = 0

    def add(self, trail: _Trail) -> None:
        self._detours += trail.node is not trail.mention
        if self._detours > _MOST_DETOURS or max(trail.nesting, len(trail.partials)) > _MOST_NESTING:
            self._lose()
        elif trail not in self._seen:
            self._seen.add(trail)
            self._pending.append(trail)

    def finish(self) -> Invocations:
        for trail in self._pending:
            self._entry.spend()
            self._step(trail)
        return self._result

    def _lose(self) -> None:
        self._result.is_complete = False

    def add_mentions_of(self, code: Code) -> None:
        if isinstance(code, ast.Lambda):
            self.add(_Trail(code, code))
            return
        if test := call_by_pytest(code):
            self._result.found.append(test)
        elif not all(_is_transparent(decorator) for decorator in code.decorator_list):
            self._lose()
        owner = class_of_method(code)
        if owner is None:
            self._add_named(code)
            return
        assert isinstance(code, Function)
        self._add_method(code, owner)
        if code.name in CONSTRUCTORS:
            for class_ in (owner, *subclasses(self._entry, owner)):
                if code in methods(self._entry, class_, code.name):
                    self._add_named(class_)
        elif code.name.endswith("__") or code.name == "forward":
            self._lose()

    def _add_named(self, definition: Function | ast.ClassDef) -> None:
        binding = binding_at(definition)
        uses = references(self._entry, binding) if binding else []
        if isinstance(definition, ast.ClassDef):
            for method in all_methods(self._entry, definition):
                if has_decorator(method, "classmethod") and method.args.args:
                    uses = [*uses, *references(self._entry, parameter_binding(method.args.args[0]))]
        for use in uses:
            self.add(_Trail(use, use))

    def _add_method(self, method: Function, owner: ast.ClassDef) -> None:
        entry = self._entry
        for module in modules_using(entry, module_of(method), method.name):
            for use in module.index.attributes[method.name]:
                named = named_code(entry, use)
                if method in named:
                    self.add(_Trail(use, use))
                elif method.name in CONSTRUCTORS or not isinstance(use.ctx, ast.Load):
                    continue
                elif any(class_of_method(other) in lineage(entry, owner) for other in named) or (
                    not named and not qualified_name(entry, use)
                ):
                    self.add(_Trail(use, use))

    def _step(self, trail: _Trail) -> None:
        node, holder = trail.node, parent(trail.node)
        match holder:
            case ast.Call() if holder.func is node:
                self._invoke(plain_invocation(holder), trail)
            case ast.Call():
                self._pass(holder, trail)
            case ast.keyword() if isinstance(call := parent(holder), ast.Call):
                self._pass(call, trail)
            case ast.Assign():
                for target in holder.targets:
                    self._assign(target, trail)
            case ast.AnnAssign() | ast.NamedExpr():
                if node is holder.value:
                    self._assign(holder.target, trail)
            case ast.IfExp() | ast.BoolOp():
                self.add(trail._replace(node=holder))
            case ast.Return() | ast.Lambda():
                self._return(function_of(node), trail)
            case ast.Subscript() if trail.nesting:
                if isinstance(holder.ctx, ast.Load):
                    self.add(trail._replace(node=holder, nesting=trail.nesting - 1))
            case ast.For() | ast.comprehension() if trail.nesting:
                self._assign(holder.target, trail._replace(nesting=trail.nesting - 1))
            case ast.Attribute() | ast.Subscript():
                if trail.nesting:
                    self._lose()
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                if is_decorator(node):
                    self._invoke(Invocation(node, node, (Argument(Part(holder)),), is_decorator=True), trail)
            case ast.arguments() if isinstance(function := parent(holder), Routine):
                self._into([parameter for parameter, value in defaults(function) if value is node], trail)
            case _ if isinstance(holder, _Display):
                if not self._pass_to_worker(holder, trail):
                    self.add(trail._replace(node=holder, nesting=trail.nesting + 1))
            case _ if not isinstance(holder, _Harmless):
                self._lose()

    def _invoke(self, invocation: Invocation, trail: _Trail) -> None:
        for partial in reversed(trail.partials):
            invocation = invocation.after_partial(partial)
        self._result.found.append(replace(invocation, callee=trail.mention))

    def _assign(self, target: ast.AST, trail: _Trail) -> None:
        uses: list[ast.expr] = []
        if binding := binding_at(target):
            uses += references(self._entry, binding)
        elif isinstance(target, ast.Attribute) and not qualified_name(self._entry, target):
            uses += [use for use in module_of(target).index.attributes[target.attr] if isinstance(use.ctx, ast.Load)]
        if not uses and (binding is None or binding.scope.function is None):
            self._lose()
        for use in uses:
            self.add(trail._replace(node=use))

    def _return(self, function: Routine | None, trail: _Trail) -> None:
        calls = invocations(self._entry, function) if function else Invocations()
        if not calls.is_complete or not calls.found:
            self._lose()
        for call in calls.found:
            if isinstance(call.site, ast.Call) and not (call.handover or call.is_decorator):
                self.add(trail._replace(node=call.site))
            else:
                self._lose()

    def _pass(self, call: ast.Call, trail: _Trail) -> None:
        entry, node = self._entry, trail.node
        if qualified_name(entry, call.func) in INSPECTORS:
            return
        if is_partial(entry, call) and call.args[:1] == [node]:
            self.add(trail._replace(node=call, partials=(*trail.partials, call)))
        elif not (handover := handover_of(entry, call)):
            self._pass_on(plain_invocation(call), trail)
        elif isinstance(node, ast.expr) and any(node is written_argument(call, each) for each in handover.functions):
            self._invoke(handed_invocation(call, handover, node), trail)
            if _has_foreign_keywords(call, handover):
                self._lose()
        elif not self._pass_to_worker(node, trail):
            self._lose()

    def _pass_to_worker(self, value: ast.AST, trail: _Trail) -> bool:
        """Follows the function into a worker, if `value` is among the arguments of a launch or a task."""
        call = parent(parent(value)) if isinstance(parent(value), ast.keyword) else parent(value)
        if not isinstance(call, ast.Call) or not (handover := handover_of(self._entry, call)):
            return False
        worker = written_argument(call, handover.functions[0]) if handover.functions else None
        if worker is None:
            return False
        self._pass_on(handed_invocation(call, handover, worker), trail)
        return True

    def _pass_on(self, invocation: Invocation, trail: _Trail) -> None:
        receivers = []
        for function in callees_by_name(self._entry, invocation.callee):
            receivers += receiving_parameters(self._entry, function, invocation, trail.node)
        self._into(receivers, trail)

    def _into(self, parameters: list[ast.arg], trail: _Trail) -> None:
        if not parameters:
            self._lose()
        for parameter in parameters:
            for use in references(self._entry, parameter_binding(parameter)):
                self.add(trail._replace(node=use))


def _has_foreign_keywords(call: ast.Call, handover: Handover) -> bool:
    """Tells whether a keyword may bring arguments that the handover does not describe, as `fn_kwargs` does."""
    if any(keyword.arg is None for keyword in call.keywords):
        return not handover.passes_keywords
    if TASKS.get(called_name(call)) is not handover or handover.passes_keywords:
        return False
    known = {name for name, _ in (*handover.functions, *handover.data)}
    known |= {"chunksize", "timeout", *CALLBACK_KEYWORDS}
    return any(keyword.arg not in known for keyword in call.keywords)


def _is_transparent(decorator: ast.expr) -> bool:
    return last_word(decorator.func if isinstance(decorator, ast.Call) else decorator) in TRANSPARENT_DECORATORS
