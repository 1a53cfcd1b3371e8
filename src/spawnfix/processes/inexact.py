"""Why children that start afresh may differ from forked ones, whatever they are sent. Only a fork is then exact."""

import ast
import re
from collections.abc import Iterator

from spawnfix.libraries.launchers import Start
from spawnfix.processes.environment import environment_reads, environment_writes, variables_named
from spawnfix.processes.gaps.neighbour_imports import doubts_about_neighbours
from spawnfix.processes.gaps.pools import doubts_about_late_writes
from spawnfix.processes.inheriting import call_in_effect
from spawnfix.processes.launches import Launch, launches
from spawnfix.processes.library_set_up import lost_set_up
from spawnfix.project.entry import Entry
from spawnfix.semantics.changes import changes_to
from spawnfix.semantics.classes import own_code
from spawnfix.semantics.effects import is_repeatable, may_be_set, sets_lined_up
from spawnfix.semantics.names import qualified_name
from spawnfix.semantics.order import Route, precedes
from spawnfix.semantics.values import callers, constant, origins
from spawnfix.syntax.facts import fact
from spawnfix.syntax.flow import resolve
from spawnfix.syntax.functions import has_decorator
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import (
    Function,
    ancestors,
    argument,
    called_name,
    function_of,
    reading_order,
    root_name,
    text,
    walk,
    where,
)
from spawnfix.syntax.scopes import owner_of

_NAMES_A_VARIABLE = re.compile(r"(?<![\w'\"])@([A-Za-z_]\w*)")


@fact
def doubt_about_children(entry: Entry, launch: Launch) -> str | None:
    """Returns the first such reason, as a clause."""
    searches = (_what_they_run, _warm_caches, lost_set_up, doubts_about_neighbours, _late_starters, _old_environment)
    for search in searches:
        if clause := next(search(launch), None):
            return clause
    return None


def _what_they_run(launch: Launch) -> Iterator[str]:
    entry = launch.entry
    kinds = ast.Subscript | ast.Call | ast.For | ast.ListComp | ast.DictComp | ast.GeneratorExp | ast.List
    for node in sorted((node for node in launch.child_nodes if isinstance(node, kinds)), key=reading_order):
        place = where(node, launch.call)
        name = qualified_name(entry, node.func) if isinstance(node, ast.Call) else ""
        if name == "hash" and not any(
            isinstance(each, Function) and each.name == "__hash__" for each in ancestors(node)
        ):
            yield f"the children call `hash` ({place}), which gives each new process other numbers for text"
        if _is_main_module(entry, node):
            yield f"the children look into `__main__` ({place}), so it is not known what they read"
        if name == "id":
            yield f"the children call `id` ({place}), which gives another number for a copy"
        if isinstance(node, ast.Call) and (word := _named_in_a_query(entry, node)):
            yield f"the children's query ({place}) may read `{word}`, which only a string names"
        for iterable in [node.iter] if isinstance(node, ast.For) else sets_lined_up(entry, node):
            if _is_parents_set_of_text(entry, iterable) and _keeps_order(node):
                yield f"the children go through the set `{text(iterable)}` ({place}), which has another order in each"


def _is_main_module(entry: Entry, node: ast.AST) -> bool:
    match node:
        case ast.Subscript(value=table, slice=ast.Constant(value="__main__")):
            return qualified_name(entry, table) == "sys.modules"
        case ast.Subscript(value=table, slice=ast.Name(id="__name__")) if module_of(node) is entry.main:
            return qualified_name(entry, table) == "sys.modules"
    return False


def _keeps_order(node: ast.AST) -> bool:
    """A loop's result depends on the order if it lists things, or stops at the first that fits."""
    if not isinstance(node, ast.For):
        return True
    for inner in walk(node):
        if isinstance(inner, ast.Break | ast.Yield) or (isinstance(inner, ast.Call) and called_name(inner) == "append"):
            return True
        if isinstance(inner, ast.Return) and not isinstance(inner.value, ast.Constant):
            return True
    return False


def _is_parents_set_of_text(entry: Entry, value: ast.expr) -> bool:
    root = root_name(value)
    if root is None or not resolve(root) or not may_be_set(entry, value):
        return False
    made = origins(entry, value)
    if owner_of(root).parent is not None and all(function_of(origin) is function_of(value) for origin in made):
        return False
    for origin in made:
        items = origin.elts if isinstance(origin, ast.Set) else []
        if not items or not all(isinstance(item, ast.Constant) and isinstance(item.value, int) for item in items):
            return True
    return False


def _named_in_a_query(entry: Entry, call: ast.Call) -> str | None:
    """Returns a global that some string calls `@name`, if this is a query whose text is made elsewhere."""
    if not isinstance(call.func, ast.Attribute) or call.func.attr not in ("query", "eval") or not call.args:
        return None
    if isinstance(call.args[0], ast.Constant):
        return None
    for node in entry.main.nodes():
        if isinstance(node, ast.Constant):
            for word in _NAMES_A_VARIABLE.findall(str(node.value)):
                if entry.main.index.globals.all(word) and node not in walk(call):
                    return str(word)
    return None


def _warm_caches(launch: Launch) -> Iterator[str]:
    """Yields the cached functions that the parent has called, if computing a result again may give another."""
    entry = launch.entry
    for function in dict.fromkeys(function for graph in launch.offspring for function in graph.functions):
        if not isinstance(function, Function) or not has_decorator(function, "cache", "lru_cache"):
            continue
        is_warm = any(launch.first_steps(call, parent_only=True) for call in callers(entry, function))
        if is_warm and not _is_pure(entry, function):
            yield f"the cache of `{function.name}` ({where(function, launch.call)}) starts empty in each child"


def _is_pure(entry: Entry, function: Function) -> bool:
    for read in module_of(function).index.reads_in[function]:
        bindings = module_of(function).index.globals.all(read.id) if owner_of(read).parent is None else []
        is_changed = any(each.is_evident for binding in bindings for each in changes_to(entry, binding, False))
        if len(bindings) > 1 or is_changed:
            return False
    calls = [node for node in walk(function) if isinstance(node, ast.Call) and function_of(node) is function]
    return all(function in own_code(entry, call.func) or is_repeatable(entry, call) for call in calls)


def _old_environment(launch: Launch) -> Iterator[str]:
    """A fork server keeps the environment of its first start. Only the helper sends a later one."""
    entry = launch.entry
    if launch.method != "forkserver" or any(map(call_in_effect, launch.runs)):
        return
    for variable in variables_named(entry):
        if not any(map(launch.offspring_run, environment_reads(entry, variable))):
            continue
        for write in environment_writes(entry, variable):
            if any(_is_after_a_start(launch, route) for route in launch.routes_before(write.node)):
                place = where(write.node, launch.call)
                yield f"the children read `{variable}`, which is set ({place}) after their fork server has started"


def _is_after_a_start(launch: Launch, route: Route) -> bool:
    served = [each for each in launches(launch.entry) if each.method == "forkserver"]
    starts = [starting for each in served for run in each.runs for starting in run.start_routes]
    return any(precedes(starting, route) for starting in starts)


def _late_starters(launch: Launch) -> Iterator[str]:
    """An executor forks all its processes at the first task. It spawns them one by one, with the values of the time."""
    if launch.launcher.start is Start.TASK and constant(launch.entry, argument(launch.call, "max_workers", 0)) != 1:
        for clause in doubts_about_late_writes(launch):
            yield f"only some of {clause}"
