"""What the parent changes in the user's other modules. A child that starts afresh imports them as they were."""

import ast
from collections.abc import Iterator
from pathlib import Path

from spawnfix.libraries.containers import REPORTERS
from spawnfix.libraries.effects import Effect
from spawnfix.processes.environment import environment_writes
from spawnfix.processes.gaps.gap import Gap, Lack
from spawnfix.processes.launches import Launch
from spawnfix.processes.primitives import is_shared
from spawnfix.processes.repeated_set_up import set_up_at_import
from spawnfix.processes.varying import varies, varying_source
from spawnfix.project.entry import Entry
from spawnfix.semantics.changes import How, changes_to
from spawnfix.semantics.effects import effect_of
from spawnfix.semantics.imports import module_named
from spawnfix.semantics.moved_code import worker_modules
from spawnfix.semantics.names import calls_to, qualified_name
from spawnfix.semantics.references import imported_modules, references
from spawnfix.semantics.routes import import_routes
from spawnfix.semantics.values import constant, origins
from spawnfix.semantics.writes import keys_read, written_out
from spawnfix.syntax.facts import fact
from spawnfix.syntax.flow import is_parameter, resolve
from spawnfix.syntax.functions import class_of_self, set_through
from spawnfix.syntax.module import Module, module_of
from spawnfix.syntax.nodes import called_name, function_of, parent, walk, where
from spawnfix.syntax.parts import ANY, Attribute, overlap
from spawnfix.syntax.scopes import Binding, binding_at, imported_name


def neighbour_gaps(launch: Launch) -> list[Gap]:
    """Returns a gap for each global of a neighbour that the children read, and that only the parent has changed.

    Its name is the dotted one by which the helper finds the value.
    """
    entry = launch.entry
    if not imported_modules(entry):
        return []
    found: dict[str, Gap] = {}
    changes = [*_changed_variables(launch), *_changed_classes(launch), *_added_attributes(launch)]
    set_by_children = {name for name, node, _ in changes if _is_plain_store(node) and launch.offspring_run(node)}
    for name, node, bindings in changes:
        step = _step_of_parent(launch, node)
        if step is None or name in set_by_children or (name in found and not found[name].is_lesser):
            continue
        # Children that write to it too may set it up for themselves, or fill a cache.
        is_lesser = any(map(launch.offspring_run, [node, *(binding.node for binding in bindings[1:])]))
        found[name] = Gap(Lack.NEIGHBOUR, name, launch.runs[0], step, elsewhere=bindings, is_lesser=is_lesser)
    for gap in _made_anew(launch):
        found.setdefault(gap.name, gap)
    return list(found.values())


def _variables_read(launch: Launch) -> list[Binding]:
    """Returns the neighbours' globals that the children read."""
    variables: dict[Binding, object] = {}
    for graph in launch.offspring:
        variables |= graph.variables
    return [each for each in variables if each.is_global and _is_neighbour(launch.entry, module_of(each.node))]


def _made_anew(launch: Launch) -> Iterator[Gap]:
    """Yields the globals that a child makes itself as it imports a neighbour, and that are then not the parent's."""
    entry = launch.entry
    for binding in _variables_read(launch):
        home = module_of(binding.node)
        if binding.value is None or binding.is_outer_write or not (ways := import_routes(entry, home)):
            continue
        if how := _how_it_differs(launch, binding, binding.value):
            is_lesser = how != "is not shared" and not launch.start_method.is_default
            name = f"{import_name(entry, home)}.{binding.name}"
            yield Gap(
                Lack.NEIGHBOUR, name, launch.runs[0], ways[0].first, (), None, (binding,), is_lesser=is_lesser, what=how
            )


def _how_it_differs(launch: Launch, binding: Binding, value: ast.expr) -> str | None:
    entry = launch.entry
    if is_shared(entry, value):
        return "is not shared"
    shuffles = [change.node for change in changes_to(entry, binding) if not function_of(change.site)]
    if varying_source(entry, binding) or any(isinstance(node, ast.Call) and varies(entry, node) for node in shuffles):
        return "has another value"
    if isinstance(value, ast.Call) and qualified_name(entry, value.func) == "object":
        sent = [run.sent for run in launch.runs]
        for graph in launch.offspring:
            sent += [held for each, held in graph.variables.items() if module_of(each.node) is entry.main]
        if any(value in held.possible for held in sent):
            return "is another object"
    texts = [node.value for node in walk(value) if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    writes = [write.node for word in texts for write in environment_writes(entry, word)]
    imports = import_routes(entry, module_of(value))
    for node in (*writes, *calls_to(entry, "os.chdir")) if Effect.READS_SURROUNDINGS in effect_of(entry, value) else ():
        if any(imports[0].position < route.position for route in launch.routes_before(node)):
            return "has another value"
    return None


def doubts_about_neighbours(launch: Launch) -> Iterator[str]:
    """Yields, as clauses, how a child's import of the user's other modules may differ, beyond any value to send."""
    entry = launch.entry
    if not imported_modules(entry):
        return
    used = {module_of(code) for graph in launch.offspring for code in (*graph.functions, *graph.classes)}
    used |= {module_of(binding.node) for binding in _variables_read(launch)}
    for module in imported_modules(entry):
        if not _is_neighbour(entry, module) or (entry.in_kernel and module not in used):
            continue
        for node, act in set_up_at_import(entry, module):
            yield f"each child {act} as it imports {module.document.path.name}, at {where(node)}"
        if module in used and any(imported_name(binding).startswith("__main__") for binding in module.index.imports):
            yield f"{module.document.path.name} imports `__main__`, of which a child has less"
    for binding in _variables_read(launch):
        for change in changes_to(entry, binding):
            word = called_name(change.node) if isinstance(change.node, ast.Call) else ""
            is_unclear = change.how is How.MAY_KEEP and word not in REPORTERS
            if is_unclear and not launch.offspring_run(change.node) and _step_of_parent(launch, change.site):
                yield f"only the parent runs {where(change.site, launch.call)}, which may change `{binding.name}`"


def _is_plain_store(node: ast.AST) -> bool:
    return isinstance(node, ast.Attribute) and isinstance(parent(node), ast.Assign)


_Change = tuple[str, ast.AST, tuple[Binding, ...]]


def _changed_variables(launch: Launch) -> Iterator[_Change]:
    entry = launch.entry
    for binding in _variables_read(launch):
        home = module_of(binding.node)
        setters = binding.scope.outer_writes.get(binding.name, [])
        nodes = [setter.node for setter in setters]
        nodes += [node for key, node in _set_on_modules(entry).get(home, ()) if key in (ANY, binding.name)]
        nodes += _changes_to_what_is_read(launch, binding)
        for node in nodes:
            yield f"{import_name(entry, home)}.{binding.name}", node, (binding, *setters)


def _changes_to_what_is_read(launch: Launch, binding: Binding) -> list[ast.AST]:
    entry = launch.entry
    found = []
    changes = changes_to(entry, binding)
    theirs = [each.keys for each in changes if each.replaces and launch.offspring_run(each.node)]
    for change in changes:
        if any(keys and keys == written_out(keys) == change.keys[: len(keys)] for keys in theirs):
            continue  # The children set this very part for themselves.
        reads = filter(launch.offspring_run, references(entry, binding))
        if change.is_evident and any(overlap(written_out(change.keys), keys_read(read)) for read in reads):
            found.append(change.site)
    return found


def _changed_classes(launch: Launch) -> Iterator[_Change]:
    entry = launch.entry
    for graph in launch.offspring:
        for class_ in graph.classes:
            binding = binding_at(class_)
            if binding is None or not binding.is_global or not _is_neighbour(entry, module_of(class_)):
                continue
            for change in changes_to(entry, binding):
                keys = written_out(change.keys)
                word = keys[0].name if keys and isinstance(keys[0], Attribute) else "*"
                if change.is_evident and change.keys and (word == "*" or word in graph.words):
                    yield f"{import_name(entry, module_of(class_))}.{class_.name}.{word}", change.site, ()


def _added_attributes(launch: Launch) -> Iterator[_Change]:
    """Yields what is set on a module that has no such variable of its own, or that has a function of that name."""
    entry = launch.entry
    for home, settings in _set_on_modules(entry).items():
        for key, node in settings:
            if not isinstance(key, str) or any(each.kind == "assign" for each in home.index.globals.all(key)):
                continue
            is_named = any(key in graph.words for graph in launch.offspring)
            if is_named or any(map(launch.offspring_run, home.index.reads[key])):
                yield f"{import_name(entry, home)}.{key}", node, ()


@fact
def _set_on_modules(entry: Entry) -> dict[Module, list[tuple[object, ast.AST]]]:
    """Returns the places that set an attribute of each neighbour, with its name, or ANY if that is computed."""
    found: dict[Module, list[tuple[object, ast.AST]]] = {}
    for module in (entry.main, *imported_modules(entry)):
        if module is not entry.main and not module.mentions("setattr", "globals()", "vars(", "__dict__", "import "):
            continue
        for home, key, node in _attribute_writes(entry, module):
            if home and _is_neighbour(entry, home):
                found.setdefault(home, []).append((key, node))
    return found


def _attribute_writes(entry: Entry, module: Module) -> Iterator[tuple[Module | None, object, ast.AST]]:
    for store in module.index.stores:
        if isinstance(store, ast.Attribute):
            yield _module_behind(entry, store.value), store.attr, store
    for call in calls_to(entry, "setattr", module=module):
        if len(call.args) == 3:
            key = constant(entry, call.args[1])
            yield _module_behind(entry, call.args[0]), key if isinstance(key, str) else ANY, call
    for call in calls_to(entry, "globals", module=module):
        yield from ((module, key, call) for key, _ in set_through(call))
    tables: list[tuple[ast.expr, ast.expr]] = [(each.value, each) for each in module.index.attributes["__dict__"]]
    tables += [(call.args[0], call) for call in calls_to(entry, "vars", module=module) if call.args]
    for owner, table in tables:
        match parent(table):
            case ast.Attribute(attr="update") | ast.Subscript(ctx=ast.Store()):
                yield _module_behind(entry, owner), ANY, table


def _module_behind(entry: Entry, value: ast.expr) -> Module | None:
    """Returns the user's module that a value is, also where a function is given it."""
    candidates = (
        origins(entry, value)
        if isinstance(value, ast.Name) and is_parameter(value) and not class_of_self(resolve(value)[0])
        else [value]
    )
    return next(filter(None, (module_named(entry, each) for each in candidates)), None)


def _is_neighbour(entry: Entry, module: Module) -> bool:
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


def _step_of_parent(launch: Launch, node: ast.AST) -> ast.AST | None:
    """Returns where the entry's own code sets out for the node before the launch, unless the children do so too."""
    entry = launch.entry
    for route in launch.routes_before(node):
        is_missed = entry.in_kernel or route.is_main_only
        if module_of(route.first) is not entry.main or not route.is_evident or not is_missed:
            continue
        imports = [step for step in route.steps if isinstance(step, ast.alias)]
        if not imports or not _import_it_too(launch, module_of(route.steps[route.steps.index(imports[0]) + 1])):
            return route.first
    return None


def _import_it_too(launch: Launch, module: Module) -> bool:
    """Tells whether the children load a module, because they need its code, or that of a module which imports it."""
    entry = launch.entry
    loaded = [module_of(worker) for worker in launch.workers]
    for run in launch.runs:
        bindings = [binding for needs in run.needs for read in needs.reads for binding in read.bindings]
        loaded += filter(None, (entry.project.loaded_by(each.node) for each in bindings if each.kind == "import"))
    loaded = [each for each in dict.fromkeys(loaded) if each is not entry.main]
    for each in loaded:
        loaded += [other for other in entry.project.imports_of(each) if other not in loaded]
    return module in loaded or any(
        not route.is_main_only for route in import_routes(entry, module) if not entry.in_kernel
    )
