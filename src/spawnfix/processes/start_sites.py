"""Where and when processes start: a Process at `start()`, an executor at a task, a loader when it is iterated."""

import ast

from spawnfix.libraries.containers import ITERATORS, PASS_ITEMS_ON
from spawnfix.libraries.launchers import LOADER_HOOKS, LOADER_RUNNERS, Start
from spawnfix.project.entry import Entry
from spawnfix.semantics.calls import graph_at, graphs_running
from spawnfix.semantics.classes import lineage, methods
from spawnfix.semantics.contents import contents
from spawnfix.semantics.launch_sites import Site
from spawnfix.semantics.related import related_to
from spawnfix.semantics.values import classes_behind, code_behind, origins, values
from spawnfix.syntax.facts import fact
from spawnfix.syntax.flow import Moment, is_written_before
from spawnfix.syntax.functions import class_of_receiver, returned
from spawnfix.syntax.module import Module, module_of
from spawnfix.syntax.nodes import arguments, called_name, function_of, parent, start
from spawnfix.syntax.parts import ANY


def start_sites(site: Site) -> list[ast.AST]:
    """Returns the nodes at which the processes evidently start. There is none if that happens out of sight."""
    return _start_sites(site.entry, site)


@fact
def _start_sites(entry: Entry, site: Site) -> list[ast.AST]:
    row = site.launcher
    if row.start is Start.CALL:
        return [site.call]
    if row.start is Start.TASK:
        return [*site.tasks]
    found: list[ast.AST] = []
    for module in site.modules:
        if row.start is Start.ITERATION:
            found += [node for origin in site.origins for node in _iterations(entry, module).get(origin, ())]
            found += [call for call in _library_runs(entry, module) if _iterates(site, call)]
        for word in filter(module.mentions, row.starting_methods):
            found += [call for call in module.index.calls[word] if is_called_on(site, call)]
    if "__call__" in row.starting_methods:
        found += site.calls_of_result
    if "__enter__" in row.starting_methods and isinstance(parent(site.call), ast.withitem):
        found.append(site.call)
    return sorted(found, key=start)


@fact
def _library_runs(entry: Entry, module: Module) -> list[ast.Call]:
    """Returns the calls of methods such as `trainer.fit`, by which a library may iterate loaders."""
    calls = [call for word in filter(module.mentions, LOADER_RUNNERS) for call in module.index.calls[word]]
    return [call for call in calls if isinstance(call.func, ast.Attribute) and not code_behind(entry, call.func)]


def _iterates(site: Site, call: ast.Call) -> bool:
    """Tells whether such a call is given the loader, or an object whose hook returns it. fastai's learner holds it."""
    assert isinstance(call.func, ast.Attribute)
    entry, given = site.entry, list(arguments(call))
    for maker in origins(entry, call.func.value) if site.launcher.methods else ():
        given += arguments(maker) if isinstance(maker, ast.Call) else []
    for class_ in [class_ for value in arguments(call) for class_ in classes_behind(entry, value)]:
        for word in LOADER_HOOKS.get(call.func.attr, ()):
            given += [value for hook in methods(entry, class_, word) for value in returned(hook)]
    found = [origin for value in given for origin in origins(entry, value)]
    for several in [origin for origin in found if isinstance(origin, ast.List | ast.Tuple | ast.Dict | ast.ListComp)]:
        found += values(entry, several, keys=(ANY,)).origins
    return any(origin in site.origins for origin in found)


def start_moments(site: Site, at: ast.stmt) -> list[Moment]:
    """Returns the top-level statements during which the processes start, if the launcher is called at this one."""
    found: list[Moment] = []
    if site.launcher.start is Start.METHOD and function_of(site.call) is None:
        for node in start_sites(site):
            found += [each for each in graphs_running(site.entry, node) if is_written_before(at, each)]
    elif site.launcher.start is Start.ITERATION:
        if not _is_only_stored(site.call):
            found.append(at)
        for made in site.origins:
            if isinstance(made, ast.Call):
                found += [user for user in _users(site.entry, made, at) if user not in found]
    return found or [at]


def _is_only_stored(call: ast.Call) -> bool:
    holder = parent(call)
    while isinstance(holder, ast.Tuple | ast.List | ast.Dict | ast.DictComp | ast.ListComp | ast.IfExp):
        holder = parent(holder)
    return isinstance(holder, ast.Assign) and function_of(call) is None


@fact
def _users(entry: Entry, made: ast.Call, at: ast.stmt) -> list[ast.stmt]:
    """Returns the top-level statements from `at` on that read a variable which can hold what the call made."""
    statements = entry.main.index.statements
    if module_of(made) is entry.main:
        statements = sorted(related_to(entry, entry.main, [made]), key=start)
    later = [each for each in statements if is_written_before(at, each)]
    return [each for each in later if graph_at(entry, each, False).holds(made)]


def is_called_on(site: Site, call: ast.Call) -> bool:
    """Tells whether this calls a method of the object that the launcher made."""
    if not isinstance(call.func, ast.Attribute):
        return False
    receivers = _receivers(site.entry, call.func.value, site.launcher.is_one_process)
    if site.subclass:
        classes = lineage(site.entry, site.subclass)
        if any(class_of_receiver(receiver) in classes for receiver in receivers):
            return True
    return not receivers.isdisjoint(site.origins)


@fact
def _receivers(entry: Entry, value: ast.expr, may_be_in_container: bool) -> set[ast.AST]:
    found = set(origins(entry, value))
    if may_be_in_container and not all(isinstance(origin, ast.Call) for origin in found):
        found |= contents(entry, [value]).possible
    return found


@fact
def _iterations(entry: Entry, module: Module) -> dict[ast.AST, list[ast.AST]]:
    """Returns the expressions that a module iterates, by each object that they can take their items from."""
    values = list(module.index.iterated)
    for word in ITERATORS:
        for call in module.index.calls[word]:
            values += arguments(call)
    found: dict[ast.AST, list[ast.AST]] = {}
    for value in sorted(values, key=start):
        sources = origins(entry, value)
        for source in sources:
            found.setdefault(source, []).append(value)
            if isinstance(source, ast.Call) and called_name(source) in PASS_ITEMS_ON:
                for given in source.args:
                    sources += [origin for origin in origins(entry, given) if origin not in sources]
    return found
