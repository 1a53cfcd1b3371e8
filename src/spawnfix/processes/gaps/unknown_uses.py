"""Uses of a script's objects that are not known to leave them as they were."""

import ast
from collections.abc import Iterator

from spawnfix.libraries import containers
from spawnfix.libraries.callbacks import CONSTRUCTORS
from spawnfix.libraries.effects import READING_METHODS, Effect
from spawnfix.libraries.state import GETTERS, OUTWARD_WORDS
from spawnfix.libraries.tensors import LIVE_WORDS
from spawnfix.processes.primitives import is_shared
from spawnfix.project.entry import Entry
from spawnfix.semantics.changes import How, changes_to, changes_to_attribute, self_reads
from spawnfix.semantics.classes import all_methods, methods, own_code
from spawnfix.semantics.effects import call_effect
from spawnfix.semantics.iterators import may_be_iterator
from spawnfix.semantics.names import qualified_name
from spawnfix.semantics.values import classes_behind, constant, origins, values
from spawnfix.semantics.writes import Write, writes_to
from spawnfix.syntax.flow import resolve
from spawnfix.syntax.functions import parameter_binding
from spawnfix.syntax.nodes import argument, arguments, call_of, function_of, last_word, parent, root_name, walk
from spawnfix.syntax.parts import assigned_part, reach_into
from spawnfix.syntax.scopes import Binding


def unknown_uses(entry: Entry, name: str) -> Iterator[ast.AST]:
    """Yields the places that may change a global, since it is not known what its object does there."""
    for binding in entry.main.index.globals.all(name):
        for whole in _viewed_by(entry, binding):
            yield from (write.node for write in writes_to(entry, whole.name) if _is_in_place(write))
            yield from (change.site for change in changes_to(entry, whole))
        if binding.value is None:
            continue
        yield from _of_object(entry, binding)
        for linked in _linked_to(entry, binding):
            yield from _of_object(entry, linked)
            yield from (change.site for change in changes_to(entry, linked))


def _is_in_place(write: Write) -> bool:
    return isinstance(parent(write.node), ast.AugAssign)


def _of_object(entry: Entry, binding: Binding) -> Iterator[ast.AST]:
    is_foreign = _is_foreign(entry, binding.value)
    is_iterator = binding.value is not None and may_be_iterator(entry, binding.value)
    for read in entry.main.index.reads[binding.name]:
        reached, _ = reach_into(read)
        match parent(reached):
            case ast.keyword(arg="file"):
                yield read
            case ast.Call() | ast.keyword() if not call_of(reached) and _may_call_changer(entry, read, reached):
                yield read
            case ast.withitem() if is_foreign:
                yield read
            case ast.For() | ast.comprehension() if is_iterator:
                yield read
            case ast.Call() as call if call.func is reached:
                if is_foreign and reached is not read and not _only_reads(last_word(reached)):
                    yield read
                elif last_word(reached) == "values" and _is_mapped_in_place(call):
                    yield read
            case ast.Call() as call if is_iterator or _works_in_place(entry, call) or _is_mapped_in_place(reached):
                yield read
            case ast.Call() as call if _is_kept_and_changed(entry, call, reached):
                yield read


def _may_call_changer(entry: Entry, read: ast.Name, given: ast.AST) -> bool:
    """Tells whether the object is given away as a method that changes it, or `getattr` may pick such a one."""
    match parent(given), given:
        case _, ast.Attribute(value=owner, attr=word) if owner is read:
            found = [method for class_ in classes_behind(entry, read) for method in methods(entry, class_, word)]
        case ast.Call(func=ast.Name(id="getattr")) as picking, ast.Name() if call_of(picking):
            found = [method for class_ in classes_behind(entry, read) for method in all_methods(entry, class_)]
        case _:
            return False
    receivers = [each.args.args[0] for each in found if each.args.args and each.name not in CONSTRUCTORS]
    return any(change.is_evident for own in receivers for change in changes_to(entry, parameter_binding(own)))


def _is_foreign(entry: Entry, value: ast.expr | None) -> bool:
    """Tells whether a library makes the object, and the tables do not say which of its methods change it."""
    if not isinstance(value, ast.Call) or own_code(entry, value.func) or is_shared(entry, value):
        return False
    root = value
    while isinstance(root.func, ast.Attribute) and isinstance(root.func.value, ast.Call):
        root = root.func.value
    package, dot, _ = qualified_name(entry, root.func).partition(".")
    is_listed = package in containers.WITH_KNOWN_CHANGERS or call_effect(entry, value) in Effect.MUTABLE
    return bool(dot) and not is_listed


def _only_reads(word: str) -> bool:
    is_listed = word in READING_METHODS | containers.REPORTERS or word.startswith(("is", "has_", "to_"))
    return is_listed or any(words.fullmatch(word) for words in (GETTERS, OUTWARD_WORDS))


def _works_in_place(entry: Entry, call: ast.Call) -> bool:
    """Tells whether the call, or the one that made its object, is told to make no copy."""
    makers = origins(entry, call.func.value) if isinstance(call.func, ast.Attribute) else []
    calls = [node for node in (call, *walk(call.func), *makers) if isinstance(node, ast.Call)]
    return any(constant(entry, argument(each, "copy")) is False for each in calls)


def _is_mapped_in_place(items: ast.AST) -> bool:
    """Tells whether these are the items in `map(list.sort, items)`."""
    match parent(items):
        case ast.Call(func=ast.Name(id="map"), args=[ast.Attribute(attr=word), *_]):
            return containers.is_changer(word)
    return False


def _is_kept_and_changed(entry: Entry, call: ast.Call, given: ast.AST) -> bool:
    """Tells whether the call makes an object that keeps this argument in an attribute which its methods change."""
    for class_ in own_code(entry, call.func):
        if not isinstance(class_, ast.ClassDef):
            continue
        for word in self_reads(entry, class_):
            changes = [change for change in changes_to_attribute(entry, class_, word) if change.is_evident]
            sets = [change for change in changes if change.how is How.SETS and len(change.keys) == 1]
            parts = [part for change in sets for part in change.values]
            kept = {origin for part in parts for origin in values(entry, part.node, None, part.keys).origins}
            if len(sets) < len(changes) and not kept.isdisjoint(origins(entry, given)):
                return True
    return False


def _viewed_by(entry: Entry, binding: Binding) -> Iterator[Binding]:
    """Yields the globals of which this one may be a view, as `groups = table.groupby("a")` is."""
    part = assigned_part(binding.node)
    match part.node if part else None:
        case ast.Call(func=ast.Attribute(value=owner, attr=word), args=given) if word in LIVE_WORDS:
            wholes = [owner, *given[:1]]
        case ast.Attribute(value=ast.Name() as owner):
            wholes = [owner] if any(_is_foreign(entry, each.value) for each in resolve(owner)) else []
        case _:
            wholes = []
    for whole in wholes:
        if isinstance(whole, ast.Name) and whole.id != binding.name:
            yield from (each for each in resolve(whole) if each.kind == "assign")


def _linked_to(entry: Entry, binding: Binding) -> Iterator[Binding]:
    """Yields the globals that a library has made this one from, or from this one. Either may be a view of the other."""
    script = entry.main.index.globals
    for name in _made_from(entry, binding):
        yield from script.all(name)
    for name in script.bindings:
        for other in script.all(name):
            if _is_foreign(entry, other.value) and binding.name in _made_from(entry, other):
                yield other


def _made_from(entry: Entry, binding: Binding) -> list[str]:
    """Returns the foreign objects that go into the call which makes a global."""
    call = binding.value
    if not isinstance(call, ast.Call) or function_of(call) or own_code(entry, call.func):
        return []
    given = [root_name(call.func), *arguments(call)]
    names = [each.id for each in given if isinstance(each, ast.Name) and each.id != binding.name]
    script = entry.main.index.globals
    return [name for name in names if any(_is_foreign(entry, each.value) for each in script.all(name))]
