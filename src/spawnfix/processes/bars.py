"""The tqdm bars that would be notebook widgets in a launch's children."""

import ast
from dataclasses import dataclass

from spawnfix.old import child_nodes, constant, forks_kernel, imported_modules, origins, program_of, qualified_name
from spawnfix.processes.launches import Launch
from spawnfix.program import Program
from spawnfix.syntax.facts import fact
from spawnfix.syntax.flow import Moment, resolve
from spawnfix.syntax.nodes import ancestors, argument, parent, start, text
from spawnfix.syntax.scopes import imported_name, scope_of

_TEXT_TWIN = {"tqdm": "tqdm", "tqdm_notebook": "tqdm", "trange": "trange", "tnrange": "trange"}
_WIDGETS = {
    "tqdm.tqdm_notebook",
    "tqdm.tnrange",
    *(f"tqdm.{module}.{name}" for module in ("notebook", "_tqdm_notebook") for name in _TEXT_TWIN),
}
_AUTOMATIC = {f"tqdm.{module}.{name}" for module in ("auto", "autonotebook") for name in ("tqdm", "trange")}
_WIDGET_WORDS = {name.split(".")[1] for name in _WIDGETS | _AUTOMATIC}
_DRAWING_METHODS = ("pandas", "wrapattr")


@dataclass(frozen=True)
class Bar:
    node: ast.Name | ast.Attribute
    """The mention of the bar's class."""
    dotted: str

    @property
    def text_twin(self) -> str:
        return _TEXT_TWIN[self.dotted.rpartition(".")[2]]

    @property
    def call(self) -> ast.Call | None:
        """The call that holds the bar's options."""
        holder = parent(self.node)
        if not isinstance(holder, ast.Call):
            return None
        is_partial = qualified_name(holder.func) == "functools.partial" and holder.args[:1] == [self.node]
        return holder if holder.func is self.node or is_partial else None


def widget_bars(launch: Launch) -> list[Bar]:
    if not _may_have_widgets(program_of(launch.call)):
        return []
    times = dict.fromkeys(at for run in launch.runs for at in run.lookups)
    found = []
    for node in child_nodes(launch):
        if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load) and _may_be_bar(node):
            dotted = next(filter(None, (_widget(node, at, launch) for at in times)), None)
            if dotted and _draws(bar := Bar(node, dotted)):
                found.append(bar)
    return sorted(found, key=lambda bar: start(bar.node))


@fact
def _may_have_widgets(program: Program) -> bool:
    if not program.mentions("tqdm", "tnrange"):
        return bool(imported_modules(program))
    index = program.index
    imported = [*map(imported_name, index.imports), *(star.module or "" for star in index.star_imports)]
    words = {*index.attributes, *index.reads, *(word for name in imported for word in name.split("."))}
    return not words.isdisjoint(_WIDGET_WORDS) or bool(imported_modules(program))


def _may_be_bar(node: ast.Name | ast.Attribute) -> bool:
    """Rules out most mentions once, rather than at each moment of the launch."""
    if isinstance(node, ast.Attribute):
        return node.attr in _TEXT_TWIN
    bindings = scope_of(node).owner(node.id).all(node.id)
    if len(bindings) > 1 or program_of(node).index.star_imports or any(b.kind == "assign" for b in bindings):
        return True
    return qualified_name(node).startswith("tqdm.")


def _widget(node: ast.Name | ast.Attribute, at: Moment, launch: Launch) -> str | None:
    names = [qualified_name(node, at)]
    if isinstance(node, ast.Name):
        bindings = resolve(node, at)
        if any(b.kind == "assign" and b.node in child_nodes(launch) for b in bindings):
            return None  # the alias is mended where it is made
        names += [imported_name(b) for b in bindings if b.kind == "import" and len(bindings) > 1]
    if _WIDGETS.issuperset(names):
        return names[0]
    # A choice between imports is `tqdm.auto` written by hand.
    chosen = next((name for name in names if name in _WIDGETS or name in _AUTOMATIC), None)
    return chosen if chosen and forks_kernel(launch) else None


def _draws(bar: Bar) -> bool:
    holder = parent(bar.node)
    if isinstance(holder, ast.Attribute) and holder.attr not in _DRAWING_METHODS:
        return False
    if bar.call and constant(argument(bar.call, "disable")) is True:
        return False
    tests = [outer.test for outer in ancestors(bar.node) if isinstance(outer, ast.If | ast.IfExp)]
    return not any("parent_process" in text(test) or "MainProcess" in text(test) for test in tests)


def widget_attribute(bar: Bar) -> ast.Attribute | None:
    """A use of a part that only the widget has."""
    attributes = program_of(bar.node).index.attributes
    uses = (use for name in ("container", "disp") for use in attributes.get(name, ()))
    return next((use for use in uses if bar.call in origins(use.value)), None)
