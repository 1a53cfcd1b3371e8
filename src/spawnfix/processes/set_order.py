"""Where children depend on the order of a set. A forked child has its parent's, and any other has one of its own."""

import ast
from collections.abc import Iterator

from spawnfix.libraries import effects as table
from spawnfix.processes.launches import Launch
from spawnfix.project.entry import Entry
from spawnfix.semantics.classes import own_code
from spawnfix.semantics.effects import may_be_set, may_make_sets
from spawnfix.semantics.names import qualified_name
from spawnfix.semantics.references import imported_modules
from spawnfix.semantics.values import origins
from spawnfix.syntax.nodes import (
    argument,
    call_of,
    called_name,
    function_of,
    parent,
    reading_order,
    text,
    walk,
    where,
)
from spawnfix.syntax.scopes import owner_of

_Value = ast.Name | ast.Attribute | ast.Subscript | ast.Call | ast.BinOp | ast.Set | ast.SetComp


def doubts_about_sets(launch: Launch) -> Iterator[str]:
    """Yields each use of a set that is not known to be blind to its order, as a clause."""
    entry = launch.entry
    if not imported_modules(entry) and not entry.notebook and not may_make_sets(entry.main):
        return
    uses = [node for node in launch.child_nodes if isinstance(node, _Value) and _sees_order(entry, node)]
    for use in sorted(uses, key=reading_order):
        if may_be_set(entry, use) and _is_same_in_all_forks(entry, use):
            name = text(use).partition("\n")[0]
            place = where(use)
            yield f"the children go through the set `{name}` ({place}), which has another order in each"


def _sees_order(entry: Entry, value: ast.expr) -> bool:
    match holder := parent(value):
        case ast.For():
            return value is holder.iter and not all(map(_commutes, holder.body))
        case ast.comprehension():
            made = parent(holder)
            return value is holder.iter and not isinstance(made, ast.SetComp) and not _is_reduced(entry, made)
        case ast.Call() if value in holder.args:
            return _lines_up(entry, holder) and not _is_reduced(entry, value) and not _is_reduced(entry, holder)
        case ast.Attribute(attr="pop"):
            call = call_of(holder)
            return call is not None and not call.args
        case ast.Assign(targets=[ast.Tuple() | ast.List()]) | ast.Starred() | ast.FormattedValue() | ast.YieldFrom():
            return True
    return False


def _lines_up(entry: Entry, call: ast.Call) -> bool:
    """The user's own function is followed, and a library's method as a rule only keeps a set or looks things up."""
    if called_name(call) in table.KEEP_ORDER:
        return True
    is_library_function = bool(qualified_name(entry, call.func)) and not own_code(entry, call.func)
    return is_library_function and called_name(call) not in table.LOOK_UP_ITEMS


def _is_reduced(entry: Entry, items: ast.AST) -> bool:
    """Tells whether the items go to a function whose result owes nothing to their order. A `key` may have ties."""
    call = parent(items)
    if not isinstance(call, ast.Call) or argument(call, "key"):
        return False
    return qualified_name(entry, call.func) in table.IGNORE_ORDER | {"sum"}


def _commutes(statement: ast.stmt) -> bool:
    """Tells whether the rounds of a loop may run this statement in any order."""
    match statement:
        case ast.If(body=body, orelse=orelse) | ast.For(body=body, orelse=orelse):
            return all(map(_commutes, [*body, *orelse]))
        case ast.AugAssign(target=ast.Name(), value=ast.Constant() | ast.Call(func=ast.Name(id="len"))):
            return True
        case ast.AugAssign(target=ast.Name() as total):
            starts = [each.value for each in owner_of(total).all(total.id) if each.kind == "assign"]
            return bool(starts) and all(map(_is_number, starts))
        case ast.Expr(value=ast.Call() as call):
            return called_name(call) in ("add", "discard", "remove")
    return isinstance(statement, ast.Continue | ast.Pass) or _returns_constant(statement)


def _is_number(value: ast.AST | None) -> bool:
    return isinstance(value, ast.Constant) and isinstance(value.value, int | float)


def _returns_constant(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Return) and isinstance(statement.value, ast.Constant | None)


def _is_same_in_all_forks(entry: Entry, value: ast.expr) -> bool:
    """Tells whether the parent makes the set, or the children make it from nothing but the parent's globals."""
    for origin in origins(entry, value):
        if _has_only_numbers(origin):
            continue
        if function_of(origin) is not function_of(value):
            return True
        names = [node for node in walk(origin) if isinstance(node, ast.Name)]
        own = {name.id for name in names if isinstance(name.ctx, ast.Store)}
        if all(owner_of(name).parent is None or name.id in own for name in names):
            return True
    return False


def _has_only_numbers(made: ast.AST) -> bool:
    items = made.elts if isinstance(made, ast.Set) else []
    return bool(items) and all(isinstance(item, ast.Constant) and isinstance(item.value, int) for item in items)
