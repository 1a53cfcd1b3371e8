"""What the parent changes in the user's other modules. A child that starts afresh imports them as they were."""

import ast
from collections.abc import Iterator

from spawnfix.processes.launches import Launch
from spawnfix.project.entry import Entry
from spawnfix.semantics.changes import changes_to
from spawnfix.semantics.moved_code import worker_modules
from spawnfix.semantics.references import imported_modules, references
from spawnfix.semantics.writes import keys_read, written_out
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import function_of, where
from spawnfix.syntax.parts import overlap
from spawnfix.syntax.scopes import Binding


def doubts_about_neighbours(launch: Launch) -> Iterator[str]:
    """Yields, as clauses, the neighbours' globals that the children read and that only the parent has changed."""
    entry = launch.entry
    if not imported_modules(entry):
        return
    variables: dict[Binding, object] = {}
    for graph in launch.children:
        variables |= graph.variables
    for binding in variables:
        if not binding.is_global or not _is_in_neighbour(entry, binding):
            continue
        for node in _changes(launch, binding):
            if not launch.children_run(node) and (step := _step_of_parent(launch, node)):
                home = module_of(binding.node).document.path.name
                yield f"only the parent changes `{binding.name}` of {home} ({where(step)}), and its children read that"


def _is_in_neighbour(entry: Entry, binding: Binding) -> bool:
    module = module_of(binding.node)
    return module is not entry.main and module not in worker_modules(entry).values()


def _changes(launch: Launch, binding: Binding) -> list[ast.AST]:
    """Returns the changes to the parts that the children read, but for `neighbour.name = value`, which rules follow."""
    entry = launch.entry
    found = [setter.node for setter in binding.scope.outer_writes.get(binding.name, ())]
    for change in changes_to(entry, binding):
        if not change.is_evident or (not change.keys and isinstance(change.node, ast.Attribute)):
            continue
        reads = filter(launch.children_run, references(entry, binding))
        if any(overlap(written_out(change.keys), keys_read(read)) for read in reads):
            found.append(change.site)
    return found


def _step_of_parent(launch: Launch, node: ast.AST) -> ast.AST | None:
    """Returns where the entry's own code sets out for the node before the launch, unless the children do so too."""
    entry = launch.entry
    if function_of(node) is None and module_of(node) is not entry.main:
        return None
    for route in launch.routes_before(node):
        is_own = module_of(route.first) is entry.main and not isinstance(route.first, ast.alias)
        if is_own and route.is_evident and (entry.in_kernel or route.is_main_only):
            return route.first
    return None
