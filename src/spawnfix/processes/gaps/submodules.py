"""Submodules that a script's children reach through their package, and that they have not loaded."""

import ast
from collections.abc import Iterator
from itertools import accumulate

from spawnfix.libraries.exports import is_lazy_submodule
from spawnfix.processes.gaps.imported_state import runs_at_import
from spawnfix.processes.launches import Launch
from spawnfix.semantics.names import qualified_name
from spawnfix.syntax.flow import resolve
from spawnfix.syntax.nodes import parent, root_name
from spawnfix.syntax.scopes import Binding


def unloaded_submodules(launch: Launch) -> Iterator[tuple[str, Binding, ast.Attribute]]:
    """Yields the dotted name of each, an import of it that they miss, and a place where the children need it."""
    entry = launch.entry
    importers: dict[str, list[Binding]] = {}
    for binding in entry.main.index.imports:
        for name in filter(is_lazy_submodule, accumulate(_loaded_by(binding).split("."), "{}.{}".format)):
            importers.setdefault(name, []).append(binding)
    for name, imports in importers.items():
        if any(runs_at_import(entry, each.node) for each in imports):
            continue
        for use in entry.main.index.attributes[name.rpartition(".")[2]]:
            root = root_name(use)
            if root is None or not set(imports).isdisjoint(resolve(root)) or qualified_name(entry, use) != name:
                continue  # Where the children read the import's own variable, they lack that.
            graphs = [graph for graph in launch.offspring if graph.runs(use)]
            if any(not any(graph.runs(each.node) for each in imports) for graph in graphs):
                yield name, imports[0], use
                break


def _loaded_by(binding: Binding) -> str:
    alias, statement = binding.node, parent(binding.node)
    assert isinstance(alias, ast.alias)
    return f"{statement.module}.{alias.name}" if isinstance(statement, ast.ImportFrom) else alias.name
