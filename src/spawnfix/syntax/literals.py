"""The strings that a module writes out."""

import ast

from spawnfix.syntax.facts import fact
from spawnfix.syntax.module import Module
from spawnfix.syntax.nodes import parent, walk


@fact
def string_literals(module: Module) -> dict[ast.Constant, str]:
    """Returns each string literal, and each fixed part of an f-string, with its value."""
    found = {}
    for statement in module.index.statements:
        if isinstance(parent(statement), ast.Module):
            for node in walk(statement):
                if isinstance(node, ast.Constant) and isinstance(node.value, str):
                    found[node] = node.value
    return found
