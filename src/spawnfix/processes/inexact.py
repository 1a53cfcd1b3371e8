"""Why children that start afresh may differ from forked ones. Only a fork is then exact."""

import ast
import re
from collections.abc import Iterable, Iterator

from spawnfix.libraries.effects import EVALUATE_TEXT, SEE_THEIR_PROCESS
from spawnfix.libraries.launchers import Start
from spawnfix.libraries.state import KEPT_BY_FORK_SERVER
from spawnfix.processes.copies import Sent, arguments_meant_for_a_fork
from spawnfix.processes.environment import environment_reads, environment_writes, variables_named
from spawnfix.processes.gaps.neighbour_imports import doubts_about_neighbours
from spawnfix.processes.gaps.pools import doubts_about_late_writes
from spawnfix.processes.gaps.script_doubts import doubts_beyond_variables
from spawnfix.processes.inexact_copies import doubt_about_copies
from spawnfix.processes.inheriting import call_in_effect
from spawnfix.processes.launches import Launch, launches
from spawnfix.processes.library_set_up import lost_set_up
from spawnfix.processes.reimport import imports_script, unguarded_routes
from spawnfix.processes.set_order import doubts_about_sets
from spawnfix.project.entry import Entry
from spawnfix.semantics.changes import changes_to
from spawnfix.semantics.classes import own_code
from spawnfix.semantics.effects import is_repeatable
from spawnfix.semantics.names import calls_to, qualified_name
from spawnfix.semantics.order import Route, precedes
from spawnfix.semantics.values import callers, constant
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
    last_word,
    parent,
    reading_order,
    walk,
    where,
)
from spawnfix.syntax.scopes import owner_of

_ANSWERS = SEE_THEIR_PROCESS | dict.fromkeys(("__name__", "__module__"), "is `__mp_main__` in a script's new process")
_ASKING_WORDS = {name.rpartition(".")[2] for name in _ANSWERS}
_NAMES_A_VARIABLE = re.compile(r"(?<![\w'\"])@([A-Za-z_]\w*)")


def doubt_about_children(launch: Launch, values: Iterable[Sent] = ()) -> str | None:
    """Returns the first such reason, as a clause. The verdict asks, and each cure with the values that it sends."""
    of_copies = doubt_about_copies([*values, *arguments_meant_for_a_fork(launch)])
    return of_copies or _whatever_is_sent(launch.entry, launch) or launch.entry.limit_reached()


@fact
def _whatever_is_sent(entry: Entry, launch: Launch) -> str | None:
    searches = (
        _what_they_ask,
        doubts_about_sets,
        _warm_caches,
        lost_set_up,
        doubts_about_neighbours,
        _late_starters,
        _old_environment,
    )
    for search in searches:
        if clause := next(search(launch), None):
            return clause
    # What the top level does is asked by the fix that adds a guard, of the script as it will then be.
    if imports_script(launch) and not unguarded_routes(launch):
        return next(doubts_beyond_variables(launch), None)
    return None


def _what_they_ask(launch: Launch) -> Iterator[str]:
    """Yields where the children look at their own process, or find a variable by a string."""
    entry = launch.entry
    kinds = ast.Name | ast.Attribute | ast.Call
    for node in sorted((node for node in launch.child_nodes if isinstance(node, kinds)), key=reading_order):
        if isinstance(node, ast.Call):
            if word := _named_in_a_query(entry, node):
                yield f"the children's query ({where(node)}) may read `{word}`, which only a string names"
            if _finds_names_in_text(entry, node):
                yield f"the children call `{called_name(node)}` ({where(node)}), which finds names in text"
        elif last_word(node) in _ASKING_WORDS and (name := _question(entry, node)):
            yield f"the children use `{name}` ({where(node)}), which {_ANSWERS[name]}"


def _finds_names_in_text(entry: Entry, call: ast.Call) -> bool:
    if not entry.in_kernel or not entry.main.mentions("eval", "doctest", "__main__ import"):
        return False
    if any(isinstance(node, ast.Constant) and "__main__ import" in str(node.value) for node in walk(call)):
        return True
    return qualified_name(entry, call.func).startswith(EVALUATE_TEXT)


def _question(entry: Entry, node: ast.expr) -> str | None:
    if isinstance(node, ast.Attribute) and node.attr == "__module__":
        return None if entry.in_kernel or module_of(node) is not entry.main else node.attr
    if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
        return None
    name = qualified_name(entry, node) or (node.id if isinstance(node, ast.Name) and not resolve(node) else "")
    if name == "hash" and any(isinstance(each, Function) and each.name == "__hash__" for each in ancestors(node)):
        return None
    if name == "__name__" and (entry.in_kernel or module_of(node) is not entry.main or _names_a_logger(node)):
        return None
    return name if name in _ANSWERS else None


def _names_a_logger(node: ast.AST) -> bool:
    holder = parent(node)
    return isinstance(holder, ast.Call) and called_name(holder) == "getLogger"


def _named_in_a_query(entry: Entry, call: ast.Call) -> str | None:
    """Returns a global that some string calls `@name`, if this is a query whose text is made elsewhere."""
    if not isinstance(call.func, ast.Attribute) or call.func.attr not in ("query", "eval") or not call.args:
        return None
    if isinstance(call.args[0], ast.Constant):
        return None
    for node in entry.main.nodes:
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
            yield f"the cache of `{function.name}` ({where(function)}) starts empty in each child"


def _is_pure(entry: Entry, function: Function) -> bool:
    for read in module_of(function).index.reads_in[function]:
        bindings = module_of(function).index.globals.all(read.id) if owner_of(read).parent is None else []
        is_changed = any(each.is_evident for binding in bindings for each in changes_to(entry, binding, False))
        if len(bindings) > 1 or is_changed:
            return False
    calls = [node for node in walk(function) if isinstance(node, ast.Call) and function_of(node) is function]
    return all(function in own_code(entry, call.func) or is_repeatable(entry, call) for call in calls)


def _old_environment(launch: Launch) -> Iterator[str]:
    """A fork server keeps the environment of its first start. The helper sends later variables, and nothing else."""
    entry = launch.entry
    if launch.method != "forkserver":
        return
    for call in calls_to(entry, *KEPT_BY_FORK_SERVER):
        if any(_is_after_a_start(launch, route) for route in launch.routes_before(call)):
            yield f"`{called_name(call)}` is called ({where(call)}) after their fork server has started"
    if any(map(call_in_effect, launch.runs)):
        return
    for variable in variables_named(entry):
        if not any(map(launch.offspring_run, environment_reads(entry, variable))):
            continue
        for write in environment_writes(entry, variable):
            if any(_is_after_a_start(launch, route) for route in launch.routes_before(write.node)):
                place = where(write.node)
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
