"""What runs at the moment when a function or a class is defined."""

import ast

from spawnfix.libraries.containers import ADDERS
from spawnfix.project.entry import Entry
from spawnfix.semantics.classes import methods, own_code
from spawnfix.semantics.values import origins
from spawnfix.syntax.facts import fact
from spawnfix.syntax.nodes import Code, Definition, Function, children, function_of, last_word, parent, root_name
from spawnfix.syntax.scopes import owner_of


@fact
def run_when_defined(entry: Entry, code: Code) -> list[ast.AST]:
    """Returns the expressions that run as a definition does: its head, a class's body, and the functions they call."""
    found: list[ast.AST] = []
    entered: set[ast.AST] = {code}

    def visit(root: ast.AST, function: ast.AST | None) -> None:
        for node in expressions_run(root, function):
            found.append(node)
            for callee in _functions_started_by(entry, node):
                if callee not in entered:
                    entered.add(callee)
                    for statement in callee.body:
                        visit(statement, callee)

    visit(code, function_of(code))
    return found


def registers_itself(entry: Entry, definition: Definition) -> bool:
    """Tells whether a decorator puts the definition into something outside it, which other code may then consult."""
    if any(
        last_word(each.func if isinstance(each, ast.Call) else each) == "register" for each in definition.decorator_list
    ):
        return True
    for node in run_when_defined(entry, definition) if definition.decorator_list else ():
        match node:
            case ast.Subscript(ctx=ast.Store(), value=table):
                pass
            case ast.Call(func=ast.Attribute(value=table, attr=word)) if word in ADDERS:
                pass
            case _:
                continue
        root = root_name(table)
        if function_of(node) and root and (root.id in ("self", "cls") or owner_of(root).parent is None):
            return True
    return False


def expressions_run(root: ast.AST, function: ast.AST | None) -> list[ast.expr]:
    """Returns the expressions in `root` that run as part of `function`, and not of a function inside it."""
    found = []
    pending = [root]
    for node in pending:
        if isinstance(node, ast.stmt) and function_of(node) is not function:
            continue
        pending += children(node)
        if isinstance(node, ast.expr) and function_of(node) is function:
            found.append(node)
    return found


def _functions_started_by(entry: Entry, node: ast.expr) -> list[Function]:
    """Returns the user's functions that run because the expression is called, decorates, or is a base or metaclass."""
    match parent(node):
        case ast.ClassDef(bases=bases) if node in bases:
            hooks = ["__init_subclass__"]
        case ast.Call(func=callee) if callee is node:
            hooks = ["__new__", "__init__"]
        case ast.keyword(arg="metaclass"):
            hooks = ["__new__", "__init__"]
        case holder if isinstance(holder, Definition) and node in holder.decorator_list:
            hooks = ["__new__", "__init__"]
        case _:
            return []
    if isinstance(node, ast.Call):  # a decorator that a call makes
        return [origin for origin in origins(entry, node) if isinstance(origin, Function)]
    found: list[Function] = []
    for definition in own_code(entry, node):
        if isinstance(definition, ast.ClassDef):
            for hook in hooks:
                found += methods(entry, definition, hook)
        else:
            found.append(definition)
    return found
