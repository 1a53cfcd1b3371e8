"""The functions at which a process enters a module that has no `__main__` for it: tests, and public functions."""

import ast

from spawnfix.project.entry import Entry
from spawnfix.semantics.calls import graph_to
from spawnfix.semantics.classes import constructors
from spawnfix.semantics.following import may_add_fault
from spawnfix.semantics.invocations import invocations
from spawnfix.semantics.leading import leading_to
from spawnfix.semantics.testing import set_up_of
from spawnfix.syntax.facts import fact
from spawnfix.syntax.functions import Routine, class_of_method, outer_functions
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import Function, function_of

_MOST_CALLERS = 24


@fact
def entry_points_to(entry: Entry, node: ast.AST) -> list[Routine]:
    """Returns the functions of the entry's own module whose call comes to a node, the innermost first."""
    if module_of(node) is entry.main:
        return _with_callers(entry, function_of(node))
    function = function_of(node)
    if entry.in_kernel or function is None or module_of(node) not in entry.on_the_way:
        return []
    callers = leading_to(entry, function).callers
    candidates = [each for each in outer_functions(entry.main) if each in callers]
    # Those that may add a fault of their own come first.
    candidates.sort(key=lambda each: not may_add_fault(entry, each))
    if len(candidates) > _MOST_CALLERS:
        entry.cut_off.append(candidates[_MOST_CALLERS])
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
def called_before(entry: Entry, function: Routine) -> list[Function]:
    """Returns what has run before every call of a function: a method's constructor, a test's set-up and fixtures."""
    if not isinstance(function, Function):
        return []
    found: list[Function] = []
    class_ = class_of_method(function)
    if class_ and function not in constructors(entry, class_):
        found += constructors(entry, class_)
    return found + set_up_of(entry, function)
