"""What one call hands to a launch's children."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from spawnfix.libraries.launchers import SETS_TRANSFORM, Handover, Parameter, Pickler, Start
from spawnfix.libraries.unknown import UnknownLibrary
from spawnfix.processes.managers import sent_to_server
from spawnfix.processes.start_sites import start_moments, start_sites
from spawnfix.processes.unknown_sends import arguments_sent_on, sent_by_library
from spawnfix.project.entry import Entry
from spawnfix.semantics.arguments import Invocation, handed_invocation, written_argument
from spawnfix.semantics.calls import CallGraph
from spawnfix.semantics.classes import all_methods, methods
from spawnfix.semantics.contents import Contents, contents
from spawnfix.semantics.edges import run_by_call
from spawnfix.semantics.launch_sites import Site, wrapped_workers
from spawnfix.semantics.names import qualified_name
from spawnfix.semantics.values import code_behind, origins
from spawnfix.syntax.facts import fact
from spawnfix.syntax.flow import Moment
from spawnfix.syntax.functions import Routine
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import Code, arguments, text
from spawnfix.syntax.parts import EACH, Part


@dataclass(eq=False)
class WrittenSend:
    """A launch or one of its pool's tasks, as it is written."""

    site: Site
    call: ast.Call

    @property
    def is_task(self) -> bool:
        return self.call is not self.site.call

    @property
    def handover(self) -> Handover:
        row = self.site.launcher
        return row.tasks[self.site.tasks[self.call]] if self.is_task else row

    def argument(self, parameter: Parameter | None) -> ast.expr | None:
        return written_argument(self.call, parameter) if self.is_task else self.site.argument(parameter)

    @cached_property
    def functions(self) -> list[ast.expr]:
        """The children call these."""
        if self.site.launcher.is_decorator:
            return [self.call.func]
        if self.handover.wrapper:
            return wrapped_workers(self.site.entry, self.call, self.handover.wrapper)
        return list(filter(None, map(self.argument, self.handover.functions)))

    @cached_property
    def data(self) -> list[ast.expr]:
        """These are all the other arguments that go to the children. A callback, for one, stays in the parent."""
        handover = self.handover
        if isinstance(handover, UnknownLibrary):
            return arguments_sent_on(self.site.entry, self.call)
        if self.site.subclass and not self.is_task:
            return [*arguments(self.call), *sent_to_server(self.site)]
        if self.site.launcher.sends_all_arguments:
            starting = start_sites(self.site) if self.site.launcher.start is Start.METHOD else []
            calls = [self.call, *(site for site in starting if isinstance(site, ast.Call))]
            return [value for call in calls for value in arguments(call) if value not in self.functions]
        found = [*filter(None, map(self.argument, handover.data)), *sent_to_server(self.site)]
        if handover.rest is not None:
            found += self.call.args[handover.rest :]
        if handover.passes_keywords:
            found += [keyword.value for keyword in self.call.keywords]
        elif not self.functions and handover.functions and not handover.objects:
            found += [value for value in self.call.args if isinstance(value, ast.Starred)]
            found += [keyword.value for keyword in self.call.keywords if keyword.arg is None]
        return found

    @cached_property
    def parts(self) -> list[Part]:
        """These values are sent. Of an iterable that is mapped over, they are the items."""
        if self.site.launcher.pickler in (Pickler.NOTHING, Pickler.CLOUDPICKLE):
            return []
        if self.site.subclass and not self.is_task:
            return [Part(value) for value in (self.call, *sent_to_server(self.site))]
        found = [Part(function) for function in self.functions]
        found += map(Part, (*self._itself, *self._transforms))
        whole = list(map(self.argument, self.handover.objects))
        for value in self.data:
            if not self.handover.maps or value in whole:
                found.append(Part(value))
            elif isinstance(value, ast.Starred):
                found.append(Part(value.value, (EACH, EACH)))
            else:
                found.append(Part(value, (EACH,)))
        return found

    @property
    def _itself(self) -> list[ast.AST]:
        if not self.site.launcher.sends_itself or self.is_task:
            return []
        if self.site.launcher.methods and isinstance(self.call.func, ast.Attribute):
            return [self.call.func.value]
        return [origin for origin in self.site.origins if isinstance(origin, ast.Call)]

    @property
    def _transforms(self) -> list[ast.expr]:
        """These functions are set on a table of `datasets` that a loader's dataset is, or is a part of."""
        entry, module = self.site.entry, module_of(self.call)
        if not self.site.launcher.loads_data or not module.mentions(*SETS_TRANSFORM):
            return []
        tables = _makers(entry, self.data)
        found: list[ast.expr] = []
        for call in [call for word in SETS_TRANSFORM for call in module.index.calls[word]]:
            if not isinstance(call.func, ast.Attribute) or code_behind(entry, call.func):
                continue
            changed = origins(entry, call.func.value) if call.func.attr == SETS_TRANSFORM[0] else [call]
            if any(_is_among(table, tables) for table in changed):
                found += filter(None, [written_argument(call, ("transform", 0))])
        return found

    @cached_property
    def invocation(self) -> Invocation | None:
        """This is how the children call the worker, if the call names one."""
        if not self.functions:
            return None
        return handed_invocation(self.call, self.handover, self.functions[0])


def _makers(entry: Entry, tables: Iterable[ast.expr]) -> set[ast.AST]:
    """Returns the origins of these values, and of those from which a library's method or a subscript has made them."""
    found = [origin for table in tables for origin in origins(entry, table)]
    for origin in found:
        match origin:
            case ast.Subscript(value=whole) | ast.Call(func=ast.Attribute(value=whole)):
                found += [
                    each for each in origins(entry, whole) if each not in found and not qualified_name(entry, each)
                ]
    return set(found)


def _is_among(table: ast.AST, tables: set[ast.AST]) -> bool:
    """Each `tables["train"]` is an origin of its own, so those go by their text."""
    is_part = isinstance(table, ast.Subscript)
    return table in tables or (is_part and any(text(other) == text(table) for other in tables))


@fact
def sent_at(entry: Entry, send: WrittenSend, at: Moment) -> Contents:
    if isinstance(send.handover, UnknownLibrary):
        return sent_by_library(entry, send.call, at)
    is_sent_at_once = send.is_task or send.site.launcher.start is Start.CALL
    return contents(entry, send.parts, _sending_moment(send, at), until=send.call if is_sent_at_once else None)


@fact
def workers_at(entry: Entry, send: WrittenSend, at: Moment) -> list[Code]:
    """Returns what the children call first, as far as it is the user's own."""
    if isinstance(send.handover, UnknownLibrary):
        sent = sent_at(entry, send, at)
        return [code for code in sent.code if code in sent.certain]
    found = []
    for function in (*send.functions, *sent_to_server(send.site)):
        found += code_behind(entry, function, _sending_moment(send, at))
    if send.site.subclass and not send.is_task:
        found += methods(entry, send.site.subclass, "run")
    return list(dict.fromkeys(found))


def _sending_moment(send: WrittenSend, at: Moment) -> Moment:
    """A manager takes what it sends when it is started, and all others when they are called."""
    if at is None or not send.site.launcher.registered:
        return at
    return start_moments(send.site, at)[-1]


def children_graph(entry: Entry, send: WrittenSend, at: Moment, started: Moment) -> CallGraph:
    """Returns what the children run, if the call is made at one moment and they start at the other."""
    workers = workers_at(entry, send, at)
    roots: list[Routine] = []
    for worker in workers:
        roots += run_by_call(entry, worker)
        calls_any_method = send.site.launcher.registered or isinstance(send.handover, UnknownLibrary)
        if calls_any_method and isinstance(worker, ast.ClassDef):
            roots += all_methods(entry, worker)  # A manager's parent calls them through a proxy.
    held = [*sent_at(entry, send, at).code, *(worker for worker in workers if isinstance(worker, ast.ClassDef))]
    return _graph(entry, started, tuple(roots), tuple(held))


@fact
def _graph(entry: Entry, at: Moment, roots: tuple[Routine, ...], held: tuple[Code, ...]) -> CallGraph:
    return CallGraph(entry, at, across_modules=True).grow(roots, held)
