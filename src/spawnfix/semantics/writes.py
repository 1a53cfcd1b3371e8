"""Every place that binds a global of the entry's module or changes what it holds, and which part of it."""

import ast
from dataclasses import dataclass

from spawnfix.libraries.containers import VIEWS
from spawnfix.libraries.effects import READING_METHODS
from spawnfix.libraries.exports import has_known_exports
from spawnfix.project.entry import Entry
from spawnfix.semantics.changes import Change, How, changes_to
from spawnfix.semantics.imports import is_library_import, star_exports, starred_libraries
from spawnfix.syntax.facts import fact
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import called_name, end, parent, root_name, statement_of, walk
from spawnfix.syntax.parts import ANY, ANY_ATTRIBUTE, EACH, Attribute, Keys, key_of, reach_into
from spawnfix.syntax.scopes import BUILTINS, Binding


@dataclass(frozen=True, eq=False)
class Write:
    name: str
    node: ast.AST
    """This is the target or the definition. If a function makes the change, it is where that gets the object."""
    keys: Keys = ()
    """These lead to the part that changes, as far as they are written out."""
    binding: Binding | None = None
    """This is None if the variable keeps its object, and the object changes."""
    replaces: bool = True
    """The part gets a value that owes nothing to the one it had."""


@fact
def writes_to(entry: Entry, name: str) -> list[Write]:
    """Returns the writes to a global in reading order. Changes to a library's own state are left out."""
    found: dict[tuple[ast.AST, Keys], Write] = {}
    for binding in entry.main.index.globals.all(name):
        found[binding.node, ()] = Write(name, binding.node, (), binding, not _reads_itself(binding))
        if is_library_import(entry, binding):
            continue
        for change in changes_to(entry, binding):
            if module_of(change.site) is entry.main and _counts(change, binding):
                keys = written_out(change.keys)
                found.setdefault((change.site, keys), Write(name, change.site, keys, None, _replaces(change)))
    for call in entry.main.index.calls["globals"]:
        target = parent(call)
        if isinstance(target, ast.Subscript) and isinstance(target.ctx, ast.Store) and key_of(target) == name:
            found[target, ()] = Write(name, target)
    return sorted(found.values(), key=lambda write: end(write.node))


@fact
def all_writes(entry: Entry) -> list[Write]:
    globals_ = entry.main.index.globals
    found = []
    for name in globals_.bindings | globals_.outer_writes:
        found += writes_to(entry, name)
    return found


@fact
def star_writes(entry: Entry, name: str) -> list[Write]:
    """Returns the star imports that bind a global. A library whose names are not known binds what nothing else does."""
    index = entry.main.index
    stars = [star for star in index.star_imports if star_exports(entry, star, name)]
    if not stars and name not in BUILTINS and not index.globals.all(name):
        stars = [star for star in index.star_imports if not _has_known_names(entry, star)][:1]
    return [Write(name, star.names[0]) for star in stars]


def _has_known_names(entry: Entry, star: ast.ImportFrom) -> bool:
    source = entry.project.loaded_by(star.names[0])
    if source is None:
        return has_known_exports(star.module or "")
    return not starred_libraries(entry, source)


def is_same_write(one: ast.AST, other: ast.AST) -> bool:
    """Tells whether two targets or definitions are the same code, or two imports bind the same thing."""
    if isinstance(one, ast.alias) and isinstance(other, ast.alias):
        return _imported_as(one) == _imported_as(other)
    return ast.dump(statement_of(one)) == ast.dump(statement_of(other))


def _imported_as(alias: ast.alias) -> tuple[object, ...]:
    statement = parent(alias)
    if isinstance(statement, ast.ImportFrom):
        return statement.level, statement.module, alias.name, alias.asname
    if alias.asname:
        return alias.name, alias.asname
    return (alias.name.partition(".")[0],)


def _counts(change: Change, binding: Binding) -> bool:
    """Takes an empty container that goes to a library to be filled there."""
    if change.how is not How.MAY_FILL:
        return change.is_evident
    match binding.value:
        case ast.List(elts=[]) | ast.Dict(keys=[]):
            return not change.keys and change.site is change.node
    return False


def _replaces(change: Change) -> bool:
    return change.how is not How.MAY_FILL and change.replaces


def written_out(keys: Keys) -> Keys:
    """Returns the keys up to the first that is no literal."""
    for number, key in enumerate(keys):
        if key in (ANY, EACH, ANY_ATTRIBUTE, Attribute("__dict__")):
            return keys[:number]
    return keys


def _reads_itself(binding: Binding) -> bool:
    if isinstance(parent(binding.node), ast.AugAssign):
        return True
    nodes = walk(binding.value) if binding.value else []
    return any(isinstance(node, ast.Name) and node.id == binding.name for node in nodes)


def keys_read(mention: ast.expr) -> Keys:
    """Returns how far a mention reaches into its variable. A method can read all of its object."""
    node, keys = reach_into(mention)
    match parent(node):
        case ast.Call(func=ast.Attribute(attr="get") as method, args=[ast.Constant(value=key), *_]) if method is node:
            keys = (*keys[:-1], key)
        case ast.Call(func=ast.Attribute() as method) if method is node:
            keys = keys[:-1]
        case _ if keys and isinstance(node, ast.Attribute) and node.attr in READING_METHODS:
            keys = keys[:-1]  # As in `look_up = table.get`, it is called elsewhere.
    return written_out(keys)


def referred_to(binding: Binding) -> list[tuple[str, Keys]]:
    """Returns the globals whose objects a variable is or holds, as in `train = config["train"]` or `both = [a, b]`."""
    match binding.value if binding.kind == "assign" else None:
        case ast.Dict(values=held) | ast.List(elts=held) | ast.Tuple(elts=held):
            pass
        case ast.expr() as value:
            held = [value]
        case _:
            return []
    found = []
    for value in held:
        root = root_name(value)
        if isinstance(value, ast.Call) and called_name(value) in VIEWS:
            value = value.func
        if root and reach_into(root)[0] is value:
            found.append((root.id, keys_read(root)))
    return found
