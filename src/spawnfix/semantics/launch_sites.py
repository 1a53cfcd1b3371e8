"""Finds the calls of launchers and of their pools' methods, under whatever name they are reached."""

import ast
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

from spawnfix.libraries.launchers import BY_NAME, LAUNCHERS, ON_CONTEXT, Launcher
from spawnfix.project.entry import Entry
from spawnfix.semantics.arguments import written_argument
from spawnfix.semantics.classes import library_bases, methods, named_code
from spawnfix.semantics.invocations import invocations_through
from spawnfix.semantics.launcher_calls import LauncherCall
from spawnfix.semantics.moved_code import worker_modules
from spawnfix.semantics.names import aliases, possible_names, qualified_name
from spawnfix.semantics.references import imported_modules
from spawnfix.semantics.target_tests import is_off_target
from spawnfix.semantics.values import origins
from spawnfix.syntax.facts import fact
from spawnfix.syntax.module import Module, module_of
from spawnfix.syntax.nodes import called_name, last_word, parent, start

LAUNCHER_WORDS = frozenset(name.rpartition(".")[2] for name in BY_NAME)
_BY_COUNT = [row for row in LAUNCHERS if row.known_by_count]


@dataclass(eq=False)
class Site(LauncherCall):
    """One call of a launcher, with the calls of its pool's methods."""

    @cached_property
    def tasks(self) -> dict[ast.Call, str]:
        """These calls give its pool work. Each comes with the method's name."""
        if not self.launcher.tasks:
            return {}
        return _tasks_by_pool(self.entry, module_of(self.call), self.launcher).get(self.call, {})


@fact
def launch_sites(entry: Entry, module: Module) -> list[Site]:
    """Returns a module's calls of launchers in reading order, without those that the target never reaches."""
    found: dict[ast.Call, Site] = {}
    for site in (*_named_sites(entry, module), *_counted_sites(entry, module)):
        if not is_off_target(entry, site.call):
            found.setdefault(site.call, site)
    return sorted(found.values(), key=lambda site: start(site.call))


def _named_sites(entry: Entry, module: Module) -> Iterator[Site]:
    words = {word for word in LAUNCHER_WORDS if module.mentions(word)} | _subclass_names(entry, module)
    if not words:
        return
    for call, callee, partials in _calls_of(entry, module, words | aliases(module, words)):
        if not is_off_target(entry, callee) and (site := _site(entry, call, callee)):
            is_alias = qualified_name(entry, call.func) in BY_NAME
            site.is_indirect |= callee is not call.func and not is_alias
            site.partials = partials
            yield site


def _calls_of(
    entry: Entry, module: Module, words: Collection[str]
) -> Iterator[tuple[ast.Call, ast.AST, tuple[ast.Call, ...]]]:
    """Yields the calls of whatever goes by these words, each with the mention that leads to it and its `partial`s."""
    index = module.index
    for word in sorted(words):
        yield from ((call, call.func, ()) for call in index.calls[word])
    for word in sorted(words):
        mentions: list[ast.Name | ast.Attribute] = [*index.reads[word], *index.attributes[word]]
        for mention in mentions:
            holder = parent(mention)
            is_called = isinstance(holder, ast.Call) and holder.func is mention
            if is_called or isinstance(holder, ast.Attribute) or not isinstance(mention.ctx, ast.Load):
                continue
            if isinstance(mention, ast.Name) and not qualified_name(entry, mention) and not named_code(entry, mention):
                continue
            for found in invocations_through(entry, mention).found:
                is_plain = not (found.handover or found.is_decorator)
                if isinstance(found.site, ast.Call) and is_plain and module_of(found.site) is module:
                    yield found.site, mention, found.partials


def _site(entry: Entry, call: ast.Call, callee: ast.AST) -> Site | None:
    if row := BY_NAME.get(qualified_name(entry, callee)):
        return Site(entry, call, row)
    for name in possible_names(entry, callee):
        if row := BY_NAME.get(name):
            return Site(entry, call, row, is_indirect=True)
    if isinstance(callee, ast.Attribute) and (row := _row_on_context(entry, callee)):
        return Site(entry, call, row, callee.value)
    for class_ in named_code(entry, callee):
        if isinstance(class_, ast.ClassDef) and (found := _launching_base(entry, class_)):
            base, row = found
            if row.is_one_process:
                context = base.value if isinstance(base, ast.Attribute) and _row_on_context(entry, base) else None
                return Site(entry, call, row, context, class_)
            if not methods(entry, class_, "__init__"):
                return Site(entry, call, row, is_indirect=True)
    return None


def contexts_behind(entry: Entry, node: ast.expr) -> dict[ast.Call, str]:
    """Returns the `get_context(...)` calls whose value this can be, each with the module that it is from."""
    found = {}
    for origin in origins(entry, node):
        if isinstance(origin, ast.Call):
            module, _, word = qualified_name(entry, origin.func).rpartition(".")
            if word == "get_context":
                found[origin] = module
    return found


def _row_on_context(entry: Entry, node: ast.Attribute) -> Launcher | None:
    if node.attr not in ON_CONTEXT:
        return None
    modules = [*contexts_behind(entry, node.value).values()]
    # The module itself serves as the default context.
    modules += [qualified_name(entry, origin) for origin in origins(entry, node.value)]
    for row in LAUNCHERS:
        if row.label == node.attr and any(module in row.context_modules for module in modules):
            return row
    return None


def _subclass_names(entry: Entry, module: Module) -> set[str]:
    """Returns the names of the subclasses of launchers that a module defines, or takes from the user's other ones."""
    homes = [module]
    if module is entry.main:
        homes += worker_modules(entry).values()
        homes += [other for other in imported_modules(entry) if _may_derive_from_launcher(other)]
    found = set()
    for home in homes:
        if not home.mentions(*LAUNCHER_WORDS):
            continue
        for code in home.index.inner:
            if isinstance(code, ast.ClassDef) and _may_launch(home, code) and _launching_base(entry, code):
                found.add(code.name)
    return found


def _may_derive_from_launcher(module: Module) -> bool:
    return module.mentions("multiprocess") and module.mentions("Process", "Manager") and module.mentions("class")


def _may_launch(module: Module, class_: ast.ClassDef) -> bool:
    """Tells by names alone whether it is worth opening the modules of a class's bases."""
    words = LAUNCHER_WORDS | _launcher_aliases(module)
    return any(last_word(base) in words or _is_local_class(module, base) for base in class_.bases)


@fact
def _launcher_aliases(module: Module) -> set[str]:
    return aliases(module, LAUNCHER_WORDS)


def _is_local_class(module: Module, base: ast.expr) -> bool:
    return any(binding.kind == "class" for binding in module.index.globals.all(last_word(base)))


def _launching_base(entry: Entry, class_: ast.ClassDef) -> tuple[ast.expr, Launcher] | None:
    for base in library_bases(entry, class_):
        row = BY_NAME.get(qualified_name(entry, base))
        if row is None and isinstance(base, ast.Attribute):
            row = _row_on_context(entry, base)
        if row:
            return base, row
    return None


def _counted_sites(entry: Entry, module: Module) -> Iterator[Site]:
    for row in _BY_COUNT:
        assert row.count and row.count[0]
        for call in module.index.keywords[row.count[0]]:
            if row.endings and not called_name(call).endswith(row.endings):
                continue
            own = named_code(entry, call.func)
            if all(isinstance(code, ast.ClassDef) and _launching_base(entry, code) for code in own):
                yield Site(entry, call, row, is_indirect=True)


@fact
def _tasks_by_pool(entry: Entry, module: Module, row: Launcher) -> dict[ast.AST, dict[ast.Call, str]]:
    found: dict[ast.AST, dict[ast.Call, str]] = {}
    for call, method, _ in sorted(_calls_of(entry, module, row.tasks), key=lambda task: start(task[0])):
        if not isinstance(method, ast.Attribute):
            continue
        handover = row.tasks[method.attr]
        if pool := written_argument(call, handover.pool) if handover.pool else method.value:
            for origin in origins(entry, pool):
                found.setdefault(origin, {})[call] = method.attr
    return found


@fact
def sending_calls(entry: Entry, module: Module) -> dict[ast.AST, Site]:
    """Returns a module's launches and their tasks, each with its launch."""
    found: dict[ast.AST, Site] = {}
    for site in launch_sites(entry, module):
        found |= dict.fromkeys([site.call, *site.tasks], site)
    return found
