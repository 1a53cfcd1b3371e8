"""The call graph: what one process runs, starting from a statement or from the functions that a launch gives it."""

import ast
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from spawnfix.libraries.callbacks import BASES_WITHOUT_HOOKS, HOOKS, ONLY_ON_REQUEST, TEST_METHODS
from spawnfix.project.entry import Entry
from spawnfix.semantics.classes import all_methods, library_bases, lineage, named_code
from spawnfix.semantics.contents import Contents, contents
from spawnfix.semantics.edges import Body, Edge, TopLevel, mention_edges, nodes_of, run_by_call, summary_of
from spawnfix.semantics.leading import Leading, leading_to
from spawnfix.semantics.names import qualified_name
from spawnfix.semantics.related import related_to
from spawnfix.semantics.values import never_runs, trace_of
from spawnfix.syntax.facts import fact
from spawnfix.syntax.flow import Moment, is_written_before, resolve
from spawnfix.syntax.functions import Routine, class_of_method, class_of_self, has_decorator, is_decorator
from spawnfix.syntax.module import Module, module_of
from spawnfix.syntax.nodes import Code, Function, function_of, last_word, moment_of, parent, start
from spawnfix.syntax.scopes import Binding

_MOST_MODULES = 5
"""Calls are followed through this many of the user's other modules in a row."""


class CallGraph:
    """A method is in the graph if the code has its class at hand, and either names it or lets a library call it."""

    def __init__(self, entry: Entry, at: Moment, *, across_modules: bool, towards: Leading | None = None) -> None:
        """With `towards`, it enters only those functions of other modules that may lead there."""
        self._towards = towards
        self.roots: dict[Body, bool] = {}
        """The process begins with these. Each comes with whether it evidently does."""
        self.edges: dict[Body, list[Edge]] = {}
        self.classes: dict[ast.ClassDef, None] = {}
        """The process has these classes, or instances of them, at hand."""
        self.variables: dict[Binding, Contents] = {}
        """It reads these globals and free variables, which hold this."""
        self._entry = entry
        self._at = at
        self._across_modules = across_modules
        self._distances: dict[Module, int] = {}
        self._pending: list[Body] = []
        self._methods: dict[str, dict[Function, None]] = {}
        self._readers: dict[str, list[tuple[Body, list[ast.Attribute]]]] = {}

    @cached_property
    def functions(self) -> list[Routine]:
        return [body for body in self.edges if not isinstance(body, TopLevel)]

    @property
    def words(self) -> Iterable[str]:
        """The process reads attributes with these names."""
        return self._readers.keys()

    def runs(self, node: ast.AST) -> bool:
        """Tells whether the process can come to the node."""
        return body_of(node) in self.edges and not never_runs(self._entry, node)

    def nodes(self) -> Iterator[ast.AST]:
        """Yields every node of the functions and statements that the process enters."""
        for body in self.edges:
            yield from nodes_of(body)

    def holds(self, item: ast.AST) -> bool:
        """Tells whether the process reads a variable that can hold the item."""
        return any(item in held.possible for held in self.variables.values())

    @cached_property
    def callers(self) -> dict[Body, set[Body]]:
        found: dict[Body, set[Body]] = {}
        for body, edges in self.edges.items():
            for edge in edges:
                found.setdefault(edge.callee, set()).add(body)
        return found

    def grow(self, roots: Iterable[Body], held: Iterable[Code] = ()) -> "CallGraph":
        """Builds the graph. `held` is the code that the process is given without being told to call it."""
        for root in roots:
            self._add_root(root, True)
            if not isinstance(root, TopLevel) and (class_ := class_of_method(root)):
                self._add_class(class_, None, root)
        for code in held:
            if isinstance(code, ast.ClassDef):
                self._add_class(code, None, code)
            else:
                self._add_root(code, False)
        while self._pending:
            self._enter(self._pending.pop())
        return self

    def _add_root(self, root: Body, is_evident: bool) -> None:
        self.roots.setdefault(root, is_evident)
        self._distances.setdefault(_module_of(root), 0)
        self._reach(root)

    def _reach(self, body: Body) -> None:
        if body not in self.edges:
            self.edges[body] = []
            self._pending.append(body)

    def _enter(self, body: Body) -> None:
        summary = summary_of(self._entry, body, self._at, self._across_modules)
        self._entry.spend(1 + (len(summary.edges) + len(summary.attributes)) // 8)
        self.variables |= summary.variables
        for edge in summary.edges:
            self._add_edge(body, edge)
        for word, reads in summary.attributes.items():
            self._readers.setdefault(word, []).append((body, reads))
            for method in list(self._methods.get(word, ())):
                self._link(body, reads, method)
        for class_, site in summary.classes.items():
            if is_written_before(class_, self._at):
                self._add_class(class_, body, site)

    def _add_edge(self, body: Body, edge: Edge) -> None:
        if not is_written_before(edge.callee, self._at):
            return
        module = module_of(edge.callee)
        if self._towards and edge.callee not in self._towards.functions and module is not self._entry.main:
            return
        if module not in self._distances:
            distance = self._distances[_module_of(body)] + 1
            if not self._across_modules:
                return
            if distance > _MOST_MODULES and not self._towards:
                self._entry.cut_off.append(edge.site)
                return
            self._distances[module] = distance
        self.edges[body].append(edge)
        self._reach(edge.callee)

    def _add_class(self, class_: ast.ClassDef, body: Body | None, site: ast.AST) -> None:
        for method in _called_unseen(self._entry, class_):
            if body is None:
                self._add_root(method, False)
            else:
                self._add_edge(body, Edge(site, method, False))
        if class_ in self.classes:
            return
        for owner in lineage(self._entry, class_):
            self.classes[owner] = None
            for method in all_methods(self._entry, owner):
                known = self._methods.setdefault(method.name, {})
                is_wanted = (
                    not self._towards or method in self._towards.functions or module_of(method) is self._entry.main
                )
                if method not in known and is_wanted:
                    known[method] = None
                    for reader, reads in self._readers.get(method.name, ()):
                        self._link(reader, reads, method)

    def _link(self, body: Body, reads: list[ast.Attribute], method: Function) -> None:
        for read in reads:
            for edge in _method_edges(self._entry, read, method, self._across_modules, self._towards is None):
                self._add_edge(body, edge)


def body_of(node: ast.AST) -> Body:
    return function_of(node) or TopLevel(moment_of(node))


def _module_of(body: Body) -> Module:
    return module_of(body.statement if isinstance(body, TopLevel) else body)


@fact
def _method_edges(
    entry: Entry, read: ast.Attribute, method: Function, across_modules: bool, through_wrappers: bool
) -> list[Edge]:
    if never_runs(entry, read) or (qualified_name(entry, read) and not across_modules):
        return []
    is_property = has_decorator(method, "property", "cached_property")
    found = trace_of(entry, read)
    is_evident = method in (named_code(entry, read) if is_property else found.nodes)
    if not is_evident:
        if method.name in ONLY_ON_REQUEST or (found.origins and not found.unknown and not is_property):
            return []
        if not found.unknown and not (through_wrappers and _may_hold_instance(entry, read.value, method)):
            return []
    holder = parent(read)
    if isinstance(holder, ast.Call) and holder.func is read:
        return [Edge(holder, callee, is_evident) for callee in run_by_call(entry, method)]
    if is_property or is_decorator(read):
        return [Edge(read, method, is_evident)]
    return mention_edges(entry, read, method, across_modules)


def _may_hold_instance(entry: Entry, receiver: ast.expr, method: Function) -> bool:
    """Tells whether a library's object, such as a wrapped model, may pass the call on to the method."""
    owner = class_of_method(method)
    held = contents(entry, [receiver]).code
    return any(isinstance(code, ast.ClassDef) and owner in lineage(entry, code) for code in held)


@fact
def _called_unseen(entry: Entry, class_: ast.ClassDef) -> list[Function]:
    """Returns the methods that Python or a library may call on an instance, without the program naming them."""
    has_hooks = any(last_word(base) not in BASES_WITHOUT_HOOKS for base in library_bases(entry, class_))
    has_base = bool(library_bases(entry, class_))
    found = []
    for method in all_methods(entry, class_):
        name = method.name
        if name.startswith("__") and name.endswith("__"):
            is_called = name not in ONLY_ON_REQUEST
        elif name.startswith(TEST_METHODS):
            continue  # A test runner calls these, and never code that merely has the test case at hand.
        elif name == "run" and not has_hooks:
            is_called = any(last_word(base) == "Thread" for base in library_bases(entry, class_))
        else:
            is_named = name in module_of(method).index.attributes
            is_called = (has_base and bool(HOOKS.fullmatch(name))) or (has_hooks and not is_named)
        if is_called or (_is_picked_by_name(entry, class_) and name not in ONLY_ON_REQUEST):
            found.append(method)
    return found


@fact
def _is_picked_by_name(entry: Entry, class_: ast.ClassDef) -> bool:
    """Tells whether a method of the class calls `getattr(self, name)` with a name that is not written out."""
    for name in module_of(class_).index.reads_in[class_]:
        match parent(name):
            case ast.Call(func=ast.Name(id="getattr"), args=[owner, picked, *_]) if owner is name:
                if not isinstance(picked, ast.Constant) and any(map(class_of_self, resolve(name))):
                    return True
    return False


@fact
def graph_at(entry: Entry, statement: ast.stmt, across_modules: bool = True) -> CallGraph:
    """Returns what a top-level statement runs in its own process. Unless `across_modules`, it stays in its module."""
    return CallGraph(entry, statement, across_modules=across_modules).grow([TopLevel(statement)])


@fact
def graph_from(entry: Entry, function: Routine, across_modules: bool = True) -> CallGraph:
    """Returns what a call of the function runs in its own process, whoever calls it."""
    return CallGraph(entry, None, across_modules=across_modules).grow([function])


def graphs_running(entry: Entry, node: ast.AST, module: Module | None = None) -> dict[ast.stmt, CallGraph]:
    """Returns the top-level statements that enter the node's function, each with its graph, in reading order.

    They are those of the entry's own module, unless another is given.
    """
    module = module or entry.main
    if function := function_of(node):
        return _graphs_entering(entry, function, module)
    return {moment_of(node): graph_at(entry, moment_of(node), False)} if module_of(node) is module else {}


@fact
def _graphs_entering(entry: Entry, function: Routine, module: Module) -> dict[ast.stmt, CallGraph]:
    if module_of(function) is module:
        near = _graphs_within(entry, module).entering(function)
        # A function that its module does not call can still be called by an imported one, as a method often is.
        if near or module is not entry.main or not class_of_method(function):
            return near
    if module is entry.main and module_of(function) in entry.on_the_way:
        statements = [each for each in module.index.statements if not isinstance(each, ast.Import | ast.ImportFrom)]
        towards = leading_to(entry, function)
        graphs = {each: graph_towards(entry, TopLevel(each), towards) for each in statements if towards.in_main}
        return {statement: graph for statement, graph in graphs.items() if function in graph.edges}
    return _graphs_across(entry, module).entering(function)


@fact
def graph_towards(entry: Entry, root: Body, towards: Leading) -> CallGraph:
    """Returns the part of a statement's or a function's graph that may lead to some function of another module."""
    at = root.statement if isinstance(root, TopLevel) else None
    return CallGraph(entry, at, across_modules=True, towards=towards).grow([root])


def graph_to(entry: Entry, root: Routine, node: ast.AST) -> CallGraph:
    """Returns as much of a function's graph as it takes to find the ways to a node."""
    function = function_of(node)
    if function and module_of(node) is not module_of(root) and module_of(node) in entry.on_the_way:
        return graph_towards(entry, root, leading_to(entry, function))
    return graph_from(entry, root, module_of(node) is not module_of(root))


class _GraphsByFunction:
    """The graphs of a module's top-level statements. Each is built once a function that it may enter is asked for."""

    def __init__(self, entry: Entry, module: Module, *, across_modules: bool) -> None:
        self._entry = entry
        self._module = module
        self._across_modules = across_modules
        self._built = 0
        self._found: dict[Routine, dict[ast.stmt, CallGraph]] = {}

    def entering(self, function: Routine) -> dict[ast.stmt, CallGraph]:
        statements: Sequence[ast.stmt] = self._module.index.statements
        if not self._across_modules:
            statements = related_to(self._entry, self._module, [function])
        for statement in statements[self._built :]:
            if not isinstance(statement, ast.Import | ast.ImportFrom):
                graph = graph_at(self._entry, statement, self._across_modules)
                for entered in graph.functions:
                    self._found.setdefault(entered, {})[statement] = graph
            self._built += 1
        graphs = self._found.get(function, {})
        return {statement: graphs[statement] for statement in sorted(graphs, key=start)}


@fact
def _graphs_within(entry: Entry, module: Module) -> _GraphsByFunction:
    return _GraphsByFunction(entry, module, across_modules=False)


@fact
def _graphs_across(entry: Entry, module: Module) -> _GraphsByFunction:
    return _GraphsByFunction(entry, module, across_modules=True)
