"""What a lambda, a nested function or a local class takes from the function around it."""

import ast

from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import Code, ancestors, children, function_of, inside, parent
from spawnfix.syntax.scopes import Binding, binding_at, defaults, owner_of


def binding_of(code: Code) -> Binding | None:
    """Returns the name that a definition has, or that a lambda gets from a plain `name = lambda ...`."""
    if not isinstance(code, ast.Lambda):
        return binding_at(code)
    match parent(code):
        case ast.Assign(targets=[target]):
            return binding_at(target)
    return None


def code_of(binding: Binding) -> Code | None:
    """Returns the code of which this is the `binding_of`."""
    if isinstance(binding.node, Code):
        return binding.node
    if isinstance(binding.value, ast.Lambda) and binding_of(binding.value) is binding:
        return binding.value
    return None


def is_local(code: Code) -> bool:
    """Tells whether pickle cannot find the code by its name. For a method, that depends on its class alone."""
    if isinstance(code, ast.Lambda):
        return True
    binding = binding_at(code)
    return binding is not None and binding.scope.function is not None and not isinstance(parent(code), ast.ClassDef)


def outer_reads(code: Code) -> list[ast.Name]:
    """Returns the reads of names that are not the code's own. Globals are among them."""
    found = []
    for read in module_of(code).index.reads_in[code]:
        home = owner_of(read).node
        if home is None or not inside(home, code):
            found.append(read)
    return found


def runs_when_defined(node: ast.AST, code: Code) -> bool:
    """Tells whether a node in the code is part of a default, an annotation, a decorator, a base or a class's body."""
    return function_of(node) is function_of(code)


def computed_defaults(code: Code) -> list[tuple[ast.arg, ast.expr]]:
    """Returns the defaults that depend on when the definition runs."""
    return [(parameter, value) for parameter, value in defaults(code) if not is_literal(value)]


def is_literal(node: ast.AST) -> bool:
    """Tells whether the expression is made of constants alone, and gives a value that cannot change."""
    if isinstance(node, ast.Tuple | ast.UnaryOp | ast.BinOp):
        return all(map(is_literal, children(node)))
    return isinstance(node, ast.Constant)


def nonlocal_writes(code: Code) -> list[Binding]:
    """Returns the code's assignments to variables of the functions around it."""
    found = []
    for outer in ancestors(code):
        if isinstance(outer, Code):
            for bindings in module_of(code).index.inner[outer].outer_writes.values():
                found += [binding for binding in bindings if inside(binding.node, code)]
    return found
