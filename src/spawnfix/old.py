"""TRANSITIONAL: the earlier interface of the analysis, on top of the model. It goes once no rule imports it."""
# mypy: ignore-errors
# ruff: noqa

import ast
from dataclasses import dataclass
from functools import wraps

from spawnfix.libraries.launchers import LAUNCHERS
from spawnfix.processes import launches as _l, start_methods as _m
from spawnfix.program import Program
from spawnfix.project.entry import Entry
from spawnfix.project.project import Project
from spawnfix.semantics import (
    calls,
    classes,
    contents as _c,
    names,
    needs,
    order,
    routes as _r,
    values,
    writes,
    moved_code,
)
from spawnfix.semantics.changes import changes_to
from spawnfix.syntax import guards
from spawnfix.syntax.conditions import conditions as _conditions
from spawnfix.syntax.facts import fact
from spawnfix.syntax.flow import is_written_before as may_precede
from spawnfix.syntax.module import Module, module_of
from spawnfix.syntax.nodes import *
from spawnfix.syntax.scopes import Binding, owner_of


def program_for_module(module):
    if "program" not in vars(module):
        module.program = Program(module.project, module)
    return module.program


def program_of(node):
    return program_for_module(module_of(node))


def entry_of(thing):
    if isinstance(thing, Entry):
        return thing if thing.main in thing.project.own_modules else thing.project.main.program
    if isinstance(thing, Module):
        return entry_of(program_for_module(thing))
    return entry_of(program_of(thing.node if isinstance(thing, Binding) else thing))


def threaded(function):
    """Lets callers that are not ported yet leave out the first argument, `program`."""

    @wraps(function)
    def call(*args, **kwargs):
        if args and isinstance(args[0], Entry):
            return function(*args, **kwargs)
        for each in (*args, *kwargs.values()):
            for thing in each if isinstance(each, list | tuple | set | frozenset | dict) else [each]:
                if isinstance(thing, ast.AST | Binding):
                    return function(entry_of(thing), *args, **kwargs)
                if hasattr(thing, "entry"):
                    return function(thing.entry, *args, **kwargs)
        return function(Program.latest, *args, **kwargs)

    return call


Program.sources = property(lambda self: self.main.sources)
Program.text = property(lambda self: self.main.text)
Program.path = property(lambda self: self.main.path)
Program.mentions = lambda self, *words: self.main.mentions(*words)
Program.neighbour = lambda self, name: (m := self.imported(self.main, name)) and program_for_module(m)
Program.aliases = lambda self, words: names.aliases(self.main, words)
Project.main_program = property(lambda self: program_for_module(self.main))
Project.programs = property(lambda self: [self.main_program, *self.main_program.scripts])
Project.written_programs = property(lambda self: self.main_program.scripts)
Binding.program = property(lambda self: program_of(self.node))
_l.Launch.reaches = lambda self, node: any(found.covers(node) for run in self.runs for found in run.needs)
_l.Launch.nodes = lambda self: Reach({c: None for run in self.runs for found in run.needs for c in found.code}).nodes()
_l.Launch.takes_iterables = lambda self, send: send.handover.maps
_l.Run.reaches = property(lambda self: self.needs)
_l.Run.lookups = property(lambda self: self.starts)

qualified_name = threaded(names.qualified_name)
resolve_across_imports = threaded(names.resolve_across_imports)
imported_bindings = threaded(names.imported_bindings)
star_exports = threaded(names.star_exports)
origins = threaded(values.origins)
constant = threaded(values.constant)
functions_behind = threaded(values.code_behind)
callers = threaded(values.callers)
lineage = threaded(classes.lineage)
methods = threaded(classes.methods)
contents = threaded(_c.contents)
contents_of_variable = threaded(_c.contents_of_variable)
named_method = threaded(_m.named_method)
Reach = needs.Needs
Route = Chain = tuple
MOST_ROUTES = 8
PACKAGES = ("lightning.", "pytorch_lightning.", "lightning_fabric.")
LIGHTNING = next(row for row in LAUNCHERS if row.label == "Lightning")


def given(parameter, at=None):
    return [node for node in origins(parameter.node, at) if node is not parameter.node]


def worker_modules(program):
    return {call: program_for_module(module) for call, module in moved_code.worker_modules(program).items()}


def reach(held, at, names=()):
    return needs.needs(entry_of(at) if at else Program.latest, at, held.code, names)


def names_run_by(statement):
    found = module_of(statement).index.reads_in[statement]
    if isinstance(statement, Definition):
        return [n for n in found if function_of(n) is None and any(isinstance(o, ast.Call) for o in ancestors(n))]
    if isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Lambda | ast.Name):
        return []
    return [name for name in found if owner_of(name).parent is None]


@fact
def running(program, statement):
    return needs.needs(entry_of(program), statement, (), names_run_by(statement))


class _InParent:
    def __init__(self, graph):
        self.code = dict.fromkeys([*graph.functions, *graph.classes])
        self.variables = graph.variables
        self.covers = lambda node: function_of(node) in graph.edges


def run_in_parent(program, statement):
    graph = calls.graph_at(entry_of(program), statement)
    found = _InParent(graph)
    found.reads = [r for r in running(program, statement).reads if function_of(r.name) in graph.edges]
    return found


def statements_leading_to(program, names):
    return program.index.statements


def moments(node):
    if function_of(node) is None:
        return [moment_of(node)]
    entry = entry_of(node)
    found = set(_r.statements_running(entry, node))
    found |= {run.at for launch in _l.launches(entry) for run in launch.runs if any(g.runs(node) for g in run.children)}
    return sorted(found - {None}, key=start) or [None]


def parent_statements(program, node):
    return _r.statements_running(entry_of(program), node)


def child_nodes(launch):
    return launch.child_nodes


def imported_modules(program):
    return [program_for_module(module) for module in program.project.imports_of(program.main)]


def may_reach(program, *words):
    return program.mentions(*words) or bool(imported_modules(program))


def has_unseen_callers(node):
    module, entry = module_of(node), entry_of(node)
    return module.document is not entry.document and module not in moved_code.worker_modules(entry).values()


def forks_kernel(launch):
    entry = entry_of(launch.call)
    main = entry.project.main_program
    is_called = module_of(launch.call).in_kernel or (main.in_kernel and bool(parent_statements(main, launch.call)))
    return launch.method == "fork" and is_called


def launches(program):
    entry = entry_of(program)
    if entry is program:
        return _l.launches(entry)
    return [launch for launch in launch_calls(program) if launch.starts_processes]


def launch_calls(program):
    return [each for each in _l.launch_calls(entry_of(program), program.main) if each.launcher.pickler.name == "PICKLE"]


def lightning_forks(program):
    found = [each for each in _l.every_launch(program) if each.launcher.label == "Lightning" and each.method == "fork"]
    return [each for each in found if program.in_kernel and each.start_sites and not each.runs[0].within]


def start_sites(launch):
    return launch.start_sites


def spawning(program):
    from spawnfix.processes.reimport import imports_script

    return [launch for launch in launches(program) if imports_script(launch)]


class _Children:
    def __init__(self, launch):
        self.run = launch.children_run
        self.functions = dict.fromkeys(f for graph in launch.children for f in graph.functions)
        self.classes = dict.fromkeys(f for graph in launch.children for f in graph.classes)
        self.reads = {}
        for node in launch.child_nodes:
            if isinstance(node, ast.Name) and owner_of(node).parent is None and module_of(node) is launch.entry.main:
                if isinstance(node.ctx, ast.Load) or isinstance(parent(node), ast.AugAssign):
                    self.reads.setdefault(node.id, []).append(node)


def children_of(program, launch):
    return _Children(launch)


def routes(node, calls_only=False):
    return [route.steps for route in _r.routes(entry_of(node), node) if route.is_evident or not calls_only]


def comes_before(one, other):
    return one != other and order.precedes(order.Route(one), order.Route(other))


can_precede = comes_before


def is_parent_only(route):
    return order.Route(route).is_main_only


def tests_on(route):
    return order.Route(route).tests


def conditions(node):
    return [each for each in _conditions(node) if not each.is_exit]


def conditions_of(chain):
    return [each for step in chain for each in conditions(step)]


def is_switched_off(chain):
    return _r.is_switched_off(entry_of(chain[0]), order.Route(chain))


def early_returns(node):
    return [each.test for each in _conditions(node) if each.is_exit]


def expects_error(node):
    name, index = getattr(function_of(node), "name", ""), module_of(node).index
    uses = [*index.reads.get(name, ()), *index.attributes.get(name, ())]
    return _is_under_raises(node) or (bool(uses) and all(map(_is_under_raises, uses)))


def _is_under_raises(node):
    managers = (item.context_expr for outer in ancestors(node) if isinstance(outer, ast.With) for item in outer.items)
    return any(isinstance(m, ast.Call) and called_name(m).startswith(("raises", "assertRaises")) for m in managers)


def _chains(entry, graph):
    found = {}
    for node in graph.nodes():
        if isinstance(node, ast.Call | ast.alias):
            for route in _r.routes_in(entry, graph, node):
                if route.is_evident:
                    found.setdefault(node, route)
    found = {node: found[node].steps for node in sorted(found, key=lambda node: found[node].position)}
    for alias in [node for node in found if isinstance(node, ast.alias)]:
        module = entry.project.loaded_by(alias)
        for statement in module.index.statements if module and module_of(alias) is entry.main else ():
            for node, chain in _chains(entry, calls.graph_at(entry, statement)).items():
                found.setdefault(node, found[alias] + chain)
    return found


@fact
def chains_from(program, statement):
    return _chains(entry_of(program), calls.graph_at(entry_of(program), statement))


def chains_in(function):
    return _chains(entry_of(function), calls.graph_from(entry_of(function), function))


def called_until(program, position):
    found = set()
    for statement in program.index.statements:
        if start(statement) < position:
            found |= {function_of(step) for step in chains_from(program, statement)}
            graph = calls.graph_at(entry_of(program), statement)
            found |= {edge.callee for edges in graph.edges.values() for edge in edges if edge.is_evident}
    return found - {None}


def calls_ahead_of(call):
    program, function = program_of(call), function_of(call)
    last = next((s for s in reversed(program.index.statements) if call in chains_from(program, s)), None)
    if last is None:
        tables, own = [chains_in(function)] if function else [], (call,)
    else:
        tables = [chains_from(program, s) for s in program.index.statements if start(s) <= start(last)]
        own = chains_from(program, last)[call]
    for step, chain in (entry for table in tables for entry in table.items()):
        if isinstance(step, ast.Call) and not is_switched_off(chain) and can_precede(chain, own):
            yield step


def calls_before(launch_call, at, is_wanted):
    program = program_of(launch_call)
    launch = next(each for each in _l.launch_calls(entry_of(program), program.main) if each.call is launch_call)
    graphs = [calls.graph_at(launch.entry, s) for s in program.index.statements if may_precede(s, at)]
    if at is None and function_of(launch_call):
        graphs.append(calls.graph_from(launch.entry, function_of(launch_call)))
    for node in dict.fromkeys(node for graph in graphs for node in graph.nodes()):
        if isinstance(node, ast.Call) and is_wanted(node):
            for route in launch.routes_before(node)[:1]:
                yield node, statement_of(route.first)


def default_method(program, node):
    entry = entry_of(program)
    return _m.default_method(entry, (_r.routes(entry, node) or [order.Route((node,))])[-1])


def start_method_calls(program):
    return [call for call in _m.start_method_calls(entry_of(program)) if module_of(call) is program.main]


def imported_setters(program):
    found = {}
    for call in _m.start_method_calls(program):
        if module_of(call) is not program.main and not function_of(call):
            for route in _r.routes(program, call)[:1]:
                found[call] = statement_of(route.first)
    return found


def importer_of(program):
    module = program.project.importer_of(program.main)
    return module and module.path.name


class _Writes(dict):
    pass


@fact
def global_writes(program):
    found = {}
    for write in writes.all_writes(program):
        found.setdefault(write.name, []).append(write)
    return found


writes.Write.part = property(lambda self: tuple(f".{k.name}" if hasattr(k, "name") else f"[{k!r}]" for k in self.keys))


def may_fill(use):
    from spawnfix.libraries.containers import ONLY_LOOK

    holder = parent(use)
    call = parent(holder) if isinstance(holder, ast.Attribute | ast.keyword) else holder
    return isinstance(call, ast.Call) and isinstance(parent(call), ast.Expr) and called_name(call) not in ONLY_LOOK


from spawnfix.processes.gaps.gap import Gap as Hidden, Lack

_KINDS = {Lack.CODE: "sent", Lack.MISSING: "unbound", Lack.STALE: "stale", Lack.UNSHARED: "unshared"}
Hidden.kind = property(lambda self: _KINDS[self.lack])


def hidden(program):
    return [gap for launch in spawning(program) for gap in program.gaps(launch) if gap.lack in _KINDS]


def start_routes(program, launch):
    return [route for site in launch.start_sites or [launch.call] for route in routes(site)]
