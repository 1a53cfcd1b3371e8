"""Where to look for the code that runs on each side of a launch: in the parent before it, and in its children."""

import ast

from spawnfix.processes.launches import Launch
from spawnfix.semantics.calls import CallGraph, graph_at, graph_from
from spawnfix.semantics.references import imported_modules
from spawnfix.syntax.flow import is_written_before
from spawnfix.syntax.module import Module, module_of
from spawnfix.syntax.nodes import function_of


def modules_of_children(launch: Launch) -> list[Module]:
    """Returns the modules whose functions the children can enter."""
    # Most loaders get a library's dataset, and it is costly to find out when they start.
    if not any(run.workers or run.sent.code for run in launch.runs):
        return []
    return _modules_in(launch.children)


def modules_of_parent(launch: Launch, *words: str) -> list[Module]:
    """Returns the modules whose code can run before the launch. Those that hold none of the words may be left out."""
    entry = launch.entry
    found = [entry.main, module_of(launch.call)]
    if imported := imported_modules(entry):
        found += _modules_in(_graphs_before(launch))
        found += [module for module in imported if not words or module.mentions(*words)]
    for module in found:
        entry.visit(module)
    return list(dict.fromkeys(found))


def _graphs_before(launch: Launch) -> list[CallGraph]:
    entry, function = launch.entry, function_of(launch.call)
    found = []
    moments = []
    for run in launch.runs:
        if run.within:
            found += run.within.children
            continue
        moments += run.starts
        if run.at is None and function:
            found.append(graph_from(entry, function))
    for statement in entry.main.index.statements:
        if any(is_written_before(statement, moment) for moment in moments):
            found.append(graph_at(entry, statement))
    return found


def _modules_in(graphs: list[CallGraph]) -> list[Module]:
    found: dict[Module, None] = {}
    for graph in graphs:
        found |= dict.fromkeys(map(module_of, graph.functions))
    return list(found)


def may_reach_children(launch: Launch, node: ast.AST) -> bool:
    """Tells whether the children run a node, or only have it at hand, as a method that a library might call."""
    if launch.children_run(node):
        return True
    every_need = []
    for run in launch.runs:
        every_need += run.needs
    return any(needs.covers(node) for needs in every_need)
