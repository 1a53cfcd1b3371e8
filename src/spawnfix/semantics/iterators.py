"""Whether a loop over a value uses it up."""

import ast

from spawnfix.libraries import containers
from spawnfix.project.entry import Entry
from spawnfix.semantics.names import qualified_name
from spawnfix.semantics.values import code_behind, origins
from spawnfix.syntax.functions import Routine, is_generator
from spawnfix.syntax.nodes import called_name


def may_be_iterator(entry: Entry, value: ast.AST) -> bool:
    """An open file is one too. What an unknown library returns is taken not to be."""
    return any(_makes_iterator(entry, each) for each in (value, *origins(entry, value)))


def _makes_iterator(entry: Entry, node: ast.AST) -> bool:
    if not isinstance(node, ast.Call):
        return isinstance(node, ast.GeneratorExp)
    name, word = qualified_name(entry, node.func), called_name(node)
    if name.startswith("itertools.") or word in containers.ITERATOR_MAKERS:
        return True
    if word in containers.STREAM_MAKERS:
        return name != "glob.glob"
    if word in containers.PASS_ITEMS_ON and node.args and may_be_iterator(entry, node.args[0]):
        return True
    return any(isinstance(code, Routine) and is_generator(code) for code in code_behind(entry, node.func))
