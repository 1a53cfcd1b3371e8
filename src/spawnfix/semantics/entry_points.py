"""The functions at which a process enters a module that has no `__main__` for it: tests, and public functions."""

import ast
from pathlib import Path

from spawnfix.project.entry import Entry
from spawnfix.semantics.calls import graph_to
from spawnfix.semantics.classes import constructors, methods
from spawnfix.semantics.invocations import invocations
from spawnfix.semantics.leading import leading_to
from spawnfix.syntax.facts import fact
from spawnfix.syntax.functions import Routine, class_of_method, own_nodes
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import Code, Function, ancestors, function_of, last_word, walk
from spawnfix.syntax.scopes import parameters

_MOST_CALLERS = 24
_SET_UP_METHODS = ("setUp", "setUpClass", "asyncSetUp", "setup_method", "setup_class")
_SET_UP_FUNCTIONS = ("setUpModule", "setup_module", "setup_function")


@fact
def entry_points_to(entry: Entry, node: ast.AST) -> list[Routine]:
    """Returns the functions of the entry's own module whose call comes to a node, the innermost first."""
    if module_of(node) is entry.main:
        return _with_callers(entry, function_of(node))
    function = function_of(node)
    if entry.in_kernel or function is None or module_of(node) not in entry.on_the_way:
        return []
    callers = leading_to(entry, function).callers
    candidates = [each for each in _outer_functions(entry) if each in callers]
    # Those that make local code are the likeliest to add a fault of their own.
    candidates.sort(key=lambda each: not any(isinstance(inner, Code) for inner in own_nodes(each)))
    return [each for each in candidates[:_MOST_CALLERS] if graph_to(entry, each, node).runs(node)]


def _with_callers(entry: Entry, function: Routine | None) -> list[Routine]:
    found = [function] if function else []
    for callee in found:
        for call in invocations(entry, callee).found:
            caller = function_of(call.site)
            is_new = caller and caller not in found and module_of(caller) is entry.main
            if caller and is_new and not call.handover and len(found) < _MOST_CALLERS:
                found.append(caller)
    return found


@fact
def _outer_functions(entry: Entry) -> list[Function]:
    return [code for code in entry.main.index.inner if isinstance(code, Function) and function_of(code) is None]


@fact
def called_before(entry: Entry, function: Routine) -> list[Function]:
    """Returns what has run before every call of a function: a method's constructor, a test's set-up and fixtures."""
    if not isinstance(function, Function):
        return []
    found: list[Function] = []
    class_ = class_of_method(function)
    if class_ and function not in constructors(entry, class_):
        found += constructors(entry, class_)
    if not is_test(function):
        return found
    for name in _SET_UP_METHODS:
        found += methods(entry, class_, name) if class_ else []
    wanted = {parameter.arg for parameter in parameters(function)}
    for other in _outer_functions(entry):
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
    return any(function.name.startswith("test") for function in outermost)


def holds_tests(path: Path) -> bool:
    return path.name == "conftest.py" or path.stem.startswith("test_") or path.stem.endswith("_test")


def is_among_tests(path: Path) -> bool:
    """Tells whether a file holds tests, or lies near them in their folder."""
    return holds_tests(path) or not {"test", "tests"}.isdisjoint(path.parts[-4:-1])
