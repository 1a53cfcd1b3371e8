"""Where a node stands: its parent, its statement, its cell and its text.

A module's index links each of its nodes to its surroundings, so these functions need no other argument.
"""

import ast
import os
import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import accumulate
from pathlib import Path
from typing import Any

from spawnfix.documents.model import names_shell_script
from spawnfix.documents.syntax import MagicCall, Parsed, parse, parse_shell_script

Function = ast.FunctionDef | ast.AsyncFunctionDef
Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
Code = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.Lambda
Loop = ast.For | ast.AsyncFor | ast.While
Position = tuple[int, int, int]
"""Positions are cell, line and column, so the nodes of one module compare in reading order."""

END: Position = (1 << 30, 0, 0)
_NOT_NODES = frozenset({"ctx", "op", "ops", "id", "attr", "arg", "kind", "type_comment", "conversion"})


@dataclass(eq=False)
class Source:
    """The code of one cell."""

    path: Path
    cell: int
    text: str
    in_notebook: bool = False
    facts: dict[Hashable, Any] = field(default_factory=dict, repr=False)
    """These depend on no other cell, so they outlast a keystroke in one."""

    @cached_property
    def parsed(self) -> Parsed:
        if not self.in_notebook and names_shell_script(self.path):
            return parse_shell_script(self.text)
        return parse(self.text, ipython=self.in_notebook)

    @cached_property
    def nodes(self) -> list[ast.AST]:
        """These are kept with the cell, so that an editor's keystroke costs the walk of one."""
        tree = self.parsed.tree
        return [node for statement in tree.body for node in walk(statement)] if tree else []

    @cached_property
    def _masked_lines(self) -> list[str]:
        return self.parsed.python.split("\n")

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self._masked_lines)]

    def offset(self, line: int, byte_column: int) -> int:
        masked = self._masked_lines[line - 1]
        column = byte_column if masked.isascii() else len(masked.encode()[:byte_column].decode(errors="ignore"))
        return self.line_starts[line - 1] + column


def parent(node: ast.AST) -> ast.AST:
    return node.parent  # type: ignore[attr-defined,no-any-return]


def children(node: ast.AST) -> list[ast.AST]:
    """Returns a node's children without operators and contexts."""
    found = []
    for name in _node_fields(node._fields):
        value = getattr(node, name, None)
        if type(value) is list:
            for item in value:
                if isinstance(item, ast.AST):
                    found.append(item)
        elif isinstance(value, ast.AST):
            found.append(value)
    return found


@cache
def _node_fields(fields: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name for name in fields if name not in _NOT_NODES)


def walk(root: ast.AST) -> list[ast.AST]:
    """Returns the root and all nodes below it, breadth first."""
    found = [root]
    for node in found:
        if type(node) is not ast.Name and type(node) is not ast.Constant:
            found += children(node)
    return found


def source_of(node: ast.AST) -> Source:
    return node.source  # type: ignore[attr-defined,no-any-return]


def start(node: ast.AST | None) -> Position:
    """Returns where the node starts. None stands for the moment after the last cell."""
    if node is None:
        return END
    linked: Any = node
    return linked.source.cell, linked.lineno, linked.col_offset


def end(node: ast.AST) -> Position:
    linked: Any = node
    return linked.source.cell, linked.end_lineno, linked.end_col_offset


def reading_order(node: ast.AST) -> tuple[str, Position, Position]:
    """Returns a key that sorts the nodes of several files, the same way in every run."""
    return str(source_of(node).path), start(node), end(node)


def span(node: ast.AST) -> tuple[int, int]:
    """Returns the node's character offsets in its cell. A definition starts at its first decorator."""
    source = source_of(node)
    first = source.offset(*start(node)[1:])
    if isinstance(node, Definition) and node.decorator_list:
        first = source.text.rfind("@", 0, span(node.decorator_list[0])[0])
    return first, source.offset(*end(node)[1:])


def text(node: ast.AST) -> str:
    first, last = span(node)
    return source_of(node).text[first:last]


def ancestors(node: ast.AST) -> Iterator[ast.AST]:
    """Yields the nodes around this one from its parent outwards, without the cell itself."""
    while not isinstance(node := parent(node), ast.Module):
        yield node


def inside(node: ast.AST, outer: ast.AST) -> bool:
    while node is not outer:
        if type(node) is ast.Module:
            return False
        node = parent(node)
    return True


def statement_of(node: ast.AST) -> ast.stmt:
    while not isinstance(node, ast.stmt):
        node = parent(node)
    return node


def top_statement(node: ast.AST) -> ast.stmt:
    """Returns the unindented statement that holds the node."""
    while not isinstance(parent(node), ast.Module):
        node = parent(node)
    return statement_of(node)


def block_of(statement: ast.stmt) -> list[ast.stmt]:
    """Returns the statement with its siblings."""
    owner = parent(statement)
    for name in ("orelse", "finalbody"):
        block: list[ast.stmt] = getattr(owner, name, [])
        if block and start(block[0]) <= start(statement) <= start(block[-1]):
            return block
    return owner.body  # type: ignore[attr-defined,no-any-return]


def function_of(node: ast.AST) -> Function | ast.Lambda | None:
    """Returns the innermost function that has to be called for the node to run."""
    return node.scope.function  # type: ignore[attr-defined,no-any-return]


def outermost_code(node: ast.AST) -> Code | None:
    """Returns the top-level function, class or lambda that is or holds the node."""
    found = None
    while type(node) is not ast.Module:
        if isinstance(node, Code):
            found = node
        node = parent(node)
    return found


def moment_of(node: ast.AST) -> ast.stmt:
    """Returns the statement outside all functions and classes in which the node is written."""
    scope = node.scope  # type: ignore[attr-defined]
    while scope.parent:
        node, scope = scope.node, scope.parent
    return statement_of(node)


def header(statement: ast.stmt) -> list[ast.AST]:
    """Returns the parts of a statement that run when it is reached, without its blocks."""
    match statement:
        case ast.If() | ast.While():
            return [statement.test]
        case ast.For() | ast.AsyncFor():
            return [statement.iter]
        case ast.With() | ast.AsyncWith():
            return [item.context_expr for item in statement.items]
        case ast.Match():
            return [statement.subject]
        case ast.Try() | ast.TryStar():
            return []
    return [statement]


def is_definition(statement: ast.AST) -> bool:
    """Tells whether this is a `def`, a `class` or, from Python 3.12, a `type` statement."""
    return isinstance(statement, Definition) or type(statement).__name__ == "TypeAlias"


def has_magic(node: ast.AST) -> bool:
    magics = source_of(node).parsed.magics
    if not magics:
        return False
    first, last = span(node)
    return any(first <= magic.start < last for magic in magics)


def argument(call: ast.Call, name: str | None, position: int | None = None) -> ast.expr | None:
    """Returns the argument that is given by this keyword or at this position, if it is written out."""
    for keyword in call.keywords:
        if name is not None and keyword.arg == name:
            return keyword.value
    if position is None or position >= len(call.args):
        return None
    if any(isinstance(value, ast.Starred) for value in call.args[: position + 1]):
        return None
    return call.args[position]


def arguments(call: ast.Call) -> list[ast.expr]:
    return [*call.args, *(keyword.value for keyword in call.keywords)]


def has_unpacking(call: ast.Call) -> bool:
    return any(isinstance(a, ast.Starred) for a in call.args) or any(k.arg is None for k in call.keywords)


def last_word(node: ast.AST) -> str:
    """Returns `b` for `b` and for `a.b`, and "" for any other expression."""
    if isinstance(node, ast.Attribute):
        return node.attr
    return node.id if isinstance(node, ast.Name) else ""


def called_name(call: ast.Call) -> str:
    """Returns the last word before the parenthesis."""
    return last_word(call.func)


def call_of(node: ast.AST) -> ast.Call | None:
    """Returns the call in which this node is what is called."""
    holder = parent(node)
    return holder if isinstance(holder, ast.Call) and holder.func is node else None


def root_name(node: ast.AST) -> ast.Name | None:
    """Returns `a` for `a.b[c].d()`."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call) and not isinstance(node, MagicCall):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node if isinstance(node, ast.Name) else None


def name_of(code: Code) -> str:
    return "lambda" if isinstance(code, ast.Lambda) else code.name


def where(node: ast.AST) -> str:
    """Returns the node's place, in words for a message. `as_seen_from` shortens it, for the file that this is about."""
    cell, line, _ = start(node)
    if source_of(node).in_notebook:
        return f"cell {cell + 1}, line {line}"
    return f"{source_of(node).path}, line {line}"


def as_seen_from(path: Path, message: str) -> str:
    """Leaves a file's own name out of the places in a message about it, and its folder out of the others."""
    message = re.sub(rf"(?<![^\s(]){re.escape(str(path))}, (?=line \d)", "", message)
    return re.sub(rf"(?<![^\s(]){re.escape(os.path.join(path.parent, ''))}(?=\S+, line \d)", "", message)


def is_annotation(node: ast.AST) -> bool:
    """Tells whether the node is in the annotation of a parameter, a result or a variable."""
    while isinstance(node, ast.expr):
        match parent(node):
            case ast.arg(annotation=annotation) | ast.AnnAssign(annotation=annotation):
                return node is annotation
            case ast.FunctionDef(returns=annotation) | ast.AsyncFunctionDef(returns=annotation):
                return node is annotation
        node = parent(node)
    return False
