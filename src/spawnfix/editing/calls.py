"""Add, change and drop the arguments of a call, keeping its layout and comments."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import TYPE_CHECKING

from spawnfix.documents.edits import Edit, difference
from spawnfix.editing.statements import edit, replace
from spawnfix.editing.style import indent_of
from spawnfix.syntax.nodes import argument, arguments, source_of, span

if TYPE_CHECKING:
    import libcst


def set_argument(call: ast.Call, name: str, position: int | None, value: str) -> list[Edit]:
    """Replaces the argument where it stands, or adds it as a keyword."""
    if given := argument(call, name, position):
        return [replace(given, value)]
    return add_argument(call, f"{name}={value}")


def add_argument(call: ast.Call, written: str) -> list[Edit]:
    """Adds arguments at the end: on a line of their own if the last one has one."""

    def add(node: libcst.Call) -> libcst.Call:
        import libcst

        *more, new = libcst.ensure_type(libcst.parse_expression(f"f({written})"), libcst.Call).args
        if not node.args:
            return node.with_changes(args=[*more, new])
        *others, last = node.args
        if isinstance(last.value, libcst.GeneratorExp) and not last.value.lpar:
            last = last.with_changes(
                value=last.value.with_changes(lpar=[libcst.LeftParen()], rpar=[libcst.RightParen()])
            )
        had_comma = isinstance(last.comma, libcst.Comma)
        closing = last.comma.whitespace_after if isinstance(last.comma, libcst.Comma) else last.whitespace_after_arg
        before = others[-1].comma if others else None
        gap = before.whitespace_after if isinstance(before, libcst.Comma) else node.whitespace_before_args
        if not isinstance(gap, libcst.ParenthesizedWhitespace):
            gap = libcst.SimpleWhitespace(" ")
        elif isinstance(closing, libcst.ParenthesizedWhitespace):
            # A comment after the last argument stays with it.
            gap = gap.with_changes(first_line=closing.first_line, empty_lines=())
            closing = closing.with_changes(first_line=libcst.TrailingWhitespace())
        else:
            gap = gap.with_changes(first_line=libcst.TrailingWhitespace(), empty_lines=())
        nothing = libcst.SimpleWhitespace("")
        last = last.with_changes(comma=libcst.Comma(whitespace_after=gap), whitespace_after_arg=nothing)
        if had_comma:
            new = new.with_changes(comma=libcst.Comma(whitespace_after=closing))
        else:
            new = new.with_changes(whitespace_after_arg=closing)
        return node.with_changes(args=[*others, last, *more, new])

    return _rewrite(call, add)


def remove_arguments(call: ast.Call, values: list[ast.expr]) -> list[Edit]:
    """Drops the arguments with these values, as `argument` finds them."""
    in_order = sorted(arguments(call), key=span)
    doomed = {in_order.index(value) for value in values}

    def drop(node: libcst.Call) -> libcst.Call:
        import libcst

        kept = [arg for index, arg in enumerate(node.args) if index not in doomed]
        if not kept:
            return node.with_changes(args=[], whitespace_before_args=libcst.SimpleWhitespace(""))
        if len(node.args) - 1 in doomed:
            last, comma = node.args[-1], kept[-1].comma
            after = comma.whitespace_after if isinstance(comma, libcst.Comma) else None
            if not (isinstance(after, libcst.ParenthesizedWhitespace) and after.first_line.comment):
                kept[-1] = kept[-1].with_changes(comma=last.comma, whitespace_after_arg=last.whitespace_after_arg)
        return node.with_changes(args=kept)

    return _rewrite(call, drop) if values else []


def _rewrite(call: ast.Call, change: Callable[[libcst.Call], libcst.Call]) -> list[Edit]:
    """Changes the parenthesis of a call with libcst, and narrows the result to the characters that differ."""
    import libcst

    source = source_of(call)
    first = source.parsed.python.index("(", span(call.func)[1])
    old = "f" + source.text[first : span(call)[1]]
    node = libcst.ensure_type(libcst.parse_expression(old), libcst.Call)
    new = libcst.Module([]).code_for_node(change(node))
    head, tail, changed = difference(old, new)
    return [edit(source, first - 1 + head, first - 1 + tail, changed)]


def realign(call: ast.Call, shift: int) -> list[Edit]:
    """Keeps arguments that line up under the parenthesis lined up, after the name grew by `shift` characters."""
    source = source_of(call)
    given: list[ast.expr | ast.keyword] = [*call.args, *call.keywords]
    values = sorted(given, key=span)
    if not values or values[0].lineno != call.func.end_lineno:
        return []
    column = span(values[0])[0] - source.line_starts[values[0].lineno - 1]
    starts = [
        span(v)[0] for v in values[1:] if span(v)[0] - source.line_starts[v.lineno - 1] == column == len(indent_of(v))
    ]
    return [edit(source, at - max(-shift, 0), at, " " * max(shift, 0)) for at in starts]
