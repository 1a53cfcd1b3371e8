"""Which start method is in force: named by an argument, a context or `set_start_method`, or the platform's."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass, replace

from spawnfix.libraries.launchers import FORCES_FORK_ON_MACOS, METHOD_QUESTIONS, MULTIPROCESSING, Launcher
from spawnfix.processes.environment import environment_writes
from spawnfix.processes.implicit_set_up import modules_run_first, runs_first
from spawnfix.processes.primitives import default_context_primitives
from spawnfix.project.entry import Entry
from spawnfix.semantics.launch_sites import Site
from spawnfix.semantics.launcher_calls import strategy_name
from spawnfix.semantics.launcher_classes import contexts_behind
from spawnfix.semantics.names import calls_to, qualified_name
from spawnfix.semantics.order import Route, precedes
from spawnfix.semantics.routes import routes
from spawnfix.semantics.target_tests import outcome_on_target, takes_case
from spawnfix.semantics.values import When, code_behind, constant, never_runs, origins
from spawnfix.syntax.conditions import UNKNOWN, is_caught
from spawnfix.syntax.facts import fact
from spawnfix.syntax.guards import tells_processes_apart
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import ancestors, argument, function_of, has_unpacking, inside, last_word, walk, where

_WORST_FIRST = ("spawn", "forkserver", "unknown", "subprocess", "fork")
_SETTERS = tuple(f"{name}.set_start_method" for name in MULTIPROCESSING)
_NAMES = ("spawn", "forkserver", "fork")


@dataclass(frozen=True)
class StartMethod:
    name: str
    """This is "fork", "spawn", "forkserver", "subprocess" or "unknown"."""
    reason: str
    """This says what chose it, in words."""
    literal: ast.Constant | None = None
    """This is the one string in the entry's own module that chose it."""
    is_default: bool = False
    """Its author did not choose it: it is the platform's, or a fix has just put it in the place of a fork."""
    named_by: tuple[ast.Constant, ...] = ()
    """One of these strings chose it, in whichever module."""

    @property
    def starts_afresh(self) -> bool:
        return self.name in ("spawn", "forkserver")


def worst_of(methods: Iterable[StartMethod]) -> StartMethod:
    """Returns the method under which most can fail. Among equals it is the last."""
    return min(reversed(list(methods)), key=lambda method: _WORST_FIRST.index(method.name))


def named_method(entry: Entry, node: ast.expr, at: When = None) -> StartMethod:
    """Returns the method that a string names. Where it may be fork or another, the author has thought about it."""
    found = origins(entry, node, at)
    literals = [origin for origin in found if isinstance(origin, ast.Constant) and origin.value in _NAMES]
    names = {str(literal.value) for literal in literals}
    place = where(node)
    if len(literals) < len(found) or not names or ("fork" in names and len(names) > 1):
        return StartMethod("unknown", f"chosen at run time, at {place}")
    is_editable = len(literals) == 1 and module_of(literals[0]) is entry.main
    editable = literals[0] if is_editable else None
    return StartMethod(min(names, key=_WORST_FIRST.index), f"set at {place}", editable, named_by=tuple(literals))


def context_method(entry: Entry, node: ast.expr) -> StartMethod | None:
    """Returns the method of a `get_context(...)` value, or None if it is no context or the default one."""
    found = []
    for context in contexts_behind(entry, node):
        name = argument(context, "method", 0)
        if name is not None and constant(entry, name) is not None:
            found.append(named_method(entry, name))
    if found and any(qualified_name(entry, origin) in MULTIPROCESSING for origin in origins(entry, node)):
        found.append(platform_method(entry))
    if len(found) > 1 and len({method.name for method in found}) > 1:
        return StartMethod("unknown", "its context is chosen at run time")
    if len(found) > 1:
        return replace(found[0], literal=None)
    return found[0] if found else None


def chosen_method(site: Site) -> StartMethod | None:
    """Returns the start method that a launch itself names, or that its launcher always uses."""
    entry, row = site.entry, site.launcher
    given = site.argument(row.method_argument)
    if given is not None and constant(entry, given) not in (None, "auto"):
        if row.strategies:
            return _strategy_method(entry, row, given)
        is_default_context = contexts_behind(entry, given) and not context_method(entry, given)
        if not is_default_context:
            return context_method(entry, given) or named_method(entry, given)
    if site.context is not None and (method := context_method(entry, site.context)):
        return method
    if row.spawns_with and constant(entry, site.argument(row.spawns_with)) not in (None, UNKNOWN):
        return StartMethod("spawn", f"`{row.spawns_with[0]}` needs it")
    if row.is_decorator:
        return _method_when_decorated(site)
    if site.picks_tpu:
        return StartMethod("fork", f"the default of {row.label} on a TPU")
    if entry.in_kernel and row.kernel_method:
        return StartMethod(row.kernel_method, f"the default of {row.label} in a notebook")
    if setting := _own_setting(entry, row):
        return setting
    if row.spawns_after_cuda and entry.may_reach("cuda") and entry.target.platform not in row.method_on:
        return StartMethod("unknown", f"{row.label} spawns once CUDA has started")
    name = row.method_on.get(entry.target.platform, row.method)
    return StartMethod(name, f"the default of {row.label}") if name else None


def _method_when_decorated(site: Site) -> StartMethod:
    """A decorator takes the default as it is applied, so a later `set_start_method` does not reach it."""
    entry = site.entry
    ways = [route for function in code_behind(entry, site.call.func) for route in routes(entry, function)]
    return worst_of([default_method(entry, route) for route in ways] or [platform_method(entry)])


def spared_machines(site: Site, method: StartMethod) -> str:
    """Returns a sentence, with a space before it, if the launch forks after all on some machines of the target."""
    entry, row = site.entry, site.launcher
    may_fork = row.forks_several_on_mps and entry.target.platform == "macos" and method.is_default
    if may_fork and constant(entry, site.count) != 1:
        return f" Only on a Mac with MPS does a recent {row.label} fork two or more workers, which then works."
    return ""


def _own_setting(entry: Entry, row: Launcher) -> StartMethod | None:
    """Returns what the entry's module tells a library that has a setting of its own."""
    given: list[object] = []
    if row.method_setter:
        given += [argument(call, "method", 0) for call in calls_to(entry, row.method_setter)]
    if row.method_variable:
        given += [write.value for write in environment_writes(entry, row.method_variable)]
    found = [named_method(entry, value) for value in given if isinstance(value, ast.expr)]
    return worst_of(found) if found else None


def _strategy_method(entry: Entry, row: Launcher, strategy: ast.expr) -> StartMethod:
    names = {method_of_strategy(entry, row, origin) for origin in origins(entry, strategy)}
    if "unknown" in names or ("fork" in names and len(names) > 1):
        return StartMethod("unknown", f"its strategy is chosen at run time, at {where(strategy)}")
    return StartMethod(min(names, key=_WORST_FIRST.index), f"the strategy at {where(strategy)}")


def method_of_strategy(entry: Entry, row: Launcher, strategy: ast.AST) -> str:
    """Returns the start method that a strategy's name or object stands for, or "unknown"."""
    name = strategy_name(entry, strategy)
    if isinstance(strategy, ast.Call):
        if (given := argument(strategy, "start_method")) and constant(entry, given) != "popen":
            return named_method(entry, given).name
        if given is None and has_unpacking(strategy):
            return "unknown"
    if name == "auto":
        return (row.kernel_method if entry.in_kernel else None) or row.method or "unknown"
    for prefix, method in row.strategies.items():
        if name.startswith(prefix):
            return method
    return "unknown"


@fact
def start_method_calls(entry: Entry) -> list[ast.Call]:
    """Returns the calls of `set_start_method` in the entry's module, and then in those that it may import."""
    found = []
    for module in dict.fromkeys([*entry.surroundings, *entry.on_the_way]):
        if module.mentions("set_start_method") and entry.visit(module):
            found += calls_to(entry, *_SETTERS, module=module)
    return found


@fact
def platform_method(entry: Entry) -> StartMethod:
    """Returns the default that is in force before the entry's own code has done anything."""
    name_in_kernel = entry.project.document.hints.start_method
    if entry.in_kernel and name_in_kernel and not start_method_calls(entry):
        return StartMethod(name_in_kernel, "already set in the kernel")
    for module in modules_run_first(entry):
        for call in calls_to(entry, *_SETTERS, module=module):
            name = argument(call, "method", 0)
            is_followed = module in entry.surroundings and routes(entry, call)
            if name and runs_first(call) and not is_followed and not never_runs(entry, call):
                return _method_set_by(entry, call, name)
    if entry.target.platform == "macos" and entry.main.mentions(FORCES_FORK_ON_MACOS):
        for node in (*entry.main.index.star_imports, *(binding.statement for binding in entry.main.index.imports)):
            names = [node.module or ""] if isinstance(node, ast.ImportFrom) else []
            names += [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            if not function_of(node) and any(name.startswith(FORCES_FORK_ON_MACOS) for name in names):
                return StartMethod("fork", f"set by the import of fastai at {where(node)}")
    return StartMethod(entry.target.default_method, f"the default on {entry.target.name}", is_default=True)


def _method_set_by(entry: Entry, call: ast.Call, name: ast.expr) -> StartMethod:
    method = named_method(entry, name)
    if _is_sure(entry, Route((call,)), Route(())):
        return method
    return StartMethod("unknown", f"{method.name} is only sometimes {method.reason}")


def unread_method(entry: Entry) -> StartMethod | None:
    """Returns "unknown" if a cell that cannot be read speaks of setting the method."""
    for source in entry.project.unread_cells if entry.in_kernel else ():
        if "set_start_method" in source.text:
            return StartMethod("unknown", f"cell {source.cell + 1} may set it, and could not be read")
    return None


def default_method(entry: Entry, route: Route) -> StartMethod:
    """Returns multiprocessing's default by the time the entry's own process has come this way."""
    settings = []
    for call in start_method_calls(entry):
        settings += [earlier for earlier in routes(entry, call) if precedes(earlier, route)]
    return method_after(entry, settings, route, platform_method(entry))


def method_after(entry: Entry, settings: list[Route], route: Route, initial: StartMethod) -> StartMethod:
    """Returns the default that these calls of `set_start_method` leave for a route, if it was `initial` before."""
    method = initial
    for setting in sorted(settings, key=lambda each: each.position):
        assert isinstance(setting.node, ast.Call)
        name = argument(setting.node, "method", 0)
        if name is None:
            continue
        new = platform_method(entry) if constant(entry, name) is None else named_method(entry, name)
        if new.name == "fork" and method.name != "fork" and not _is_sure(entry, setting, route):
            new = StartMethod("unknown", f"fork is only sometimes {new.reason}")
        if new.name != method.name and _may_be_refused(entry, setting, settings):
            new = StartMethod("unknown", f"{new.name} is {new.reason}, but perhaps too late")
        method = new
    return method


def _may_be_refused(entry: Entry, setting: Route, settings: list[Route]) -> bool:
    """Tells whether the call can find the method settled, in a `try` that lets the program go on without it."""
    assert isinstance(setting.node, ast.Call)
    if argument(setting.node, "force", 1) or not any(
        is_caught(step, "RuntimeError", "Exception") for step in setting.steps
    ):
        return False
    earlier = [route for maker in default_context_primitives(entry) for route in routes(entry, maker)]
    return any(precedes(route, setting) for route in (*earlier, *settings) if route.node is not setting.node)


def _is_sure(entry: Entry, setting: Route, route: Route) -> bool:
    """Tells whether the setting has been made whenever the route is taken."""
    for test in setting.tests:
        is_decided = test in route.tests or outcome_on_target(entry, test) is not None
        if not (is_decided or tells_processes_apart(test) or asks_for_method(entry, test)):
            return False
    for step in setting.steps:
        for outer in ancestors(step):
            if isinstance(outer, ast.match_case) and takes_case(entry, outer):
                continue
            if isinstance(outer, ast.ExceptHandler | ast.match_case) and not any(inside(s, outer) for s in route.steps):
                return False
    return True


def asks_for_method(entry: Entry, test: ast.expr) -> bool:
    """Tells whether the test looks at the current start method, itself or through a variable."""
    nodes = walk(test)
    for name in [node for node in nodes if isinstance(node, ast.Name)]:
        nodes += [origin.func for origin in origins(entry, name) if isinstance(origin, ast.Call)]
    return any(last_word(node) in METHOD_QUESTIONS for node in nodes)
