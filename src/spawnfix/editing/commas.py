"""Adds items to, and drops items from, a list between brackets, and keeps its layout and comments.

The arguments of a call and the elements of a tuple or a list are laid out alike, so libcst reads all as arguments.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from spawnfix.documents.edits import Edit, difference
from spawnfix.editing.statements import edit
from spawnfix.syntax.nodes import Source

if TYPE_CHECKING:
    import libcst

_WIDEST_ROW = 100


def append(
    source: Source, first: int, last: int, items: Sequence[str], *, shift: int = 0, keep_comma: bool = True
) -> Edit:
    """Adds items to the list that stands from `first` to `last`, each on its own line if the last one has one.

    So they are if the list starts below its bracket, and its last row is full.
    New lines start `shift` columns further right than the last item's. A comma that follows the last item moves to the
    new end; without `keep_comma` it does so only where the closing bracket is on a later line.
    """
    import libcst

    old = _parse(source.parsed.python[first:last])
    added = _parse(", ".join(items)).args
    if not old.args:
        return _edit_to(source, first, last, old.with_changes(args=added))

    *arguments, final = old.args
    closing = _space_after(final)
    gap = _space_after(arguments[-1]) if arguments else old.whitespace_before_args
    if isinstance(gap, libcst.ParenthesizedWhitespace):
        gap = _bare_line_break(gap, shift)
    elif isinstance(old.whitespace_before_args, libcst.ParenthesizedWhitespace) and _is_full(source, last, items):
        gap = _bare_line_break(old.whitespace_before_args, shift)
    else:
        gap = libcst.SimpleWhitespace(" ")
    is_closed_below = isinstance(closing, libcst.ParenthesizedWhitespace)

    first_gap = gap
    if isinstance(gap, libcst.ParenthesizedWhitespace) and isinstance(closing, libcst.ParenthesizedWhitespace):
        # A comment after the last item stays with it.
        first_gap = gap.with_changes(first_line=closing.first_line)
        closing = closing.with_changes(first_line=libcst.TrailingWhitespace())

    arguments.append(_with_comma(_parenthesized_if_generator(final), first_gap))
    for argument in added[:-1]:
        arguments.append(_with_comma(argument, gap))
    if isinstance(final.comma, libcst.Comma) and (keep_comma or is_closed_below):
        arguments.append(_with_comma(added[-1], closing))
    else:
        arguments.append(added[-1].with_changes(whitespace_after_arg=closing))
    return _edit_to(source, first, last, old.with_changes(args=arguments))


def _is_full(source: Source, last: int, items: Sequence[str]) -> bool:
    """Tells whether the list's last row has no room for the items."""
    row = source.text[:last].rstrip().rpartition("\n")[2]
    return len(", ".join([row, *items])) > _WIDEST_ROW


def drop(source: Source, first: int, last: int, positions: Collection[int]) -> Edit:
    """Drops the items at these positions from the list that stands from `first` to `last`."""
    import libcst

    old = _parse(source.parsed.python[first:last])
    kept = [argument for position, argument in enumerate(old.args) if position not in positions]
    if not kept:
        return edit(source, first, last, "")
    final = old.args[-1]
    if kept[-1] is not final:
        space = _space_after(kept[-1])
        has_comment = isinstance(space, libcst.ParenthesizedWhitespace) and space.first_line.comment is not None
        if not has_comment:
            kept[-1] = kept[-1].with_changes(comma=final.comma, whitespace_after_arg=final.whitespace_after_arg)
    return _edit_to(source, first, last, old.with_changes(args=kept))


def _parse(items: str) -> libcst.Call:
    import libcst

    return libcst.ensure_type(libcst.parse_expression(f"f({items})"), libcst.Call)


def _edit_to(source: Source, first: int, last: int, changed: libcst.Call) -> Edit:
    """Returns an edit of only those characters that differ, so that other edits can change the other items."""
    import libcst

    code = libcst.Module([]).code_for_node(changed)
    items = code.removeprefix("f(").removesuffix(")")
    start, end, new = difference(source.parsed.python[first:last], items)
    return edit(source, first + start, first + end, new)


def _space_after(argument: libcst.Arg) -> libcst.BaseParenthesizableWhitespace:
    """Returns the white space and comments between an item, with its comma, and whatever follows."""
    import libcst

    if isinstance(argument.comma, libcst.Comma):
        return argument.comma.whitespace_after
    return argument.whitespace_after_arg


def _bare_line_break(gap: libcst.ParenthesizedWhitespace, shift: int) -> libcst.ParenthesizedWhitespace:
    """Returns a line break without comments that ends `shift` columns to the right of where this one ends."""
    import libcst

    indent = gap.last_line.value
    if shift < 0:
        indent = indent[:shift]
    else:
        indent += " " * shift
    return libcst.ParenthesizedWhitespace(last_line=libcst.SimpleWhitespace(indent))


def _with_comma(argument: libcst.Arg, space: libcst.BaseParenthesizableWhitespace) -> libcst.Arg:
    import libcst

    comma = libcst.Comma(whitespace_after=space)
    return argument.with_changes(comma=comma, whitespace_after_arg=libcst.SimpleWhitespace(""))


def _parenthesized_if_generator(argument: libcst.Arg) -> libcst.Arg:
    """A generator expression may borrow the call's parentheses only while it is the sole argument."""
    import libcst

    value = argument.value
    if not isinstance(value, libcst.GeneratorExp) or value.lpar:
        return argument
    return argument.with_changes(value=value.with_changes(lpar=[libcst.LeftParen()], rpar=[libcst.RightParen()]))
