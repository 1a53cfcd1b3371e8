"""Finds the calls of launchers and of their pools' methods, under whatever name they are reached."""

import ast
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

from spawnfix.libraries.launchers import BY_NAME, LAUNCHERS, ON_CONTEXT, Launcher
from spawnfix.project.entry import Entry
from spawnfix.semantics.arguments import written_argument
from spawnfix.semantics.classes import (
    all_methods,
    class_of_super,
    library_bases,
    methods,
    named_code,
    subclasses,
)
from spawnfix.semantics.invocations import invocations, invocations_through
from spawnfix.semantics.launcher_calls import LauncherCall
from spawnfix.semantics.moved_code import worker_modules
from spawnfix.semantics.names import aliases, possible_names, qualified_name
from spawnfix.semantics.references import imported_modules
from spawnfix.semantics.target_tests import is_off_target
from spawnfix.semantics.values import origins
from spawnfix.syntax.facts import fact
from spawnfix.syntax.functions import class_of_method
from spawnfix.syntax.module import Module, module_of
from spawnfix.syntax.nodes import called_name, function_of, last_word, parent, start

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
        found: dict[ast.Call, str] = {}
        for module in self.modules:
            tasks = _tasks_by_pool(self.entry, module, self.launcher)
            for origin in self.origins:
                found |= tasks.get(origin, {})
        return found

    @property
    def modules(self) -> list[Module]:
        """What the call makes may be used in these modules."""
        home, others = module_of(self.call), launching_modules(self.entry)
        return list(dict.fromkeys([home, *others])) if home in others else [home]

    @cached_property
    def origins(self) -> list[ast.AST]:
        """These origins stand for the object that it makes. In a subclass's constructor, they are that class's."""
        class_ = self.constructed
        if class_ is None:
            return [self.call]
        found: list[ast.AST] = []
        for each in (class_, *subclasses(self.entry, class_)):
            found += [call.site for call in invocations(self.entry, each).found]
            found += [method.args.args[0] for method in all_methods(self.entry, each) if method.args.args]
        return found


def launching_modules(entry: Entry) -> list[Module]:
    """Returns the modules in which the entry's launches, and the calls that start them or give them work, can stand."""
    return [entry.main, *entry.on_the_way]


@fact
def launch_sites(entry: Entry, module: Module) -> list[Site]:
    """Returns a module's calls of launchers in reading order, without those that the target never reaches."""
    found: dict[ast.Call, Site] = {}
    for site in (*_named_sites(entry, module), *_inherited_sites(entry, module), *_counted_sites(entry, module)):
        if not is_off_target(entry, site.call):
            found.setdefault(site.call, site)
    return sorted(found.values(), key=lambda site: start(site.call))


def _named_sites(entry: Entry, module: Module) -> Iterator[Site]:
    words = {word for word in LAUNCHER_WORDS if module.mentions(word)} | _subclass_names(entry, module)
    if not words or not entry.visit(module):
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


def _inherited_sites(entry: Entry, module: Module) -> Iterator[Site]:
    """Yields the calls by which a subclass of a loader or a pool has its library's class make the object."""
    if not module.mentions("__init__(") or not _subclass_names(entry, module):
        return
    for call in module.index.calls["__init__"]:
        class_ = class_of_method(function_of(call) or call)
        if class_ is None or not isinstance(call.func, ast.Attribute) or named_code(entry, call.func):
            continue
        found = _launching_base(entry, class_)
        if found is None or found[1].is_one_process:
            continue
        if class_of_super(call.func.value) or qualified_name(entry, call.func.value) in found[1].names:
            yield Site(entry, call, found[1], is_indirect=True, constructed=class_)


@fact
def _subclass_names(entry: Entry, module: Module) -> set[str]:
    """Returns the names of the subclasses of launchers that a module defines, or takes from the user's other ones."""
    homes = [module]
    if module is entry.main:
        homes += worker_modules(entry).values()
        homes += [other for other in imported_modules(entry) if _may_derive_from_launcher(other)]
    if module in launching_modules(entry):
        homes += entry.on_the_way
    return set(filter(module.mentions, _subclasses_in(entry, frozenset(homes))))


@fact
def _subclasses_in(entry: Entry, homes: frozenset[Module]) -> set[str]:
    found: set[str] = set()
    words = set(LAUNCHER_WORDS)
    while words:
        new = set()
        for home in homes:
            if not home.mentions(*words) or not home.mentions("class"):
                continue
            for code in home.index.inner:
                if isinstance(code, ast.ClassDef) and _may_launch(home, code, words) and _launching_base(entry, code):
                    new.add(code.name)
        words = new - found
        found |= new
    return found


def _may_derive_from_launcher(module: Module) -> bool:
    return module.mentions("multiprocess") and module.mentions("Process", "Manager") and module.mentions("class")


def _may_launch(module: Module, class_: ast.ClassDef, words: set[str]) -> bool:
    """Tells by names alone whether it is worth opening the modules of a class's bases."""
    bases = {last_word(base.value if isinstance(base, ast.Subscript) else base) for base in class_.bases}
    return bool(bases) and not bases.isdisjoint(words | _aliases_of(module, frozenset(words)))


_aliases_of = fact(aliases)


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
        for call in module.index.keywords[row.count[0]] if module.mentions(row.count[0]) else ():
            if row.endings and not called_name(call).endswith(row.endings):
                continue
            if not named_code(entry, call.func):
                yield Site(entry, call, row, is_indirect=True)


@fact
def _tasks_by_pool(entry: Entry, module: Module, row: Launcher) -> dict[ast.AST, dict[ast.Call, str]]:
    found: dict[ast.AST, dict[ast.Call, str]] = {}
    if not module.mentions(*row.tasks):
        return found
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
    """Returns the launches and the tasks that can stand in a module, each with its launch."""
    found: dict[ast.AST, Site] = {}
    for home in launching_modules(entry) if module in launching_modules(entry) else [module]:
        for site in launch_sites(entry, home):
            found |= dict.fromkeys([site.call, *site.tasks], site)
    return found
