"""What one piece of code sets going: the edges of the call graph that leave it."""

import ast
from dataclasses import dataclass, field
from typing import NamedTuple

from spawnfix.libraries.callbacks import CALLBACK_KEYWORDS, FORMATTERS, FORMATTING_METHODS, INSPECTORS, RUNNERS
from spawnfix.project.entry import Entry
from spawnfix.semantics.arguments import Invocation
from spawnfix.semantics.classes import constructors, members, methods
from spawnfix.semantics.contents import Contents, contents_of_variable
from spawnfix.semantics.imports import module_named
from spawnfix.semantics.invocations import invocations_through
from spawnfix.semantics.launch_sites import sending_calls
from spawnfix.semantics.moved_code import bindings_behind, look_up
from spawnfix.semantics.names import is_partial, qualified_name
from spawnfix.semantics.values import classes_behind, code_behind, never_runs
from spawnfix.syntax.facts import fact
from spawnfix.syntax.flow import Moment, resolve
from spawnfix.syntax.functions import Routine, is_decorator, nodes_run_with, own_nodes, returned
from spawnfix.syntax.module import Module, module_of
from spawnfix.syntax.nodes import Code, Definition, Function, ancestors, function_of, header, parent
from spawnfix.syntax.scopes import Binding, owner_of


class TopLevel(NamedTuple):
    """A statement outside all functions, without the blocks in it."""

    statement: ast.stmt


Body = Routine | TopLevel
_Wrapping = ast.Tuple | ast.List | ast.Dict | ast.keyword | ast.Starred


class Edge(NamedTuple):
    site: ast.AST
    callee: Routine
    is_evident: bool
    """The call is written out. Otherwise the callee only gets to where it may be called, as a callback does."""


@dataclass
class Summary:
    edges: list[Edge] = field(default_factory=list)
    classes: dict[ast.ClassDef, ast.AST] = field(default_factory=dict)
    """The code has these classes or their instances at hand, each from this place on."""
    attributes: dict[str, list[ast.Attribute]] = field(default_factory=dict)
    """It reads these, which may be methods."""
    variables: dict[Binding, Contents] = field(default_factory=dict)
    """It reads these variables from outside itself."""


def nodes_of(body: Body) -> list[ast.AST]:
    return nodes_run_with(header(body.statement)) if isinstance(body, TopLevel) else own_nodes(body)


def summary_of(entry: Entry, body: Body, at: Moment, across_modules: bool) -> Summary:
    """Returns the edges that leave a body at a moment. Imported names lead on only with `across_modules`."""
    if isinstance(body, TopLevel):
        at = body.statement
    elif _is_timeless(module_of(body), body):
        at = None
    return _summary(entry, body, at, across_modules)


@fact
def _is_timeless(module: Module, function: Routine) -> bool:
    """Tells whether a function leads to the same code whenever it is called, so that one summary serves."""
    for name in module.index.reads_in[function]:
        owner = owner_of(name)
        if owner.parent is None and len(owner.all(name.id)) != 1 and resolve(name):
            return False
        holder = parent(name)
        if owner.parent and isinstance(holder, ast.Call) and holder.func is name:
            return False
    return module.in_kernel or not module.document.is_notebook


@fact
def _summary(entry: Entry, body: Body, at: Moment, across_modules: bool) -> Summary:
    builder = _Builder(entry, at, across_modules)
    nodes = nodes_of(body)
    entry.spend(1 + len(nodes) // 8)
    for node in nodes:
        builder.add(node)
    return builder.summary


def mention_edges(entry: Entry, mention: ast.AST, code: Code, across_modules: bool) -> list[Edge]:
    """Returns the edges for code that is named without being called there.

    There is none if the code only goes to other processes, or to calls that have edges of their own.
    """
    callees = constructors(entry, code) if isinstance(code, ast.ClassDef) else [code]
    if not callees or not _can_lead_to_call(entry, mention) or _only_goes_to_children(entry, mention):
        return []
    holder = parent(mention)
    if isinstance(holder, ast.Call) and qualified_name(entry, holder.func) in RUNNERS:
        return [Edge(holder, callee, True) for callee in callees]
    calls = invocations_through(entry, mention)
    found = [] if calls.is_complete else [(mention, False)]
    for call in calls.found:
        is_elsewhere = module_of(call.site) is not module_of(mention) and not across_modules
        if (call.handover or is_elsewhere or _is_through_attribute(call)) and not _is_sent(entry, call):
            is_here = function_of(call.site) is function_of(mention) and module_of(call.site) is module_of(mention)
            found.append((call.site if is_here else mention, _is_called_at_once(entry, call)))
    return [Edge(site, callee, is_evident) for site, is_evident in found for callee in callees]


def _can_lead_to_call(entry: Entry, mention: ast.AST) -> bool:
    """At the top level, what is merely stored is found again in the variable that holds it."""
    holder = parent(mention)
    if isinstance(holder, ast.Call) and qualified_name(entry, holder.func) in INSPECTORS:
        return False
    return function_of(mention) is not None or any(isinstance(outer, ast.Call) for outer in ancestors(mention))


def _is_through_attribute(call: Invocation) -> bool:
    """Tells whether the function is called as `self.step(...)` after it was stored there."""
    return isinstance(call.site, ast.Call) and isinstance(call.site.func, ast.Attribute)


def _is_sent(entry: Entry, call: Invocation) -> bool:
    site = sending_calls(entry, module_of(call.site)).get(call.site) if call.handover else None
    return site is not None and site.starts_processes


def _is_called_at_once(entry: Entry, call: Invocation) -> bool:
    site = sending_calls(entry, module_of(call.site)).get(call.site)
    return site is not None and site.launcher.calls_worker_once


def _only_goes_to_children(entry: Entry, mention: ast.AST) -> bool:
    """Tells whether the mention is, or is wrapped up in, something that a launch or a task sends."""
    node, holder = mention, parent(mention)
    while isinstance(holder, _Wrapping) or (isinstance(holder, ast.Call) and is_partial(entry, holder)):
        node, holder = holder, parent(holder)
    if not isinstance(holder, ast.Call) or holder.func is node:
        return False
    site = sending_calls(entry, module_of(mention)).get(holder)
    if site is None or not site.starts_processes or site.launcher.loads_data:
        return False
    if isinstance(node, ast.keyword) and node.arg in CALLBACK_KEYWORDS and holder in site.tasks:
        return site.launcher.tasks[site.tasks[holder]].passes_keywords
    return True


class _Builder:
    def __init__(self, entry: Entry, at: Moment, across_modules: bool) -> None:
        self.summary = Summary()
        self._entry = entry
        self._at = at
        self._across_modules = across_modules

    def add(self, node: ast.AST) -> None:
        match node:
            case ast.Name(ctx=ast.Load()):
                self._name(node)
            case ast.Attribute(ctx=ast.Load()):
                self._attribute(node)
            case ast.Call() if not isinstance(node.func, ast.Name | ast.Attribute):
                self._call(node, node.func)
            case ast.Call() if is_decorator(node):
                self._call(node, node)
            case ast.FormattedValue():
                self._formatted(node, [node.value])
            case ast.Call(func=ast.Name(id=word)) if word in FORMATTERS:
                self._formatted(node, node.args)
            case ast.Lambda():
                self._mention(node, node)
            case ast.ClassDef() if node.bases and self._may_lead_to(node, ("__init_subclass__",)):
                for hook in members(self._entry, node, "__init_subclass__", inherited=True):
                    if isinstance(hook.node, Function):
                        self.summary.edges.append(Edge(node, hook.node, True))
            case ast.FunctionDef() | ast.AsyncFunctionDef() if node.decorator_list and function_of(node):
                self.summary.edges.append(Edge(node, node, False))

    def _may_lead_to(self, site: ast.AST, names: tuple[str, ...]) -> bool:
        """Tells whether a method with one of these names can be in the graph at all."""
        module = module_of(site)
        if self._across_modules and self._entry.project.imports_of(module):
            return True
        return _defines_any(module, names)

    def _formatted(self, site: ast.AST, values: list[ast.expr]) -> None:
        if not self._may_lead_to(site, FORMATTING_METHODS):
            return
        for value in values:
            for class_ in classes_behind(self._entry, value, self._at):
                for name in FORMATTING_METHODS:
                    self.summary.edges += [Edge(site, method, False) for method in methods(self._entry, class_, name)]

    def _name(self, name: ast.Name) -> None:
        bindings = look_up(self._entry, name, self._at)
        if all(binding.kind == "import" for binding in bindings):
            if not self._across_modules:
                return
        elif not any(_is_from_outside(binding, name) or isinstance(binding.node, Code) for binding in bindings):
            self._if_called(name)
            return
        self._variable(name, bindings_behind(self._entry, name, self._at))

    def _attribute(self, node: ast.Attribute) -> None:
        if self._across_modules and module_named(self._entry, node.value, self._at):
            self._variable(node, bindings_behind(self._entry, node, self._at))
        else:
            self.summary.attributes.setdefault(node.attr, []).append(node)

    def _variable(self, mention: ast.expr, bindings: list[Binding]) -> None:
        bindings = [binding for binding in bindings if binding.kind != "import"]
        holder = parent(mention)
        if not bindings or (isinstance(holder, ast.ClassDef) and mention in holder.bases):
            return
        is_called = self._if_called(mention)
        for binding in bindings:
            if isinstance(binding.node, Definition):
                if not is_called:
                    self._mention(mention, binding.node)
                continue
            held = self.summary.variables[binding] = contents_of_variable(self._entry, binding, self._at)
            if held.possible and not self._is_only_passed_on(mention):
                self._have(held, mention)

    def _is_only_passed_on(self, mention: ast.expr) -> bool:
        if _only_goes_to_children(self._entry, mention):
            return True
        calls = invocations_through(self._entry, mention)
        return calls.is_complete and bool(calls.found) and all(_is_sent(self._entry, call) for call in calls.found)

    def _have(self, held: Contents, site: ast.AST) -> None:
        if never_runs(self._entry, site):
            return
        for item in held.code:
            if isinstance(item, ast.ClassDef):
                self.summary.classes.setdefault(item, site)
            elif _can_lead_to_call(self._entry, site) or not isinstance(parent(site), ast.Assign):
                self.summary.edges.append(Edge(site, item, False))

    def _if_called(self, callee: ast.expr) -> bool:
        holder = parent(callee)
        if isinstance(holder, ast.Call) and holder.func is callee:
            self._call(holder, callee)
        elif is_decorator(callee):
            self._call(callee, callee)
        else:
            return False
        return True

    def _call(self, site: ast.AST, callee: ast.expr) -> None:
        found = code_behind(self._entry, callee, self._at)
        if not found or never_runs(self._entry, site):
            return
        for code in found:
            if isinstance(code, ast.ClassDef):
                self.summary.classes.setdefault(code, site)
            self.summary.edges += [Edge(site, each, True) for each in run_by_call(self._entry, code)]

    def _mention(self, mention: ast.AST, code: Code) -> None:
        if never_runs(self._entry, mention):
            return
        if isinstance(code, ast.ClassDef) and not _only_goes_to_children(self._entry, mention):
            self.summary.classes.setdefault(code, mention)
        self.summary.edges += mention_edges(self._entry, mention, code, self._across_modules)


@fact
def _defines_any(module: Module, names: tuple[str, ...]) -> bool:
    return any(isinstance(code, Function) and code.name in names for code in module.index.inner)


def _is_from_outside(binding: Binding, read: ast.Name) -> bool:
    return binding.is_global or binding.scope.function is not function_of(read)


@fact
def run_by_call(entry: Entry, code: Code) -> list[Routine]:
    """Returns what a call of this code enters: a class's constructors, or a function and its decorators' wrappers."""
    if isinstance(code, ast.ClassDef):
        return [*constructors(entry, code)]
    found: list[Routine] = [code]
    if isinstance(code, ast.Lambda):
        return found
    for decorator in code.decorator_list:
        for maker in code_behind(entry, decorator):
            if isinstance(maker, Routine):
                found += _wrappers(entry, maker)
    return list(dict.fromkeys(found))


def _wrappers(entry: Entry, decorator: Routine) -> list[Routine]:
    found = []
    for value in returned(decorator):
        for code in code_behind(entry, value):
            if isinstance(code, Routine) and function_of(code) is decorator:
                found.append(code)
    return found
