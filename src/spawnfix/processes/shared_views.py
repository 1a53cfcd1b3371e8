"""Values on memory that a fork shares and that pickle would copy, and addresses that only a fork keeps valid."""

import ast
from dataclasses import dataclass, replace

from spawnfix.libraries.pickling import C_LIBRARIES, POINTER_TYPES
from spawnfix.libraries.tensors import BUFFER_VIEWS, MEMORY_MAPS, TENSOR_VIEWS, VIEW_WORDS
from spawnfix.processes.primitives import holds_shared_memory, is_shared
from spawnfix.project.entry import Entry
from spawnfix.semantics.classes import own_code
from spawnfix.semantics.contents import Contents
from spawnfix.semantics.names import qualified_name
from spawnfix.semantics.values import constant, origins
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import argument, called_name, reading_order
from spawnfix.syntax.parts import assigned_part

_MOST_STEPS = 8


@dataclass(frozen=True)
class View:
    node: ast.AST
    words: str
    needs_fork: bool
    """Otherwise the helper can give a new process the same memory."""
    is_anonymous: bool = True
    """Making it again gives other memory, where mapping a file again gives the same."""


def shared_view(entry: Entry, value: ast.AST | None, held: Contents) -> View | None:
    """Returns what the value is, or holds, that lies on shared memory. One that needs a fork comes first."""
    found = []
    for item in [value, *sorted(held.certain, key=reading_order)]:
        found += _views_behind(entry, item, depth=0) if item else []
    for item in sorted(held.possible - held.certain, key=reading_order):
        # The value may as well be a copy. The helper finds that out, and refuses a view that it cannot send.
        for view in _views_behind(entry, item, depth=0):
            is_tensor = isinstance(item, ast.Call) and qualified_name(entry, item.func) in TENSOR_VIEWS
            found.append(replace(view, needs_fork=is_tensor))
    return max(found, key=lambda view: view.needs_fork, default=None)


def _views_behind(entry: Entry, value: ast.AST, depth: int) -> list[View]:
    found: list[View] = []
    if depth < _MOST_STEPS:
        for origin in origins(entry, value):
            match origin:
                case ast.Subscript(value=whole):
                    found += _views_behind(entry, whole, depth + 1)
                    if any(_is_array_of_structures(entry, each) for each in origins(entry, whole)):
                        found.append(View(origin, "a structure in shared memory", needs_fork=True))
                case ast.Attribute(value=whole, attr=word) if word in VIEW_WORDS:
                    found += _views_of(entry, origin, whole, depth)
                case ast.Call():
                    found += _made_by(entry, origin, depth)
    return found


def _is_array_of_structures(entry: Entry, node: ast.AST) -> bool:
    if not isinstance(node, ast.Call) or not node.args or not is_shared(entry, node):
        return False
    return called_name(node) in ("Array", "RawArray") and bool(own_code(entry, node.args[0]))


def _made_by(entry: Entry, call: ast.Call, depth: int) -> list[View]:
    name = qualified_name(entry, call.func)
    if name == "mmap.mmap":
        is_private = any(qualified_name(entry, each.value).endswith(("_READ", "_COPY")) for each in call.keywords)
        return [] if is_private else [View(call, "a memory map", True, _is_minus_one(argument(call, "fileno", 0)))]
    if name in MEMORY_MAPS:
        mode = argument(call, *MEMORY_MAPS[name])
        is_loaded = name == "numpy.load" and mode is None and all(keyword.arg for keyword in call.keywords)
        if is_loaded or (mode and constant(entry, mode) in ("r", "c", None)):
            return []
        return [View(call, "a writable memory map", needs_fork=False, is_anonymous=False)]
    if _returns_pointer(entry, call):
        return [View(call, "a pointer into a C library", needs_fork=True, is_anonymous=False)]
    given = argument(call, "buffer", 2 if name == "numpy.ndarray" else 0) or argument(call, "obj")
    if name in TENSOR_VIEWS and given:
        return [replace(view, needs_fork=True) for view in _views_of(entry, call, given, depth)]
    if given and (name in BUFFER_VIEWS or (name.startswith("numpy.") and called_name(call) in VIEW_WORDS)):
        return _views_of(entry, call, given, depth)
    if isinstance(call.func, ast.Attribute) and not name and call.func.attr in VIEW_WORDS - {"get_obj"}:
        whole = call.func.value
        if call.func.attr == "numpy" and holds_shared_memory(entry, whole, None):
            return [View(call, "a view of a shared tensor", needs_fork=False)]
        return _views_behind(entry, whole, depth + 1)
    return []


def _is_minus_one(node: ast.expr | None) -> bool:
    return isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub)


def _views_of(entry: Entry, view: ast.AST, whole: ast.expr, depth: int) -> list[View]:
    """Returns the view itself if `whole` is shared memory, or else what makes `whole` a view of some."""
    for origin in origins(entry, whole):
        if isinstance(origin, ast.Call) and called_name(origin) == "SharedMemory":
            return [View(view, "a view of a SharedMemory", True, argument(origin, "create", 1) is not None)]
        if isinstance(origin, ast.Call) and isinstance(origin.func, ast.Attribute) and origin.func.attr == "get_obj":
            return [View(view, "a view of shared memory", needs_fork=False)]
        if isinstance(view, ast.Call) and qualified_name(entry, view.func) and is_shared(entry, origin):
            return [View(view, "a view of shared memory", needs_fork=False)]
    return _views_behind(entry, whole, depth + 1)


def _returns_pointer(entry: Entry, call: ast.Call) -> bool:
    if not isinstance(call.func, ast.Attribute) or not module_of(call).mentions("restype"):
        return False
    makers = [origin.func for origin in origins(entry, call.func.value) if isinstance(origin, ast.Call)]
    if not any(qualified_name(entry, maker) in C_LIBRARIES for maker in makers):
        return False
    for store in module_of(call).index.attributes["restype"]:
        part = assigned_part(store)
        if part and isinstance(store.value, ast.Attribute) and store.value.attr == call.func.attr:
            kind = part.node.func if isinstance(part.node, ast.Call) else part.node
            return qualified_name(entry, kind) in POINTER_TYPES
    return False
