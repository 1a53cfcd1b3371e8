"""Every place that binds a global or changes what it holds, and which part of it."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from spawnfix.analysis.program import Program, fact
from spawnfix.libraries.containers import MUTATORS
from spawnfix.semantics.names import imported_name, qualified_name
from spawnfix.semantics.values import class_of_self, functions_behind, given
from spawnfix.syntax.flow import resolve
from spawnfix.syntax.nodes import Function, called_name, end, parent, program_of, root_name
from spawnfix.syntax.scopes import Binding, owner_of, scope_of

Part = tuple[str, ...]
"""The attributes and constant keys that lead into a value, as written: `(".train", "['lr']")`. Empty for all of it."""

_FILLERS = frozenset(
    {"update", "fit", "fit_transform", "load_state_dict", "read", "read_dict", "fill", "extend"}
    | {"merge_from_file", "merge_from_list", "add_tokens", "add_special_tokens"}
)
_MUTATORS = MUTATORS | _FILLERS | {"add_argument", "set_defaults", "eval", "share_memory"}
_ONLY_LOOK = frozenset(
    {"print", "pprint", "info", "debug", "dump", "save", "spawn", "start_processes", "map", "starmap", "submit", "put"}
)
_CHANGE_FIRST_ARGUMENT = frozenset({"setattr", "random.shuffle", "numpy.random.shuffle", "heapq.heappush"})


@dataclass(frozen=True, eq=False)
class Write:
    name: str
    node: ast.AST
    """The target or the definition; for a change that a function makes to what it is given, the call's part in it."""
    part: Part = ()
    binding: Binding | None = None
    """None if the variable keeps its object, and the object changes."""
    replaces: bool = True
    """Whether the part gets a value that owes nothing to the one it had."""


def overlap(one: Part, other: Part) -> bool:
    return all(a == b for a, b in zip(one, other, strict=False))


def part_read(name: ast.Name) -> Part:
    """How far a mention reaches into its variable. A method can read all of its object."""
    node: ast.AST = name
    while isinstance(outer := parent(node), ast.Attribute | ast.Subscript) and outer.value is node:
        node = outer
    if isinstance(outer, ast.Call) and outer.func is node and isinstance(node, ast.Attribute):
        if node.attr == "get" and outer.args and isinstance(key := outer.args[0], ast.Constant):
            return (*_part(node.value), f"[{key.value!r}]")
        node = node.value
    return _part(node)


def _part(node: ast.AST) -> Part:
    steps: list[str] = []
    while isinstance(node, ast.Attribute | ast.Subscript):
        if isinstance(node, ast.Attribute):
            steps = [] if node.attr == "__dict__" else [f".{node.attr}", *steps]
        else:
            steps = [f"[{node.slice.value!r}]", *steps] if isinstance(node.slice, ast.Constant) else []
        node = node.value
    return tuple(steps)


@fact
def global_writes(program: Program) -> dict[str, list[Write]]:
    """By name, in reading order. Changes to a library's own state are left out."""
    index = program.index
    found = [
        Write(name, binding.node, (), binding, not _reads_itself(binding))
        for name in {**index.globals.bindings, **index.globals.outer_writes}
        for binding in index.globals.all(name)
    ]
    for store in index.stores:
        found += _changes(store, store, _part(store), not isinstance(parent(store), ast.AugAssign))
    for word, calls in index.calls.items():
        is_in_place = word in _MUTATORS or (word.endswith("_") and not word.startswith("_"))
        for call in calls if is_in_place or word in ("setattr", "shuffle", "heappush") else ():
            if call.args and qualified_name(call.func) in _CHANGE_FIRST_ARGUMENT:
                found += _changes(call.args[0], call, _part(call.args[0]), word == "setattr")
            elif is_in_place and isinstance(call.func, ast.Attribute) and not functions_behind(call.func):
                found += _changes(call.func.value, call, _part(call.func.value), word in _FILLERS)
    found += _left_to_fill(program)
    by_name: defaultdict[str, list[Write]] = defaultdict(list)
    for write in sorted(found, key=lambda write: end(write.node)):
        by_name[write.name].append(write)
    return dict(by_name)


def _left_to_fill(program: Program) -> Iterator[Write]:
    """An empty container that goes to a library in a call made only for its effect."""
    for name, bindings in program.index.globals.bindings.items():
        if isinstance(value := bindings[0].value, ast.List | ast.Dict) and ast.unparse(value) in ("[]", "{}"):
            for read in program.index.reads.get(name, ()):
                is_given = isinstance(call := parent(read), ast.Call) and not functions_behind(call.func)
                if is_given and may_fill(read) and scope_of(read).owner(name).parent is None:
                    yield Write(name, read, replaces=False)


def may_fill(use: ast.Name) -> bool:
    """Whether the variable goes to a call that is made only for its effect, as in `load_into(table)`."""
    holder = parent(use)
    call = parent(holder) if isinstance(holder, ast.Attribute | ast.keyword) else holder
    return isinstance(call, ast.Call) and isinstance(parent(call), ast.Expr) and called_name(call) not in _ONLY_LOOK


def _reads_itself(binding: Binding) -> bool:
    names = (node for node in ast.walk(binding.value) if isinstance(node, ast.Name)) if binding.value else ()
    return isinstance(parent(binding.node), ast.AugAssign) or any(name.id == binding.name for name in names)


def _changes(target: ast.AST, site: ast.AST, part: Part, replaces: bool, depth: int = 0) -> Iterator[Write]:
    """The globals that a change to `target` touches: through aliases, parameters and `self`."""
    root = root_name(target)
    if root is None or depth > 3 or not _is_reference(target):
        return
    program, bindings = program_of(root), resolve(root)
    if owner_of(root).parent is None and bindings and not _is_library(bindings[0]):
        yield Write(root.id, site, part, None, replaces)
    for binding in bindings:
        if class_of_self(binding) and isinstance(method := binding.scope.node, Function):
            for call in program.index.calls.get(method.name, ()):
                if isinstance(call.func, ast.Attribute) and method in functions_behind(call.func):
                    yield from _changes(call.func.value, call, _part(call.func.value) + part, replaces, depth + 1)
        elif binding.kind == "parameter":
            for value in given(binding):
                if program_of(value) is program:
                    yield from _changes(value, value, _part(value) + part, replaces, depth + 1)
        elif binding.kind in ("assign", "loop") and binding.value is not None:
            value = binding.value
            if binding.kind == "loop" and isinstance(value, ast.Call) and called_name(value) in ("values", "items"):
                value = getattr(value.func, "value", value)
            inner = _part(value) + (part if binding.kind == "assign" else ())
            yield from _changes(value, site, inner, replaces, depth + 1)


def _is_reference(node: ast.AST) -> bool:
    while isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(getattr(node, "slice", None), ast.Slice):
        node = node.value
    is_filled = isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store)
    return isinstance(node, ast.Name) or is_filled


def _is_library(binding: Binding) -> bool:
    if binding.kind != "import":
        return False
    program, name = binding.scope.program, imported_name(binding)
    return not (program.neighbour(name) or ("." in name and program.neighbour(name.rpartition(".")[0] or ".")))


def referred_to(binding: Binding) -> list[tuple[str, Part]]:
    """The globals whose objects a variable is, or holds, as in `train = config["train"]` or `both = [a, b]`."""
    value = binding.value if binding.kind == "assign" else None
    held = value.values if isinstance(value, ast.Dict) else getattr(value, "elts", [value] if value else [])
    return [(root.id, _part(item)) for item in held if _is_reference(item) and (root := root_name(item))]
