"""Put one expression in the place of another, with parentheses only where they are needed."""

import ast
import re
from collections.abc import Sequence

from spawnfix.documents.edits import Edit
from spawnfix.editing import commas
from spawnfix.editing.lines import indent_of, line_end
from spawnfix.editing.statements import replace
from spawnfix.syntax.nodes import parent, source_of, span, text

_ATOMS = ast.Name | ast.Attribute | ast.Subscript | ast.Call | ast.Constant
_ENCLOSING = ast.stmt | ast.keyword | ast.Tuple | ast.List | ast.Set | ast.Dict | ast.FormattedValue


def substitute(node: ast.expr, code: str) -> Edit:
    new, outer = ast.parse(f"({code})", mode="eval").body, parent(node)
    is_enclosed = isinstance(outer, _ENCLOSING) or (isinstance(outer, ast.Call) and node is not outer.func)
    if isinstance(new, ast.Compare):
        is_negated = isinstance(outer, ast.UnaryOp) and isinstance(outer.op, ast.Not)
        is_enclosed = is_enclosed or is_negated or isinstance(outer, ast.BoolOp | ast.IfExp)
    is_tight = isinstance(new, _ATOMS) and not (isinstance(new, ast.Constant) and isinstance(outer, ast.Attribute))
    return replace(node, code if is_enclosed or is_tight else f"({code})")


def always(test: ast.expr) -> list[Edit]:
    """Replaces a test that is always true. A plain `if` on it gives way to its body."""
    branch = parent(test)
    if not isinstance(branch, ast.If) or branch.orelse or not text(branch).startswith("if"):
        return [substitute(test, "True")]
    source, first = source_of(branch), branch.body[0]
    is_plain = source.text[span(test)[1] : line_end(test)].strip() == ":"
    if not is_plain or re.search(r"'''|\"\"\"|\\\n", text(branch)):  # a string's lines must keep their indent
        return [substitute(test, "True")]
    lines = source.text[line_end(test) + 1 : span(branch)[1]].split("\n")
    inner, outer = indent_of(first), indent_of(branch)
    body = "\n".join(outer + line.removeprefix(inner) if line.startswith(inner) else line for line in lines)
    return [replace(branch, body.lstrip())]


def operand(node: ast.expr) -> str:
    """The node's text, fit to stand beside a comparison or in a conditional expression."""
    return text(node) if isinstance(node, _ATOMS | ast.BinOp) else f"({text(node)})"


def tuple_of(items: Sequence[str]) -> str:
    return f"({', '.join(items)}{',' * (len(items) == 1)})"


def append_items(literal: ast.Tuple | ast.List, items: Sequence[str]) -> list[Edit]:
    """Adds items to a tuple or list literal, each on a line of its own if the last one has one."""
    if not items:
        return []
    if isinstance(literal, ast.Tuple) and not literal.elts:
        return [replace(literal, tuple_of(items))]
    first, last = span(literal)
    if _has_brackets(literal):
        first, last = first + 1, last - 1
    return [commas.append(source_of(literal), first, last, items, keep_comma=False)]


def _has_brackets(literal: ast.Tuple | ast.List) -> bool:
    """Says whether the literal has brackets of its own, which the tuple `(a), (b)` does not."""
    written = text(literal)
    in_a_list = ast.parse(f"[{written}]", mode="eval").body
    assert isinstance(in_a_list, ast.List)
    return len(in_a_list.elts) == 1 and not written.endswith(",")
