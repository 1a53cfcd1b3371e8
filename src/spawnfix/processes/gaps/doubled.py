"""An object that a script's children make as they import it, and are sent as well, so that one becomes two."""

import ast
from collections.abc import Iterator

from spawnfix.libraries.containers import is_changer
from spawnfix.processes.copies import arguments_sent
from spawnfix.processes.gaps.script_globals import Children
from spawnfix.processes.gaps.unclear_changes import may_hold_state
from spawnfix.processes.launches import Run
from spawnfix.semantics.arguments import receiving_parameters
from spawnfix.semantics.changes import changes_to
from spawnfix.semantics.references import references
from spawnfix.semantics.values import origins
from spawnfix.semantics.writes import keys_read, writes_to, written_out
from spawnfix.syntax.functions import parameter_binding
from spawnfix.syntax.nodes import Function, called_name
from spawnfix.syntax.parts import overlap
from spawnfix.syntax.scopes import Binding


def also_an_argument(children: Children, value: ast.expr) -> ast.expr | None:
    """Returns the argument by which children that change objects get this one too."""
    given = next((given for _, given in _arguments_that_are(children, value)), None)
    return given if given and any(map(_changes_an_object, children.run.launch.child_nodes)) else None


def is_changed_across(children: Children, name: str) -> bool:
    """Tells whether the children change a part through the parameter and read it through the global, or the reverse."""
    entry = children.run.entry
    read_as_global = [keys_read(read) for read in children.reads[name]]
    changed_as_global = [
        write.keys for write in writes_to(entry, name) if write.binding is None and children.run_in_child(write.node)
    ]
    for parameter in _parameters_that_are(children, name):
        changed = [written_out(change.keys) for change in changes_to(entry, parameter) if change.is_evident]
        read = [keys_read(mention) for mention in references(entry, parameter)]
        for parts, others in ((changed, read_as_global), (changed_as_global, read)):
            if any(overlap(part, other) for part in parts for other in others):
                return True
    return False


def _parameters_that_are(children: Children, name: str) -> Iterator[Binding]:
    values = [write.binding.value for write in children.bindings_seen(name) if write.binding]
    for value in filter(None, values):
        for run, given in _arguments_that_are(children, value):
            for worker in run.workers:
                if isinstance(worker, Function) and run.send.invocation:
                    parameters = receiving_parameters(run.entry, worker, run.send.invocation, given)
                    yield from map(parameter_binding, parameters)


def _arguments_that_are(children: Children, value: ast.expr) -> Iterator[tuple[Run, ast.expr]]:
    entry, launch = children.run.entry, children.run.launch
    made = {origin for origin in origins(entry, value) if may_hold_state(entry, origin)}
    # A pool's initializer is as a rule given a global in order to set it.
    if made and not launch.launcher.tasks:
        for run in launch.runs:
            for sent in arguments_sent(run):
                if sent.value and made.intersection(origins(entry, sent.value, run.at)):
                    yield run, sent.value


def _changes_an_object(node: ast.AST) -> bool:
    if isinstance(node, ast.Attribute | ast.Subscript):
        return not isinstance(node.ctx, ast.Load)
    return isinstance(node, ast.Call) and is_changer(called_name(node))
