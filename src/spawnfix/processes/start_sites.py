"""Where a launch's processes start: a Process at `start()`, an executor at a task, a loader when it is iterated."""

import ast

from spawnfix.libraries.containers import ITERATORS, PASS_ITEMS_ON
from spawnfix.libraries.launchers import Start
from spawnfix.project.entry import Entry
from spawnfix.semantics.classes import lineage
from spawnfix.semantics.contents import contents
from spawnfix.semantics.invocations import invocations_through
from spawnfix.semantics.launch_sites import Site
from spawnfix.semantics.values import origins
from spawnfix.syntax.facts import fact
from spawnfix.syntax.functions import class_of_receiver
from spawnfix.syntax.module import Module, module_of
from spawnfix.syntax.nodes import arguments, called_name, parent, start


def start_sites(site: Site) -> list[ast.AST]:
    """Returns the nodes at which the processes evidently start. There is none if that happens out of sight."""
    entry, row, module = site.entry, site.launcher, module_of(site.call)
    match row.start:
        case Start.CALL:
            return [site.call]
        case Start.TASK:
            return [*site.tasks]
        case Start.ITERATION:
            return _iterations(entry, module).get(site.call, [])
    found: list[ast.AST] = []
    for word in row.starting_methods:
        found += [call for call in module.index.calls[word] if _is_called_on(site, call)]
    if "__call__" in row.starting_methods:
        found += [call.site for call in invocations_through(entry, site.call).found]
    if "__enter__" in row.starting_methods and isinstance(parent(site.call), ast.withitem):
        found.append(site.call)
    return sorted(found, key=start)


def _is_called_on(site: Site, call: ast.Call) -> bool:
    if not isinstance(call.func, ast.Attribute):
        return False
    receivers = _receivers(site.entry, call.func.value, site.launcher.is_one_process)
    if site.subclass:
        classes = lineage(site.entry, site.subclass)
        if any(class_of_receiver(receiver) in classes for receiver in receivers):
            return True
    return site.call in receivers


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
