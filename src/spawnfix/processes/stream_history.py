"""What one process does to its output streams, and in which order."""

import ast
from dataclasses import dataclass

from spawnfix.processes.launches import Launch
from spawnfix.processes.streams import StreamChange, stream_changes
from spawnfix.project.entry import Entry
from spawnfix.semantics.kernel_tests import asks_for_kernel
from spawnfix.semantics.order import Route, precedes
from spawnfix.semantics.references import modules_naming
from spawnfix.semantics.routes import routes
from spawnfix.semantics.values import never_runs
from spawnfix.syntax.conditions import is_caught
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import ancestors, called_name, function_of

_REDIRECTORS = ("redirect_stdout", "redirect_stderr")


@dataclass(frozen=True)
class Event:
    """One way in which a change comes to run."""

    change: StreamChange
    route: Route
    is_inherited: bool = False
    """A child has it from before its worker starts: from the process that forked it, or from an import."""

    @property
    def is_on_import(self) -> bool:
        return any(isinstance(step, ast.alias) for step in self.route.steps)


@dataclass(frozen=True)
class StreamHistory:
    entry: Entry
    events: list[Event]

    def is_undone(self, event: Event) -> bool:
        """Tells whether the stream can be assigned again afterwards."""
        for other in self.events:
            if event.change.is_replaced_by(other.change) and precedes(event.route, other.route):
                return True
        return False

    def follows_redirect(self, event: Event) -> bool:
        """Tells whether the stream may be a file of the program's own by then."""
        if any(_is_redirected(step) for step in event.route.steps):
            return True
        for other in self.events:
            if not event.change.is_replaced_by(other.change) or other.change.kind not in ("redirect", "no-flush"):
                continue
            # A child's initializer, its tasks and what it inherits have no order that their routes could show.
            is_apart = function_of(other.route.first) is not function_of(event.route.first)
            if is_apart or precedes(other.route, event.route):
                return True
        return False

    def allows_for_kernel(self, event: Event) -> bool:
        """Tells whether the program has made sure of a real file, or is ready for a stream that is none."""
        if is_caught(event.change.stream, "AttributeError", "Exception") or self.follows_redirect(event):
            return True
        return asks_for_kernel(self.entry, event.route, also=("stdout", "stderr"))


def _is_redirected(node: ast.AST) -> bool:
    for outer in ancestors(node):
        if isinstance(outer, ast.With):
            managers = [item.context_expr for item in outer.items]
            if any(isinstance(each, ast.Call) and called_name(each) in _REDIRECTORS for each in managers):
                return True
    return False


def parent_history(entry: Entry) -> StreamHistory:
    """Returns the history of the entry's own process."""
    events = []
    for module in modules_naming(entry, "stdout", "stderr"):
        for change in stream_changes(entry, module):
            events += [Event(change, route) for route in routes(entry, change.stream)]
    return StreamHistory(entry, events)


def child_history(launch: Launch) -> StreamHistory:
    """Returns the history of one of a launch's children."""
    entry = launch.entry
    if not entry.may_reach("stdout", "stderr"):
        return StreamHistory(entry, [])
    modules = dict.fromkeys(modules_naming(entry, "stdout", "stderr"))
    for graph in launch.children:
        modules |= dict.fromkeys(map(module_of, graph.functions))
    events = []
    for module in modules:
        for change in stream_changes(entry, module):
            events += _inherited(launch, change)
            events += [Event(change, route) for route in _routes_in_child(launch, change.stream)]
    return StreamHistory(entry, events)


def _inherited(launch: Launch, change: StreamChange) -> list[Event]:
    entry = launch.entry
    if not launch.imports_main:
        return [Event(change, route, is_inherited=True) for route in launch.routes_before(change.stream)]
    events = [Event(change, route, is_inherited=True) for route in routes(entry, change.stream)]
    if entry.in_kernel:
        return [event for event in events if event.is_on_import]
    return [event for event in events if not event.route.is_main_only]


def _routes_in_child(launch: Launch, node: ast.AST) -> list[Route]:
    """Returns the children's routes to a node. They come to another module's top level by importing it."""
    entry = launch.entry
    if function_of(node):
        return launch.child_routes(node)
    found = []
    for binding in entry.main.index.imports:
        if entry.project.loaded_by(binding.node) is module_of(node) and not never_runs(entry, node):
            found += [Route((*route.steps, node), route.is_evident) for route in launch.child_routes(binding.node)]
    return found
