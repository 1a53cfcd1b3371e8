"""What the text of a function says: what it returns, what it yields and which nodes run when it is called."""

import ast

from spawnfix.syntax.facts import fact
from spawnfix.syntax.module import Module, module_of
from spawnfix.syntax.nodes import Function, Source, children, function_of, last_word, parent, source_of
from spawnfix.syntax.parts import ANY, Part, assigned_part, key_of
from spawnfix.syntax.scopes import Binding, scope_of

Routine = Function | ast.Lambda
"""A routine is code that runs when it is called."""


def own_nodes(function: Routine) -> list[ast.AST]:
    """Returns the nodes of a function's body, without the bodies of the functions that it defines."""
    return _own_nodes(source_of(function), function)


@fact
def _own_nodes(cell: Source, function: Routine) -> list[ast.AST]:
    if isinstance(function, ast.Lambda):
        return nodes_run_with([function.body])
    return nodes_run_with([*function.body])


def nodes_run_with(roots: list[ast.AST]) -> list[ast.AST]:
    """Returns the roots and the nodes that run with them. Of a function, that is its decorators and defaults."""
    found = list(roots)
    for node in found:
        kind = type(node)
        if kind is ast.Name or kind is ast.Constant:
            continue
        if isinstance(node, Routine):
            found += node.args.defaults
            found += filter(None, node.args.kw_defaults)
            if not isinstance(node, ast.Lambda):
                found += node.decorator_list
        else:
            found += children(node)
    return found


def returned(function: Routine) -> list[ast.expr]:
    """Returns the expressions of a function's `return` statements, in reading order."""
    if isinstance(function, ast.Lambda):
        return [function.body]
    returns = module_of(function).index.returns[function]
    return [statement.value for statement in returns if statement.value]


def yields(function: Routine) -> list[ast.Yield | ast.YieldFrom]:
    return module_of(function).index.yields[function]


def is_generator(function: Routine) -> bool:
    return bool(yields(function))


def has_decorator(function: ast.AST, *words: str) -> bool:
    """Tells whether the last word of one of the function's decorators is among `words`."""
    if not isinstance(function, Function | ast.ClassDef):
        return False
    for decorator in function.decorator_list:
        named = decorator.func if isinstance(decorator, ast.Call) else decorator
        if last_word(named) in words:
            return True
    return False


def class_of_method(function: ast.AST) -> ast.ClassDef | None:
    """Returns the class in whose body the function is defined, also under an `if` there."""
    if not isinstance(function, Function):
        return None
    owner = scope_of(function).node
    return owner if isinstance(owner, ast.ClassDef) else None


def class_of_self(binding: Binding) -> ast.ClassDef | None:
    """Returns the class, if this is the first parameter of one of its methods."""
    function = binding.scope.node
    if binding.kind != "parameter" or not isinstance(function, Function):
        return None
    return class_of_receiver(binding.node)


def class_of_receiver(parameter: ast.AST) -> ast.ClassDef | None:
    """Returns the class, if this node is the `self` or `cls` of one of its methods."""
    if not isinstance(parameter, ast.arg):
        return None
    function = function_with(parameter)
    first = [*function.args.posonlyargs, *function.args.args][:1]
    if first != [parameter] or has_decorator(function, "staticmethod"):
        return None
    return class_of_method(function)


def receives_class(method: ast.AST) -> bool:
    """Tells whether the method's first parameter is the class, and not an instance."""
    if not isinstance(method, Function):
        return False
    return has_decorator(method, "classmethod") or method.name in ("__new__", "__init_subclass__", "__class_getitem__")


def function_with(parameter: ast.arg) -> Routine:
    function = parent(parent(parameter))
    assert isinstance(function, Routine)
    return function


def parameter_binding(parameter: ast.arg) -> Binding:
    scope = module_of(parameter).index.inner[function_with(parameter)]
    return scope.bindings[parameter.arg][0]


def is_decorator(node: ast.AST) -> bool:
    holder = parent(node)
    return isinstance(holder, Function | ast.ClassDef) and node in holder.decorator_list


@fact
def set_through_globals(module: Module) -> list[tuple[object, Part | None]]:
    """Returns what `globals()[key] = value` and `globals().update(...)` bind. A key that is not written out is ANY."""
    found: list[tuple[object, Part | None]] = []
    for call in module.index.calls["globals"]:
        found += set_through(call)
    return found


def set_through(call: ast.Call) -> list[tuple[object, Part | None]]:
    """Returns what is bound through one call of `globals`."""
    found: list[tuple[object, Part | None]] = []
    match parent(call):
        case ast.Subscript(ctx=ast.Store()) as target:
            found.append((key_of(target), assigned_part(target)))
        case ast.Attribute(attr="update") as method if isinstance(update := parent(method), ast.Call):
            found += [(keyword.arg or ANY, Part(keyword.value)) for keyword in update.keywords]
            found += [(ANY, None) for _ in update.args]
    return found


def outer_functions(module: Module) -> list[Function]:
    """Returns the functions and methods that stand in no other function."""
    return [code for code in module.index.inner if isinstance(code, Function) and function_of(code) is None]
