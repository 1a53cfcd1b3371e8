"""The tqdm bars that would be notebook widgets in a launch's children."""

import ast
from dataclasses import dataclass

from spawnfix.libraries import bars
from spawnfix.processes.launches import Launch
from spawnfix.project.entry import Entry
from spawnfix.semantics.moved_code import has_unseen_callers
from spawnfix.semantics.names import is_partial, qualified_name
from spawnfix.semantics.references import references
from spawnfix.semantics.routes import routes, statements_running
from spawnfix.semantics.values import constant, never_runs, origins
from spawnfix.syntax.facts import fact
from spawnfix.syntax.flow import Moment, resolve
from spawnfix.syntax.functions import nodes_run_with
from spawnfix.syntax.guards import is_parent_only
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import Function, argument, function_of, inside, outermost_code, parent, reading_order
from spawnfix.syntax.scopes import binding_at, defaults, imported_name, owner_of

_Mention = ast.Name | ast.Attribute


@dataclass(frozen=True)
class Bar:
    entry: Entry
    node: _Mention
    """This is the mention of the bar's class."""
    dotted: str

    @property
    def text_twin(self) -> str:
        """This is the name that the same bar has in `tqdm` itself, where it draws text."""
        return bars.TEXT_TWINS[self.dotted.rpartition(".")[2]]

    @property
    def call(self) -> ast.Call | None:
        """This call holds the bar's options."""
        holder = parent(self.node)
        if not isinstance(holder, ast.Call):
            return None
        if holder.func is self.node:
            return holder
        return holder if is_partial(self.entry, holder) and holder.args[:1] == [self.node] else None

    @property
    def widget_attribute(self) -> ast.Attribute | None:
        """This is a use of a part that only the widget has."""
        for word in bars.WIDGET_ATTRIBUTES:
            for use in module_of(self.node).index.attributes[word]:
                if self.call in origins(self.entry, use.value):
                    return use
        return None

    @property
    def widget_options(self) -> list[ast.expr]:
        """These are the values of the options that a text bar rejects, or is hidden by."""
        if self.call is None:
            return []
        return [option.value for option in self.call.keywords if _is_for_widgets(self.entry, option)]

    @property
    def is_shared(self) -> bool:
        """Whether a kernel, where the widget works, can draw this bar too."""
        notebook = self.entry.notebook or self.entry
        if has_unseen_callers(self.entry, self.node):
            return True
        if not notebook.in_kernel:
            return False
        owner = outermost_code(self.node)
        definition = binding_at(owner) if owner else None
        if function_of(self.node) or definition is None:
            return bool(routes(notebook, self.node))
        # A default or a base class is looked up with its definition, so what counts is who uses that.
        if isinstance(owner, Function):
            return bool(routes(notebook, owner.body[0]))
        uses = [use for use in references(notebook, definition) if not inside(use, definition.node)]
        return any(statements_running(notebook, use) for use in uses)


def _is_for_widgets(entry: Entry, option: ast.keyword) -> bool:
    if option.arg == "ncols":
        return isinstance(constant(entry, option.value), str)
    if option.arg == "disable":
        return constant(entry, option.value) is None
    return option.arg in bars.WIDGET_OPTIONS


@fact
def widget_bars(entry: Entry, launch: Launch) -> list[Bar]:
    """Returns the bars that the children draw as widgets, in reading order."""
    if not (entry.may_reach("tqdm", "tnrange") and entry.may_reach("notebook", ".auto", " auto", "tnrange")):
        return []
    moments: dict[Moment, None] = {}
    for run in launch.runs:
        moments |= dict.fromkeys(run.starts)
    found = []
    for node in _mentions_in_children(launch):
        if not _may_be_bar(entry, node):
            continue
        dotted = next(filter(None, (_widget_name(launch, node, at) for at in moments)), None)
        if dotted and _draws(bar := Bar(entry, node, dotted)):
            found.append(bar)
    return sorted(found, key=lambda bar: reading_order(bar.node))


def _mentions_in_children(launch: Launch) -> list[_Mention]:
    """Returns the names and attributes that the children read, or get as the default of a parameter."""
    nodes = dict(launch.child_nodes)
    for graph in launch.children:
        for function in graph.functions:
            nodes |= dict.fromkeys(nodes_run_with([value for _, value in defaults(function)]))
    return [node for node in nodes if isinstance(node, _Mention) and isinstance(node.ctx, ast.Load)]


def _may_be_bar(entry: Entry, node: _Mention) -> bool:
    """Rules out most mentions once, rather than at each moment of the launch."""
    if isinstance(node, ast.Attribute):
        return node.attr in bars.TEXT_TWINS
    bindings = owner_of(node).all(node.id)
    if len(bindings) > 1 or any(binding.kind == "assign" for binding in bindings):
        return True
    return qualified_name(entry, node).startswith("tqdm.")


def _widget_name(launch: Launch, node: _Mention, at: Moment) -> str | None:
    """Returns the dotted name of the bar, if the mention is a widget in children that start at this moment."""
    names = [qualified_name(launch.entry, node, at)]
    bindings = resolve(node, at) if isinstance(node, ast.Name) else []
    if any(binding.kind == "assign" and binding.node in launch.child_nodes for binding in bindings):
        return None  # The alias is mended where it is made.
    if len(bindings) > 1:
        names += [imported_name(binding) for binding in bindings if binding.kind == "import"]
    if bars.WIDGETS.issuperset(names):
        return names[0]
    # A choice between imports is `tqdm.auto` written by hand.
    for name in names:
        if (name in bars.WIDGETS or name in bars.AUTOMATIC) and launch.forks_kernel:
            return name
    return None


def _draws(bar: Bar) -> bool:
    holder = parent(bar.node)
    if isinstance(holder, ast.Attribute) and holder.attr not in bars.DRAWING_METHODS:
        return False
    if bar.call and constant(bar.entry, argument(bar.call, "disable")) is True:
        return False
    return not is_parent_only(bar.node) and not never_runs(bar.entry, bar.node)
