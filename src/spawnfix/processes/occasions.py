"""On which occasions a launch or a task is made: by which top-level statement, and in whose children.

An `Occasion` is the bare key of a `Run`. It is apart because finding the occasions takes the children's call graphs,
and a `Run` answers questions that take all the occasions.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from spawnfix.processes.sends import WrittenSend, children_graph, sent_at, workers_at
from spawnfix.project.entry import Entry
from spawnfix.semantics.calls import graphs_running
from spawnfix.semantics.classes import all_methods
from spawnfix.semantics.contents import has_met_large_object
from spawnfix.semantics.entry_points import entry_points_to
from spawnfix.semantics.leading import leading_to
from spawnfix.semantics.names import qualified_name
from spawnfix.semantics.references import imported_modules
from spawnfix.semantics.values import never_runs, values
from spawnfix.syntax.flow import Moment, is_parameter
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import call_of, function_of, moment_of, start

_MOST_GENERATIONS = 5


class Occasion(NamedTuple):
    send: WrittenSend
    at: Moment
    """This is None if nothing in the program leads to the call."""
    within: Occasion | None = None
    """The children that this other occasion starts make the call."""


_Found = dict[WrittenSend, list[Occasion]]


def occasions_of(entry: Entry, sends: list[WrittenSend]) -> _Found:
    """Returns at least one occasion for each of a module's sends, in reading order."""
    found = {send: _in_own_process(entry, send) for send in sends}
    if len({send.site for send in sends}) > 1:
        _add_in_children(entry, found)
    for send, occasions in found.items():
        occasions.sort(key=lambda occasion: start(occasion.at))
        if not occasions:
            occasions.append(Occasion(send, None))
    return found


def _in_own_process(entry: Entry, send: WrittenSend) -> list[Occasion]:
    if function_of(send.call):
        statements = graphs_running(entry, send.call)
        made = [statement for statement in statements if not _is_ruled_out(entry, send, statement)]
        # A launch that no statement comes to is still judged, as if each of them did.
        return [Occasion(send, statement) for statement in made or statements]
    return [Occasion(send, moment_of(send.call) if module_of(send.call) is entry.main else None)]


def _is_ruled_out(entry: Entry, send: WrittenSend, at: ast.stmt) -> bool:
    """Tells whether a statement's arguments lead past the call, or put something else in the launcher's place."""
    if never_runs(entry, send.call, at):
        return True
    callee = send.site.call.func
    if not is_parameter(callee):
        return False
    found = values(entry, callee, at)
    names = [qualified_name(entry, origin) for origin in found.origins]
    return found.is_complete and all(name and name not in entry.launchers.by_name for name in names)


def _add_in_children(entry: Entry, found: _Found) -> None:
    in_functions = [send for send in found if function_of(send.call)]
    reached: list[Occasion] = []
    for occasions in found.values():
        reached += occasions
    _add_descendants(entry, found, in_functions, reached)

    # Code that is out of sight may make the other launches, and their children may then make each other's.
    unreached = [send for send in in_functions if not found[send]]
    possible = [send for send in unreached if not entry.on_the_way or entry_points_to(entry, send.call)]
    added = _add_descendants(entry, found, unreached, [Occasion(send, None) for send in possible])
    parents = {occasion.within for occasion in added}
    for send in unreached:
        if Occasion(send, None) in parents:
            found[send].append(Occasion(send, None))


def _add_descendants(entry: Entry, found: _Found, sends: list[WrittenSend], parents: list[Occasion]) -> list[Occasion]:
    """Adds and returns the occasions on which the children of `parents`, at any remove, make one of the sends."""
    added = []
    for _ in range(_MOST_GENERATIONS):
        children: list[Occasion] = []
        for parent in parents:
            for occasion in _made_by_children(entry, parent, sends):
                if not any(_is_from_same_launch(occasion, known) for known in found[occasion.send]):
                    found[occasion.send].append(occasion)
                    children.append(occasion)
        added += children
        parents = children
    entry.cut_off += [occasion.send.call for occasion in parents]
    return added


def _made_by_children(entry: Entry, parent: Occasion, sends: list[WrittenSend]) -> Iterator[Occasion]:
    site = parent.send.site
    others = [send for send in sends if send.site is not site and send.site.starts_processes]
    if not site.starts_processes or site.launcher.loads_data:
        return
    if imported_modules(entry):
        others = [send for send in others if _may_lead_to(entry, parent, send)]
    if others:
        graph = children_graph(entry, parent.send, parent.at, started=parent.at)
        for send in others:
            if function_of(send.call) in graph.edges:
                yield Occasion(send, parent.at, parent)


def _may_lead_to(entry: Entry, parent: Occasion, send: WrittenSend) -> bool:
    """Tells by names whether children may make a send. Their graph through other modules is costly."""
    function = function_of(send.call)
    assert function is not None
    leading = leading_to(entry, function)
    is_handed_on = any(function_of(use) is None and not call_of(use) for use in leading.in_main)
    if is_handed_on or getattr(function, "decorator_list", None):
        return True
    given = list(workers_at(entry, parent.send, parent.at))
    if has_met_large_object(entry):
        entry.cut_off.append(parent.send.call)
    else:
        given += sent_at(entry, parent.send, parent.at).code
    for class_ in [code for code in given if isinstance(code, ast.ClassDef)]:
        given += [method for method in all_methods(entry, class_) if method.name.startswith("__")]
    return any(code in leading.callers for code in given)


def _is_from_same_launch(one: Occasion, other: Occasion) -> bool:
    """Tells whether two occasions are at the same moment, in the children of the same launch."""
    if one.within is None or other.within is None:
        return False
    return one.at is other.at and one.within.send.site is other.within.send.site
