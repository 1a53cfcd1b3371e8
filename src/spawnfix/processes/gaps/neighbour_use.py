"""What children take from the user's other modules, and what of those only the parent runs."""

import ast
from itertools import product
from pathlib import Path

from spawnfix.processes.launches import Launch
from spawnfix.project.entry import Entry
from spawnfix.semantics.calls import graphs_running
from spawnfix.semantics.moved_code import worker_modules
from spawnfix.semantics.order import parting_function
from spawnfix.semantics.references import imported_modules
from spawnfix.semantics.routes import import_routes
from spawnfix.syntax.module import Module, module_of
from spawnfix.syntax.nodes import name_of, outermost_code
from spawnfix.syntax.scopes import Binding


def variables_read(launch: Launch) -> list[Binding]:
    """Returns the neighbours' globals that the children read."""
    variables: dict[Binding, object] = {}
    for graph in launch.offspring:
        variables |= graph.variables
    return [each for each in variables if each.is_global and is_neighbour(launch.entry, module_of(each.node))]


def is_neighbour(entry: Entry, module: Module) -> bool:
    return module is not entry.main and module not in worker_modules(entry).values()


def import_name(entry: Entry, module: Module) -> str:
    """Returns the dotted name under which a neighbour stands in `sys.modules`."""
    path = module.path or Path()
    parts = list(path.with_suffix("").parts)
    if parts[-1] == "__init__":
        parts.pop()
    for count in range(1, len(parts) + 1):
        name = ".".join(parts[-count:])
        if entry.project.imported(entry.main, name) is module:
            return name
    return parts[-1]


def step_of_parent(launch: Launch, node: ast.AST) -> ast.AST | None:
    """Returns where the entry's own code sets out for the node before the launch, unless the children do so too."""
    entry = launch.entry
    for route in launch.routes_before(node):
        is_missed = entry.in_kernel or route.is_parent_only
        if module_of(route.first) is not entry.main or not route.is_evident or not is_missed:
            continue
        imports = [step for step in route.steps if isinstance(step, ast.alias)]
        loaded = module_of(route.steps[route.steps.index(imports[0]) + 1]) if imports else None
        if loaded is None or not is_imported_by_children(launch, loaded):
            return route.first
    return _import_that_runs(launch, node)


def home_of_change(launch: Launch, node: ast.AST) -> Module | None:
    """Returns the neighbour that has a function which first comes to the node and then launches, if there is one."""
    for run in launch.sends[0].runs:
        for route, starting in product(run.routes_before(node), run.start_routes):
            function = parting_function(route, starting)
            if function and module_of(function) not in launch.entry.project.own_modules:
                return module_of(function)
    return None


def _import_that_runs(launch: Launch, node: ast.AST) -> ast.AST | None:
    """Returns the parent's import of a third module whose top level comes to the node, as a plug-in's does."""
    entry, code = launch.entry, outermost_code(node)
    if code is None or module_of(node) is entry.main:
        return None
    for module in imported_modules(entry):
        if module is module_of(node) or not module.mentions(name_of(code)):
            continue
        before = [route for route in import_routes(entry, module) if launch.routes_before(route.node)]
        if before and not is_imported_by_children(launch, module) and graphs_running(entry, node, module):
            return before[0].first
    return None


def is_imported_by_children(launch: Launch, module: Module) -> bool:
    """Tells whether the children load a module, because they need its code, or that of a module which imports it."""
    entry = launch.entry
    loaded = [module_of(worker) for worker in launch.workers]
    for run in launch.runs:
        bindings = [binding for needs in run.needs for read in needs.reads for binding in read.bindings]
        loaded += filter(None, (entry.project.loaded_by(each.node) for each in bindings if each.kind == "import"))
    loaded = entry.project.loaded_with(each for each in loaded if each is not entry.main)
    return module in loaded or any(
        not route.is_main_only for route in import_routes(entry, module) if not entry.in_kernel
    )
