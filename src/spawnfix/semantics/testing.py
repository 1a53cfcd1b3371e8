"""Which code is a test, and what its runner calls before it."""

import ast
from pathlib import Path

from spawnfix.project.entry import Entry
from spawnfix.semantics.classes import methods
from spawnfix.syntax.functions import class_of_method, outer_functions
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import Function, ancestors, last_word, source_of, walk
from spawnfix.syntax.scopes import parameters

_SET_UP_METHODS = ("setUp", "setUpClass", "asyncSetUp", "setup_method", "setup_class")
_SET_UP_FUNCTIONS = ("setUpModule", "setup_module", "setup_function")


def set_up_of(entry: Entry, function: Function) -> list[Function]:
    """Returns a test's set-up methods, and those of its fixtures that stand in its own file."""
    if not is_test(function):
        return []
    class_ = class_of_method(function)
    found = [method for name in _SET_UP_METHODS for method in methods(entry, class_, name)] if class_ else []
    wanted = {parameter.arg for parameter in parameters(function)}
    for other in outer_functions(module_of(function)):
        if other.name in _SET_UP_FUNCTIONS or (class_of_method(other) in (None, class_) and _serves(other, wanted)):
            found.append(other)
    return found


def _serves(fixture: Function, wanted: set[str]) -> bool:
    nodes = [node for decorator in fixture.decorator_list for node in walk(decorator)]
    is_automatic = any(isinstance(node, ast.keyword) and node.arg == "autouse" for node in nodes)
    return any(last_word(node) == "fixture" for node in nodes) and (is_automatic or fixture.name in wanted)


def is_test(node: ast.AST) -> bool:
    """Tells whether the node is a function that a test runner calls, or stands in one."""
    outermost = [each for each in (node, *ancestors(node)) if isinstance(each, Function)][-1:]
    prefix = "test" if is_among_tests(source_of(node).path) else "test_"
    return any(function.name.startswith(prefix) for function in outermost)


def holds_tests(path: Path) -> bool:
    return path.name == "conftest.py" or path.stem.startswith("test_") or path.stem.endswith("_test")


def is_among_tests(path: Path) -> bool:
    """Tells whether a file holds tests, or lies near them in their folder."""
    return holds_tests(path) or not {"test", "tests"}.isdisjoint(path.parts[-4:-1])
