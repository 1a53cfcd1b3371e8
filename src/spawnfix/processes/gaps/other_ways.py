"""What a script's children may have of a global without naming it: inside another value, or through unseen code."""

import ast
from collections.abc import Iterator

from spawnfix.libraries import containers
from spawnfix.libraries.effects import GENERATORS, PICKLE_READERS
from spawnfix.libraries.state import SETTING_WORDS
from spawnfix.processes.gaps.imported_state import runs_at_import
from spawnfix.processes.gaps.script_globals import Children
from spawnfix.processes.gaps.unclear_changes import may_hold_state
from spawnfix.project.entry import Entry
from spawnfix.semantics.changes import changes_to
from spawnfix.semantics.classes import library_bases, own_code
from spawnfix.semantics.imports import resolve_across_imports
from spawnfix.semantics.names import calls_to, qualified_name
from spawnfix.semantics.references import references
from spawnfix.semantics.unseen_calls import may_run_unseen
from spawnfix.semantics.writes import writes_to
from spawnfix.syntax.functions import class_of_method
from spawnfix.syntax.nodes import Function, arguments, call_of, called_name, function_of, parent, root_name
from spawnfix.syntax.parts import Keys
from spawnfix.syntax.scopes import Binding, binding_at, owner_of


def changes_to_parts(entry: Entry, value: ast.expr) -> Iterator[ast.AST]:
    """Yields the changes to the globals whose objects, or whose items, this value may go on holding."""
    pending = [*_kept_in(entry, value)]
    for binding, only_items in pending:
        for node, keys in _changes_in_place(entry, binding):
            if not only_items or len(keys) > 1:
                yield node
        if binding.value:
            inner = [(each, only_items or flag) for each, flag in _kept_in(entry, binding.value)]
            pending += [each for each in inner if each not in pending]


def _kept_in(entry: Entry, value: ast.expr) -> Iterator[tuple[Binding, bool]]:
    """Yields each global that becomes a part of the value, with whether only its items do."""
    match value:
        case ast.Dict(values=parts) | ast.List(elts=parts) | ast.Tuple(elts=parts):
            pass
        case ast.Call() if _keeps_arguments(entry, value):
            parts = arguments(value)
        case ast.ListComp(elt=ast.Name()) | ast.DictComp(value=ast.Name()):
            yield from ((each, True) for loop in value.generators for each, _ in _kept_in(entry, loop.iter))
            return
        case ast.Name() | ast.Attribute() | ast.Subscript() if root := root_name(value):
            named = resolve_across_imports(entry, value) or resolve_across_imports(entry, root)
            for binding in named:
                if binding.is_global and binding.value and may_hold_state(entry, binding.value):
                    yield binding, False
            return
        case _:
            return
    for part in parts:
        yield from _kept_in(entry, part)


def _keeps_arguments(entry: Entry, call: ast.Call) -> bool:
    word = called_name(call)
    return word in ("partial", "field", *containers.LIVE_VIEWS) or bool(own_code(entry, call.func))


def _changes_in_place(entry: Entry, binding: Binding) -> Iterator[tuple[ast.AST, Keys]]:
    yield from ((change.site, change.keys) for change in changes_to(entry, binding) if change.is_evident)
    for other in binding.scope.all(binding.name):
        if isinstance(parent(other.node), ast.AugAssign):
            yield other.node, ()
    if isinstance(binding.value, ast.Call) and called_name(binding.value) in GENERATORS:
        yield from ((read, ()) for read in references(entry, binding) if call_of(parent(read)))


def reads_out_of_sight(entry: Entry, children: Children) -> Iterator[tuple[ast.Name, ast.AST]]:
    """Yields each read in code that a library or Python may run in a child, with a write to it that they miss."""
    for name, reads in list(entry.main.index.reads.items()):
        if name in children.reads or not entry.main.index.globals.all(name):
            continue
        for read in reads:
            function = function_of(read)
            if function and owner_of(read).parent is None and _may_run_in_child(entry, children, function):
                missed = [write for write in writes_to(entry, name) if children.is_missed(write)]
                yield from ((read, write.node) for write in missed[:1])


def _may_run_in_child(entry: Entry, children: Children, function: ast.AST) -> bool:
    class_ = class_of_method(function)
    if class_ is None or not isinstance(function, Function):
        binding = binding_at(function)
        mentions = references(entry, binding) if binding else [function]
        return any(_is_registered(entry, mention) for mention in mentions)
    launch = children.run.launch
    if any(qualified_name(entry, getattr(each, "func", each)).count("register") for each in class_.decorator_list):
        return True
    if any(map(launch.children_run, calls_to(entry, *PICKLE_READERS))):
        return not library_bases(entry, class_)
    return any(class_ in graph.classes for graph in launch.children) and may_run_unseen(entry, function)


def _is_registered(entry: Entry, mention: ast.AST) -> bool:
    """Tells whether the top level hands the function to a library, in a call that is made only for its effect."""
    holder = parent(mention)
    call = parent(holder) if isinstance(holder, ast.keyword) else holder
    if not isinstance(call, ast.Call) or call.func is mention or not isinstance(parent(call), ast.Expr):
        return False
    is_set_up = SETTING_WORDS.fullmatch(called_name(call)) and not qualified_name(entry, call.func).startswith(
        "atexit."
    )
    return bool(is_set_up) and runs_at_import(entry, call)
