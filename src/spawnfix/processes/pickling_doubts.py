"""The ways in which pickling may fail for a launch, where no rule makes a finding of it."""

import ast
import re
from collections.abc import Iterator

from spawnfix.libraries.pickling import CHANNEL_METHODS, CHANNELS
from spawnfix.processes.gaps.notebook import defined_name, notebook_definitions
from spawnfix.processes.handed import handed_over
from spawnfix.processes.inheriting import call_in_effect, goes_by_value
from spawnfix.processes.launches import Launch, Run
from spawnfix.processes.pickling import (
    is_dict_view,
    is_misbuilt_error,
    local_code,
    modules_among,
    obstacle,
    own_pickling,
    recurses_when_unpickled,
    sent_back,
    started_processes_sent,
    what_cannot_travel,
)
from spawnfix.processes.primitives import is_channel
from spawnfix.project.entry import Entry
from spawnfix.project.surroundings import MOST_MODULES
from spawnfix.semantics.classes import methods, own_code
from spawnfix.semantics.contents import Contents, contents
from spawnfix.semantics.order import Route
from spawnfix.semantics.references import modules_naming
from spawnfix.semantics.values import classes_behind, trace_of
from spawnfix.syntax.closures import is_local
from spawnfix.syntax.facts import fact
from spawnfix.syntax.flow import live
from spawnfix.syntax.functions import is_generator
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import (
    Definition,
    Function,
    ancestors,
    called_name,
    inside,
    name_of,
    reading_order,
    where,
)
from spawnfix.syntax.scopes import binding_at

_ERROR_CLASS = re.compile(r"class\s+\w+[^:]*(Error|Exception)")


def doubts_about_sent(run: Run) -> Iterator[str]:
    """Yields, as clauses, what may go wrong as the arguments and the results of a run are pickled."""
    entry, launch = run.entry, run.launch
    for item in sorted(run.sent.certain, key=reading_order):
        place = where(item)
        if what := obstacle(item, run):
            yield f"what is sent holds {what} ({place}), which pickle may refuse"
        if isinstance(item, Definition) and _has_lost_its_name(run, item):
            yield f"`{item.name}` ({place}) is sent while its name stands for something else, which pickle refuses"
        if isinstance(item, ast.ClassDef) and recurses_when_unpickled(entry, item) and not call_in_effect(run):
            yield f"the `__getattr__` of `{item.name}` ({place}) may call itself for ever as a child unpickles it"
    for mention in modules_among(entry, run.sent, run.at):
        yield f"what is sent holds a module ({where(mention)}), which pickle refuses"
    for process in started_processes_sent(run):
        yield f"what is sent may hold a process that has started ({where(process)}), which pickle refuses"
    given = handed_over(run)
    if not goes_by_value(run):
        for code in run.sent.code:
            is_notebook_code = entry.in_kernel and launch.imports_main and module_of(code) is entry.main
            if code not in run.sent.certain and (is_notebook_code or is_local(code)) and name_of(code) not in given:
                held = f"`{name_of(code)}` ({where(code)})"
                yield f"what is sent may hold {held}, which a child cannot import"
    if entry.in_kernel and launch.imports_main:
        for definition in notebook_definitions(entry, run.sent.possible - run.sent.certain):
            if defined_name(definition) not in given:
                yield f"what is sent may hold `{defined_name(definition)}`, which exists only in the notebook"
    if run.send.is_task:
        yield from _doubts_about_results(run)


def _has_lost_its_name(run: Run, definition: Definition) -> bool:
    """Tells whether a later definition has replaced this one, or an object of the program's own decorator has."""
    entry, binding = run.entry, binding_at(definition)
    if binding is None or not binding.is_global:
        return False
    for decorator in definition.decorator_list:
        for class_ in own_code(entry, decorator):
            if isinstance(class_, ast.ClassDef) and not own_pickling(entry, class_):
                return not methods(entry, class_, "__new__")
    if run.at is None or module_of(run.at) is not module_of(definition):
        return False
    current = live(binding.scope, binding.name, run.at)
    is_replaced = all(isinstance(each.node, Definition) and each.position > binding.position for each in current)
    return bool(current) and is_replaced


def _doubts_about_results(run: Run) -> Iterator[str]:
    entry, launch = run.entry, run.launch
    for worker in run.workers:
        if isinstance(worker, Function) and is_generator(worker) and not worker.decorator_list:
            yield f"`{worker.name}` returns a generator, which pickle cannot send back"
    if found := what_cannot_travel(entry, sent_back(run), run.at):
        yield f"a task's result may hold {found[1]} ({where(found[0])}), which pickle refuses"
    if not _may_reach_misbuilt_error(entry):
        return
    for node in launch.child_nodes:
        if isinstance(node, ast.Raise) and node.exc:
            for class_ in classes_behind(entry, node.exc):
                if is_misbuilt_error(entry, class_) and not all(map(_is_in_try, launch.child_routes(node))):
                    yield f"the children may raise `{class_.name}`, which the parent cannot unpickle"


@fact
def _may_reach_misbuilt_error(entry: Entry) -> bool:
    """Few programs derive an exception, and the children's code need not be opened for the others."""
    if len(entry.surroundings) > MOST_MODULES:
        return True
    return any(_ERROR_CLASS.search(module.text) for module in entry.surroundings)


def _is_in_try(route: Route) -> bool:
    for step in route.steps:
        for outer in ancestors(step):
            if isinstance(outer, ast.Try) and outer.handlers and any(inside(step, each) for each in outer.body):
                return True
    return False


def doubts_about_channels(launch: Launch) -> Iterator[str]:
    """Yields what may go wrong with the things that are put into a queue or a pipe which the children have."""
    entry = launch.entry
    if not entry.may_reach(*CHANNELS):
        return
    held: set[ast.AST] = set()
    for run in launch.runs:
        held |= run.sent.possible
    for graph in launch.children:
        for variable in graph.variables.values():
            held |= variable.possible
    for channel in sorted((item for item in held if is_channel(entry, item)), key=reading_order):
        for call in _puts_by_channel(entry).get(channel, ()):
            if what := _refused_by_channel(launch, contents(entry, call.args[:1])):
                yield f"`{called_name(call)}` at {where(call)} may be given {what}"


@fact
def _puts_by_channel(entry: Entry) -> dict[ast.AST, list[ast.Call]]:
    found: dict[ast.AST, list[ast.Call]] = {}
    for module in modules_naming(entry, *CHANNEL_METHODS):
        for word in CHANNEL_METHODS:
            for call in module.index.calls[word]:
                if isinstance(call.func, ast.Attribute) and call.args:
                    receiver = trace_of(entry, call.func.value)
                    for place in (*receiver.origins, *receiver.wholes):
                        found.setdefault(place.node, []).append(call)
    return found


def _refused_by_channel(launch: Launch, held: Contents) -> str | None:
    entry = launch.entry
    if found := what_cannot_travel(entry, held.certain):
        return f"{found[1]}, which pickle refuses"
    if local_code(entry, held.certain):
        return "a lambda or a local definition, which pickle refuses"
    if any(is_dict_view(entry, item) for item in held.certain):
        return "a view of a dict, which pickle refuses"
    if entry.in_kernel and launch.imports_main:
        given = set().union(*map(handed_over, launch.runs))
        for definition in notebook_definitions(entry, held.certain):
            if defined_name(definition) not in given:
                return f"`{defined_name(definition)}`, which exists only in the notebook"
    return None
