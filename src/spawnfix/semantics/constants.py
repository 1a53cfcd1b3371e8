"""Which values nothing can change, and which hold nothing but plain data."""

import ast

from spawnfix.libraries import effects as table
from spawnfix.libraries.effects import Effect
from spawnfix.project.entry import Entry
from spawnfix.semantics.effects import call_effect
from spawnfix.semantics.imports import resolve_across_imports
from spawnfix.semantics.names import is_partial, qualified_name
from spawnfix.semantics.values import origins
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import arguments, called_name, children, is_definition, parent
from spawnfix.syntax.scopes import Binding

_MOST_HOPS = 4
_Operation = ast.BinOp | ast.BoolOp | ast.Compare | ast.IfExp | ast.Subscript | ast.UnaryOp


def is_immutable(entry: Entry, node: ast.AST) -> bool:
    """Tells whether the expression makes an unchangeable value out of nothing but the names that it reads."""
    if isinstance(node, ast.Constant | ast.Lambda | ast.Name):
        return True
    if isinstance(node, ast.Attribute):
        name = qualified_name(entry, node)
        is_state = name.startswith(("sys.", "os.environ"))
        return bool(name) and not is_state and not resolve_across_imports(entry, node)
    if isinstance(node, ast.Call):
        return _makes_immutable(entry, node)
    if isinstance(node, _Operation | ast.FormattedValue | ast.JoinedStr | ast.Tuple):
        return all(is_immutable(entry, child) for child in children(node))
    return False


def _makes_immutable(entry: Entry, call: ast.Call) -> bool:
    name = qualified_name(entry, call.func)
    if not name or call_effect(entry, call) is not Effect.NONE:
        return False
    if is_partial(entry, call):  # It keeps its arguments.
        return all(is_immutable(entry, value) for value in arguments(call))
    return all(is_immutable(entry, value) or _is_flat(entry, value) for value in arguments(call))


def _is_flat(entry: Entry, node: ast.AST) -> bool:
    """Tells whether this is a list, set or dict that is written out, and holds only unchangeable values."""
    return isinstance(node, ast.Dict | ast.List | ast.Set) and all(
        is_immutable(entry, child) for child in children(node)
    )


def is_constant(entry: Entry, binding: Binding) -> bool:
    """Tells whether `name = value` gives a value that nothing changes, if that holds for the names that it reads."""
    match binding.statement:
        case ast.Assign(targets=[target], value=value) | ast.AnnAssign(target=target, value=ast.expr() as value):
            if target is not binding.node:
                return False
        case _:
            return False
    uses = module_of(target).index.reads.get(binding.name, ())
    return is_immutable(entry, value) or (_is_flat(entry, value) and all(_only_looks(entry, use) for use in uses))


def _only_looks(entry: Entry, use: ast.Name) -> bool:
    """Tells whether this mention of a container neither changes it nor lets other code keep it."""
    match parent(use):
        case ast.Subscript(ctx=ast.Load()) | ast.Compare() | ast.FormattedValue():
            return True
        case ast.For() | ast.comprehension() | ast.Starred() | ast.keyword(arg=None):
            return True
        case ast.Attribute(attr=method):
            return method in table.READING_METHODS
        case ast.Call(func=callee):
            return qualified_name(entry, callee) in table.READERS
    return False


def only_binds(entry: Entry, statement: ast.stmt) -> bool:
    """Tells whether a statement, without its blocks, at most defines a name or chooses between such statements."""
    match statement:
        case ast.If(test=test):
            return is_immutable(entry, test)
        case ast.Assign(targets=[ast.Name()], value=ast.Constant()):
            return True
        case ast.ImportFrom(names=[ast.alias(name="*")]):
            return False
    return is_definition(statement) or isinstance(statement, ast.Try | ast.Import | ast.ImportFrom | ast.Pass)


def is_plain_data(entry: Entry, value: ast.AST, depth: int = 0) -> bool:
    """Tells whether the value surely holds no tensor, as with text, numbers and containers of them."""
    if isinstance(value, ast.Call):
        is_known = called_name(value) in table.PLAIN_DATA_MAKERS
        return is_known or qualified_name(entry, value.func).startswith(table.PLAIN_DATA_LIBRARIES)
    if isinstance(value, ast.Name):
        earlier = [origin for origin in origins(entry, value) if origin is not value]
        if not earlier:
            return bool(qualified_name(entry, value))
        return depth < _MOST_HOPS and all(is_plain_data(entry, origin, depth + 1) for origin in earlier)
    if isinstance(value, ast.arg):
        return False
    return all(is_plain_data(entry, child, depth) for child in children(value))
