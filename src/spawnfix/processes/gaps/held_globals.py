"""The changes to a global that show in another, because that was made around it."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from spawnfix.libraries import containers
from spawnfix.libraries.effects import GENERATORS
from spawnfix.processes.gaps.unclear_changes import may_hold_state
from spawnfix.project.entry import Entry
from spawnfix.semantics.changes import changes_to
from spawnfix.semantics.classes import own_code
from spawnfix.semantics.contents import contents
from spawnfix.semantics.imports import resolve_across_imports
from spawnfix.semantics.references import references
from spawnfix.semantics.writes import keys_read
from spawnfix.syntax.nodes import arguments, call_of, called_name, parent, root_name
from spawnfix.syntax.parts import Keys, overlap
from spawnfix.syntax.scopes import Binding


class _Kept(NamedTuple):
    binding: Binding
    keys: Keys
    """These lead to the part of the global that is kept."""
    only_items: bool = False


def changes_to_parts(entry: Entry, value: ast.expr) -> Iterator[ast.AST]:
    """Yields the changes to the globals whose objects, or whose items, this value may go on holding."""
    pending = [*_kept_in(entry, value)]
    for kept in pending:
        for node, keys in _changes_in_place(entry, kept.binding):
            if overlap(keys, kept.keys) and (not kept.only_items or len(keys) > len(kept.keys) + 1):
                yield node
        for inner in _kept_in(entry, kept.binding.value):
            if (further := inner._replace(only_items=inner.only_items or kept.only_items)) not in pending:
                pending.append(further)


def _kept_in(entry: Entry, value: ast.expr | None) -> Iterator[_Kept]:
    match value:
        case ast.Dict(values=parts) | ast.List(elts=parts) | ast.Tuple(elts=parts):
            pass
        case ast.Call() if _keeps_arguments(entry, value):
            parts = arguments(value)
        case ast.ListComp(elt=ast.Name()) | ast.DictComp(value=ast.Name()):
            for loop in value.generators:
                yield from (kept._replace(only_items=True) for kept in _kept_in(entry, loop.iter))
            return
        case ast.Name() | ast.Attribute() | ast.Subscript() if root := root_name(value):
            named = resolve_across_imports(entry, value)
            for binding in named or resolve_across_imports(entry, root):
                if binding.is_global and binding.value and may_hold_state(entry, binding.value):
                    yield _Kept(binding, () if named else keys_read(root))
            return
        case _:
            return
    for part in parts:
        yield from _kept_in(entry, part)


def _keeps_arguments(entry: Entry, call: ast.Call) -> bool:
    """Of the user's own code, a class may, and so may a function whose result holds an object or a closure."""
    if called_name(call) in ("partial", "field", *containers.LIVE_VIEWS):
        return True
    return bool(own_code(entry, call.func) and contents(entry, [call]).code)


def _changes_in_place(entry: Entry, binding: Binding) -> Iterator[tuple[ast.AST, Keys]]:
    yield from ((change.site, change.keys) for change in changes_to(entry, binding) if change.is_evident)
    for other in binding.scope.all(binding.name):
        if isinstance(parent(other.node), ast.AugAssign):
            yield other.node, ()
    if isinstance(binding.value, ast.Call) and called_name(binding.value) in GENERATORS:
        yield from ((read, ()) for read in references(entry, binding) if call_of(parent(read)))
