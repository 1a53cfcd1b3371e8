"""Code whose author already provides for several versions of torch_xla."""

import ast

from spawnfix.libraries.xla import XR
from spawnfix.libraries.xla_removed import VERSION_WORDS, is_within
from spawnfix.processes.xla_usage import loaded_name, xla_imports
from spawnfix.program import Program
from spawnfix.syntax.conditions import conditions
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import ancestors, inside, last_word, walk


def is_fallback(program: Program, node: ast.AST) -> bool:
    """Tells whether a node depends on a test of the version, or is one side of a `try` whose other uses `xr`."""
    for condition in conditions(node):
        if any(VERSION_WORDS.search(last_word(part)) for part in walk(condition.test)):
            return True
    for outer in ancestors(node):
        if isinstance(outer, ast.Try):
            is_in_handler = any(inside(node, handler) for handler in outer.handlers)
            other_side = outer.body if is_in_handler else outer.handlers
            return any(_uses_runtime(program, part) for part in other_side)
    return False


def _uses_runtime(program: Program, code: ast.AST) -> bool:
    for binding in xla_imports(module_of(code)):
        if inside(binding.node, code) and is_within(loaded_name(binding), XR):
            return True
    return any(is_within(program.qualified_name(node), XR) for node in walk(code))
