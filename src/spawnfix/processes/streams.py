"""Statements that replace, close or rewrap `sys.stdout` and `sys.stderr`."""

import ast
from dataclasses import dataclass
from typing import Literal

from spawnfix.project.entry import Entry
from spawnfix.semantics.changes import changes_to_attribute
from spawnfix.semantics.classes import library_bases, lineage, members, methods
from spawnfix.semantics.names import qualified_name
from spawnfix.semantics.values import classes_behind, constant, trace_of
from spawnfix.syntax.facts import fact
from spawnfix.syntax.module import Module
from spawnfix.syntax.nodes import argument, start, statement_of, walk
from spawnfix.syntax.parts import Attribute, assigned_part

Kind = Literal["none", "close", "rewrap", "bytes", "unbuffered", "read-only", "no-flush", "redirect"]

_STREAMS = ("sys.stdout", "sys.stderr")
_OPENERS = ("open", "io.open", "os.fdopen")


@dataclass(frozen=True)
class StreamChange:
    kind: Kind
    """A "redirect" is any other assignment, and does no harm."""
    stream: ast.Attribute
    culprit: ast.AST
    """This is the None, the call or the attribute that is at fault. For "no-flush" it is the class."""

    @property
    def statement(self) -> ast.stmt:
        return statement_of(self.stream)

    @property
    def name(self) -> str:
        return f"sys.{self.stream.attr}"

    @property
    def needed_attribute(self) -> str:
        """A rewrap needs this attribute of the stream, which a kernel's lacks."""
        is_method = isinstance(self.culprit, ast.Attribute) and self.culprit.attr == "reconfigure"
        return "reconfigure" if is_method else "buffer"

    def is_replaced_by(self, other: "StreamChange") -> bool:
        """Tells whether the other change is an assignment to the same stream, whichever of them comes first."""
        return other is not self and other.name == self.name and isinstance(other.stream.ctx, ast.Store)


@fact
def stream_changes(entry: Entry, module: Module) -> list[StreamChange]:
    """Returns those that are written in a module, in reading order."""
    if not module.mentions("stdout", "stderr"):
        return []
    attributes = module.index.attributes
    found = []
    for use in sorted([*attributes["stdout"], *attributes["stderr"]], key=start):
        if qualified_name(entry, use) not in _STREAMS:
            continue
        change = _assignment(entry, use) if isinstance(use.ctx, ast.Store) else _method_call(use)
        if change:
            found.append(change)
    return found


def _method_call(stream: ast.Attribute) -> StreamChange | None:
    match statement_of(stream):
        case ast.Expr(value=ast.Call(func=ast.Attribute() as method) as call):
            pass
        case _:
            return None
    match method.value, method.attr, call.args:
        case owner, "close", _ if owner is stream:
            return StreamChange("close", stream, method)
        case owner, "reconfigure", _ if owner is stream:
            return StreamChange("rewrap", stream, method)
        case (ast.Attribute(value=owner, attr="buffer"), "write", [_]) if owner is stream:
            return StreamChange("bytes", stream, call)
        case (ast.Attribute(value=owner, attr="buffer"), "flush", []) if owner is stream:
            return StreamChange("bytes", stream, call)
    return None


def _assignment(entry: Entry, stream: ast.Attribute) -> StreamChange:
    value = _assigned(stream)
    if value is None:
        return StreamChange("redirect", stream, stream)
    choices = [value.body, value.orelse] if isinstance(value, ast.IfExp) else [value]
    for choice in choices:
        if isinstance(choice, ast.Constant) and choice.value is None:
            return StreamChange("none", stream, choice)
    if isinstance(value, ast.Call):
        if kind := _fault_in_opening(entry, value):
            return StreamChange(kind, stream, value)
        if inner := _inner_file(entry, value):
            return StreamChange("rewrap", stream, inner)
    if class_ := _class_without_flush(entry, value):
        return StreamChange("no-flush", stream, class_)
    return StreamChange("redirect", stream, value)


def _assigned(stream: ast.Attribute) -> ast.AST | None:
    """Returns the expression that an assignment statement writes out for the stream."""
    part = assigned_part(stream)
    if part is None or not isinstance(statement_of(stream), ast.Assign | ast.AnnAssign):
        return None
    match part.node, part.keys:
        case value, ():
            return value
        case ast.Tuple(elts=items), (int(position),) if -len(items) <= position < len(items):
            return items[position]
    return None


def _fault_in_opening(entry: Entry, call: ast.Call) -> Kind | None:
    file, mode = argument(call, "file", 0), argument(call, "mode", 1)
    if file is None or qualified_name(entry, call.func) not in _OPENERS:
        return None
    if mode is None and (qualified_name(entry, file) == "os.devnull" or constant(entry, file) == "/dev/null"):
        return "read-only"
    match file:
        case ast.Call(func=ast.Attribute(value=owner, attr="fileno")) if qualified_name(entry, owner) in _STREAMS:
            if constant(entry, mode) == "w" and constant(entry, argument(call, "buffering", 2)) == 0:
                return "unbuffered"
    return None


def _inner_file(entry: Entry, call: ast.Call) -> ast.Attribute | None:
    """Returns the `sys.stdout.buffer` or `sys.stdout.detach` that a call wraps."""
    for node in walk(call):
        match node:
            case ast.Attribute(value=owner, attr="buffer" | "detach") if qualified_name(entry, owner) in _STREAMS:
                return node
    return None


def _class_without_flush(entry: Entry, value: ast.AST) -> ast.ClassDef | None:
    for class_ in classes_behind(entry, value):
        if not methods(entry, class_, "write") or _may_have_flush(entry, class_):
            continue
        if not trace_of(entry, value, keys=(Attribute("flush"),)).written:
            return class_
    return None


def _may_have_flush(entry: Entry, class_: ast.ClassDef) -> bool:
    if library_bases(entry, class_):
        return True
    if any(members(entry, class_, name) for name in ("flush", "__getattr__", "__getattribute__")):
        return True
    return any(changes_to_attribute(entry, each, "flush") for each in lineage(entry, class_))
