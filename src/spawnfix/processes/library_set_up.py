"""Set-up that the parent makes inside a library, that its children may depend on, and that only a fork carries."""

import ast
from collections.abc import Iterator

from spawnfix.libraries import state as table
from spawnfix.processes.gaps.library_state import is_carried, names_used
from spawnfix.processes.launches import Launch
from spawnfix.project.entry import Entry
from spawnfix.semantics.classes import own_code
from spawnfix.semantics.imports import resolve_across_imports
from spawnfix.semantics.names import calls_to, qualified_name
from spawnfix.semantics.references import imported_modules
from spawnfix.semantics.values import origins
from spawnfix.syntax.facts import fact
from spawnfix.syntax.functions import is_decorator
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import Definition, ancestors, called_name, function_of, parent, reading_order, walk, where


def lost_set_up(launch: Launch) -> Iterator[str]:
    """Yields, as clauses, what the parent has set up in a library that the children use."""
    entry = launch.entry
    for node, name in _settings(entry):
        is_needed = _may_matter(launch, node, name) and not launch.offspring_run(node)
        if is_needed and launch.first_steps(node, parent_only=True):
            yield f"the children may depend on `{name}` ({where(node, launch.call)}), which only the parent has run"
    for manager in _managers_around(launch):
        name = qualified_name(entry, manager.func)
        # An author who has asked for spawn does not count on the children being inside it.
        is_ambient = name.startswith(table.AMBIENT_MANAGERS) and launch.start_method.is_default
        if launch.launcher.loads_data and name.startswith("torch."):
            continue  # Torch's modes are meant for the model in the loop.
        if is_ambient or (
            table.SETTING_MANAGERS.fullmatch(called_name(manager)) and _may_matter(launch, manager, name)
        ):
            yield f"only a forked child would be inside `{name}` ({where(manager, launch.call)}) too"


@fact
def _settings(entry: Entry) -> list[tuple[ast.AST, str]]:
    """Returns the calls, decorators and assignments that look as if they set a library up, with their dotted names."""
    found: list[tuple[ast.AST, str]] = []
    for module in (entry.main, *imported_modules(entry)):
        for word, calls in list(module.index.calls.items()):
            if table.SETTING_WORDS.fullmatch(word):
                for call in calls:
                    is_for_effect = isinstance(parent(call), ast.Expr) or (is_decorator(call) and "register" in word)
                    if is_for_effect and (module is entry.main or function_of(call)):
                        found += _in_library(entry, call, call.func)
        if module is entry.main:
            for call in calls_to(entry, "setattr"):
                for owner in _owners(entry, call):
                    found += _in_library(entry, call, owner)
            for store in module.index.stores:
                found += _in_library(entry, store, store if isinstance(store, ast.Attribute) else store.value)
    return sorted(found, key=lambda pair: reading_order(pair[0]))


def _owners(entry: Entry, setter: ast.Call) -> list[ast.Attribute]:
    """Returns the dotted names on which a `setattr` may set something."""
    return [each for given in setter.args[:1] for each in origins(entry, given) if isinstance(each, ast.Attribute)]


def _in_library(entry: Entry, node: ast.AST, named: ast.expr) -> list[tuple[ast.AST, str]]:
    name = qualified_name(entry, named)
    is_harmless = name.startswith(table.HARMLESS_SETTINGS) and not name.startswith(table.AMBIENT_SETTINGS)
    if "." not in name or is_harmless or is_carried(entry, node):
        return []
    is_users = entry.project.imported(module_of(node), name.partition(".")[0]) or resolve_across_imports(entry, named)
    return [] if is_users else [(node, name)]


def _may_matter(launch: Launch, node: ast.AST, name: str) -> bool:
    package = name.partition(".")[0]
    texts = [str(each.value) for each in walk(node) if isinstance(each, ast.Constant)]
    if package == "warnings":
        return "error" in texts
    words = {word for graph in launch.offspring for word in graph.words}
    if "display" in name or any(text.startswith("display.") for text in texts) or package == "seaborn":
        return not words.isdisjoint(table.SHOWING_WORDS)
    users = (package, *table.ALSO_SET_UP.get(package, ()))
    return name.startswith(table.AMBIENT_SETTINGS) or not _packages_used(launch.entry, launch).isdisjoint(users)


@fact
def _packages_used(entry: Entry, launch: Launch) -> set[str]:
    """Returns the libraries that the children name, or whose objects they have."""
    names = set(names_used(entry, launch))
    for run in launch.runs:
        for held in (run.sent, *(held for needs in run.needs for held in needs.variables.values())):
            names.update(qualified_name(entry, item.func) for item in held.certain if isinstance(item, ast.Call))
    return {name.partition(".")[0] for name in names}


def _managers_around(launch: Launch) -> Iterator[ast.Call]:
    """Yields the library calls in whose `with` block, or under whose decorator, the children start."""
    steps = [step for run in launch.sends[0].runs for route in run.start_routes for step in route.steps]
    for outer in dict.fromkeys(outer for step in steps for outer in ancestors(step)):
        managers = [item.context_expr for item in outer.items] if isinstance(outer, ast.With) else []
        for manager in outer.decorator_list if isinstance(outer, Definition) else managers:
            if isinstance(manager, ast.Call) and not own_code(launch.entry, manager.func):
                yield manager
