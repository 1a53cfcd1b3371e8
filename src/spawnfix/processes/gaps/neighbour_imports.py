"""What comes out otherwise when a child imports the user's other modules again."""

import ast
from collections.abc import Iterator

from spawnfix.libraries.containers import REPORTERS
from spawnfix.libraries.effects import MODULE_IMPORTERS, Effect
from spawnfix.processes.environment import environment_writes
from spawnfix.processes.folders import file_makers, lists_files, relative_file_read
from spawnfix.processes.gaps.gap import Gap, Lack
from spawnfix.processes.gaps.imported_state import runs_at_import
from spawnfix.processes.gaps.neighbour_use import (
    import_name,
    is_imported_by_children,
    is_neighbour,
    step_of_parent,
    variables_read,
)
from spawnfix.processes.gaps.surroundings import changes_felt_when_defined
from spawnfix.processes.launches import Launch
from spawnfix.processes.primitives import is_shared
from spawnfix.processes.repeated_set_up import set_up_at_import
from spawnfix.processes.varying import draws_weights, varying_source
from spawnfix.semantics.changes import How, changes_to
from spawnfix.semantics.classes import lineage, own_code
from spawnfix.semantics.effects import effect_of
from spawnfix.semantics.imports import imported_bindings, module_named, resolve_across_imports
from spawnfix.semantics.names import calls_to, qualified_name
from spawnfix.semantics.references import imported_modules
from spawnfix.semantics.routes import import_routes, routes
from spawnfix.syntax.module import Module, module_of
from spawnfix.syntax.nodes import Definition, arguments, called_name, function_of, last_word, parent, start, walk, where
from spawnfix.syntax.scopes import Binding, imported_name


def made_anew(launch: Launch) -> Iterator[Gap]:
    """Yields the globals that a child makes itself as it imports a neighbour, and that are then not the parent's."""
    entry = launch.entry
    for binding in variables_read(launch):
        home = module_of(binding.node)
        if binding.value is None or binding.is_outer_write or not (ways := import_routes(entry, home)):
            continue
        if how := _how_it_differs(launch, binding, binding.value):
            is_lesser = not is_shared(entry, binding.value) and not launch.start_method.is_default
            name = f"{import_name(entry, home)}.{binding.name}"
            yield Gap(
                Lack.NEIGHBOUR, name, launch.runs[0], ways[0].first, elsewhere=(binding,), is_lesser=is_lesser, what=how
            )


def _how_it_differs(launch: Launch, binding: Binding, value: ast.expr) -> str | None:
    entry = launch.entry
    if is_shared(entry, value):
        return "is not shared"
    if varying_source(entry, binding) or draws_weights(entry, binding):
        return "has another value"
    if isinstance(value, ast.Call) and qualified_name(entry, value.func) == "object":
        sent = [run.sent for run in launch.runs]
        for graph in launch.offspring:
            for each, held in graph.variables.items():
                # What a child makes itself as it imports the script holds its own marker.
                if module_of(each.node) is entry.main and (entry.in_kernel or not runs_at_import(entry, each.node)):
                    sent.append(held)
        if any(value in held.possible for held in sent):
            return "is another object"
    texts = [node.value for node in walk(value) if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    writes = [write.node for word in texts for write in environment_writes(entry, word)]
    is_listing = any(map(lists_files, walk(value)))
    if is_listing:
        writes += [*file_makers(entry.main), *file_makers(module_of(value))]
    if is_listing or Effect.READS_SURROUNDINGS in effect_of(entry, value):
        for node in (*writes, *calls_to(entry, "os.chdir")):
            if _runs_after_import(launch, node, module_of(value)):
                return "has another value"
    return None


def _runs_after_import(launch: Launch, node: ast.AST, module: Module) -> bool:
    """Tells whether the parent comes to the node between its first import of the module and the launch."""
    imports = import_routes(launch.entry, module)
    return any(imports[0].position < route.position for route in launch.routes_before(node))


def doubts_about_neighbours(launch: Launch) -> Iterator[str]:
    """Yields, as clauses, how a child's import of the user's other modules may differ, beyond any value to send."""
    entry = launch.entry
    if entry.in_kernel:  # A script's child runs its `sys.path` lines again.
        for call in calls_to(entry, "sys.path.pop", "sys.path.remove"):
            if launch.first_steps(call, parent_only=True):
                yield f"the children import their modules after {where(call)} has shortened `sys.path`"
    if not imported_modules(entry):
        return
    used = {module_of(code) for graph in launch.offspring for code in (*graph.functions, *graph.classes)}
    used |= {module_of(binding.node) for binding in variables_read(launch)}
    for call in calls_to(entry, *MODULE_IMPORTERS):
        if isinstance(parent(call), ast.Expr) and used - {entry.main} and step_of_parent(launch, call):
            yield f"only the parent runs the import at {where(call)}, which may set up what they use"
    for module in imported_modules(entry):
        if not is_neighbour(entry, module):
            continue
        name = (module.path or module.document.path).name
        if "__subclasses__" in launch.words and (heir := _heir_in(launch, module)):
            yield f"only the parent may have `{heir.name}` of {name}, and the children look for subclasses"
        if entry.in_kernel and module not in used:
            continue
        for node, act in set_up_at_import(entry, module):
            yield f"each child {act} as it imports {name}, at {where(node)}"
        for node, act in _changes_since_import(launch, module):
            yield f"each child imports {name} after {where(node)} has {act}"
        if module in used and any(imported_name(binding).startswith("__main__") for binding in module.index.imports):
            yield f"{name} imports `__main__`, of which a child has less"
    for site, name in _changes_to_what_imports_keep(launch):
        yield f"only the parent runs {where(site)}, which changes the `{name}` that a neighbour has kept"
    for binding in variables_read(launch):
        for change in changes_to(entry, binding):
            word = called_name(change.node) if isinstance(change.node, ast.Call) else ""
            is_unclear = change.how is How.MAY_KEEP and word not in REPORTERS
            if is_unclear and not launch.offspring_run(change.node) and step_of_parent(launch, change.site):
                yield f"only the parent runs {where(change.site)}, which may change `{binding.name}`"


def _changes_to_what_imports_keep(launch: Launch) -> Iterator[tuple[ast.AST, str]]:
    """Yields the parent's changes to a neighbour's variable around which one of the children's objects was made."""
    entry, read = launch.entry, variables_read(launch)
    for binding in read:
        if not isinstance(binding.value, ast.Call) or not own_code(entry, binding.value.func):
            continue
        for kept in (each for given in arguments(binding.value) for each in resolve_across_imports(entry, given)):
            for change in changes_to(entry, kept) if kept not in read else ():
                if change.is_evident and step_of_parent(launch, change.site):
                    yield change.site, kept.name


def _copied_at_import(launch: Launch, module: Module) -> Iterator[tuple[str, ast.AST]]:
    """Yields each variable that a module takes from another as it is imported, with where a function there sets it."""
    entry = launch.entry
    # A package's `__init__.py` takes names from all its modules, which are costly to open.
    used = {*module.index.reads, *launch.words, *(node.id for node in launch.child_nodes if isinstance(node, ast.Name))}
    imports = [own for own in module.index.imports if own.is_global and own.name in used]
    taken = [each for own in imports for each in imported_bindings(entry, own)]
    for node in module.nodes:
        if isinstance(node, ast.Attribute) and not function_of(node):
            taken += resolve_across_imports(entry, node)
    for binding in taken:
        yield from ((binding.name, setter.node) for setter in binding.scope.outer_writes.get(binding.name, ()))


def _heir_in(launch: Launch, module: Module) -> ast.ClassDef | None:
    """Returns a class in a neighbour that only the parent imports, if it derives from one that the children have."""
    entry = launch.entry
    if is_imported_by_children(launch, module):
        return None
    theirs = {class_ for graph in launch.offspring for class_ in graph.classes}
    classes = [each for each in module.index.statements if isinstance(each, ast.ClassDef)]
    return next((class_ for class_ in classes if theirs.intersection(lineage(entry, class_))), None)


def _changes_since_import(launch: Launch, module: Module) -> Iterator[tuple[ast.AST, str]]:
    """Yields what the parent does between its import of a neighbour and the launch, and that a new import feels."""
    entry = launch.entry
    imports = import_routes(entry, module)
    if not imports:
        return
    if any(relative_file_read(entry, node) for node in module.nodes if not function_of(node)):
        for call in calls_to(entry, "os.chdir"):
            if _runs_after_import(launch, call, module):
                yield call, "changed the folder"
    for definition in (each for each in module.index.statements if isinstance(each, Definition)):
        for change in changes_felt_when_defined(entry, definition):
            if _runs_after_import(launch, change, module):
                yield change, f"changed what `{definition.name}` reads as it is defined"
    named = {last_word(node) for node in module.nodes if isinstance(node, ast.expr) and not function_of(node)}
    for store in entry.main.index.stores:
        if isinstance(store, ast.Attribute) and store.attr in named and module_named(entry, store.value):
            settings = [route for route in routes(entry, store) if entry.in_kernel or route.is_main_only]
            if any(route.position < imports[0].position for route in settings):
                yield store, f"set `{store.attr}` in the parent alone"
    for name, setter in _copied_at_import(launch, module):
        for route in launch.routes_before(setter):
            if (entry.in_kernel or route.is_main_only) and route.position < imports[0].position:
                yield route.first, f"set `{name}` in the parent alone"
    versions = [each for each in entry.project.written if each.path == module.path and each.index.statements]
    if len(versions) > 1 and not calls_to(entry, "importlib.reload") and not entry.main.mentions("autoreload"):
        rewrite = versions[-1].index.statements[0]
        if start(imports[0].first) < start(rewrite) < start(launch.call):
            yield rewrite, "rewritten it"
