"""Which code may lead to a function in another module, by names alone. It only spares work.

The call graph of a large library is costly, and most of it has nothing to do with a launch. This search goes backwards
from the launch. It may take in too much, and the call graph decides about that.
"""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field

from spawnfix.libraries.callbacks import CONSTRUCTORS, HOOKS
from spawnfix.project.entry import Entry
from spawnfix.semantics.classes import lineage, named_code
from spawnfix.semantics.names import qualified_name
from spawnfix.semantics.references import modules_using, references
from spawnfix.syntax.facts import fact
from spawnfix.syntax.functions import Routine, class_of_method
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import Code, Function, function_of, outermost_code, statement_of, walk
from spawnfix.syntax.scopes import binding_at


@dataclass(eq=False)
class Leading:
    callers: dict[Routine, None] = field(default_factory=dict)
    """A call of one of these may come to the function."""
    functions: set[Routine] = field(default_factory=set)
    """A graph needs only these to find the function: the callers, and those that make the objects which they use."""
    in_main: list[ast.AST] = field(default_factory=list)
    """At these places, the entry's own module names one of the callers."""


@fact
def leading_to(entry: Entry, function: Routine) -> Leading:
    found = Leading()
    classes: list[ast.AST] = []
    for node in _with_users(entry, [function]):
        if isinstance(node, Routine):
            found.callers[node] = None
            classes += filter(None, [class_of_method(node)])
        if module_of(node) is entry.main and not isinstance(node, Code):
            found.in_main.append(node)
    makers = _with_users(entry, classes) if found.in_main or module_of(function) is entry.main else []
    found.functions = {*found.callers, *(node for node in makers if isinstance(node, Routine))}
    return found


def _with_users(entry: Entry, nodes: list[ast.AST]) -> list[ast.AST]:
    """Returns the definitions, all mentions of them, the definitions that hold those, and so on."""
    found = list(dict.fromkeys(nodes))
    seen = set(found)
    for node in found:
        entry.spend()
        for user in _users(entry, node):
            if user not in seen:
                seen.add(user)
                found.append(user)
    return found


def _users(entry: Entry, node: ast.AST) -> Iterator[ast.AST]:
    class_ = class_of_method(node)
    if isinstance(node, Function) and class_:
        if node.name.startswith("__") or HOOKS.fullmatch(node.name) or node.name == "run":
            yield class_
        if node.name not in CONSTRUCTORS:
            yield from _method_uses(entry, node, class_)
        return
    if binding := binding_at(node):
        yield from references(entry, binding)
    if holder := function_of(node) or outermost_code(node):
        yield holder
    elif isinstance(statement := statement_of(node), ast.Assign | ast.AnnAssign) and isinstance(node, ast.expr):
        yield from (name for name in walk(statement) if isinstance(name, ast.Name) and isinstance(name.ctx, ast.Store))


def _method_uses(entry: Entry, method: Function, class_: ast.ClassDef) -> Iterator[ast.AST]:
    """Yields the attributes of that name, unless they evidently belong to a library or to an unrelated class."""
    for module in modules_using(entry, module_of(method), method.name):
        for use in module.index.attributes[method.name]:
            owners = [class_of_method(code) for code in named_code(entry, use)]
            is_related = any(
                owner and (owner in lineage(entry, class_) or class_ in lineage(entry, owner)) for owner in owners
            )
            if is_related or not (owners or qualified_name(entry, use)):
                yield use
