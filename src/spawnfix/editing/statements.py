"""Replaces a node, and inserts, removes or lifts a statement with its comments."""

import ast
from collections.abc import Collection, Iterable

from spawnfix.documents.edits import Edit, apply
from spawnfix.editing.blank_lines import gap_after, gap_before, missing_from, with_surplus
from spawnfix.editing.indentation import indented, reindented
from spawnfix.editing.lines import (
    block_end,
    comment_start,
    indent_of,
    is_elif,
    line_end,
    line_start,
    next_statement,
    previous_statement,
    share_line,
    stands_alone,
)
from spawnfix.editing.style import definition_gap, indent_unit
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import Definition, Function, Source, block_of, parent, source_of, span, statement_of
from spawnfix.syntax.percent import cell_start


def edit(source: Source, start: int, end: int, new: str) -> Edit:
    return Edit(source.path, source.cell, start, end, new)


def replace(node: ast.AST, new: str) -> Edit:
    return edit(source_of(node), *span(node), new)


def edited(node: ast.AST, first: int, last: int, changes: Iterable[Edit]) -> str:
    """Returns a stretch of the node's cell, with those of the changes that fall inside it."""
    source = source_of(node)
    own = [change for change in changes if (change.path, change.cell) == (source.path, source.cell)]
    return apply(source.text, own, first, last)


def insert_before(statement: ast.stmt, code: str) -> list[Edit]:
    """Puts unindented lines before a statement, and before the comment that describes it."""
    while is_elif(statement):
        statement = statement_of(parent(statement))
    source = source_of(statement)
    breaks, indent = _on_own_line(statement)
    if breaks:
        first = span(statement)[0]
        return [*breaks, edit(source, first, first, f"{indented(code, indent).lstrip()}\n{indent}")]
    first = comment_start(statement)
    if _opens_cell(statement, first) and not isinstance(statement, Definition):
        first = line_start(statement)  # A comment that opens the cell is about all of it.
    return [edit(source, first, first, indented(code, indent) + "\n")]


def insert_above(statement: ast.stmt, code: str) -> list[Edit]:
    """Puts lines before a statement, above even a comment that opens the cell, so that the comment can move."""
    if not stands_alone(statement):
        return insert_before(statement, code)
    first = comment_start(statement)
    return [edit(source_of(statement), first, first, indented(code, indent_of(statement)) + "\n")]


def insert_after(statement: ast.stmt, code: str) -> list[Edit]:
    """Puts unindented lines after a statement."""
    following = next_statement(statement)
    if following and share_line(statement, following):
        return insert_before(following, code)
    breaks, indent = _on_own_line(block_of(statement)[0])
    last = line_end(statement)
    return [*breaks, edit(source_of(statement), last, last, "\n" + indented(code, indent))]


def insert_at_top(function: Function, code: str) -> list[Edit]:
    """Puts unindented lines first in a function, after its docstring and its `global` lines."""
    statements = function.body
    if ast.get_docstring(function, clean=False) is not None:
        statements = statements[1:]
    for statement in statements:
        if not isinstance(statement, ast.Global | ast.Nonlocal):
            return insert_before(statement, code)
    return insert_after(function.body[-1], code)


def define_before(statement: ast.stmt, code: str) -> Edit:
    """Puts a paragraph of code before a top-level statement, with blank lines on both sides."""
    module, source = module_of(statement), source_of(statement)
    first = comment_start(statement)
    is_file_header = not source.parsed.python[:first].strip() or source.text.startswith("#!", first)
    if is_file_header and not module.document.is_notebook:
        first = line_start(statement)
    room = missing_from(gap_before(module, code), source.text[cell_start(statement) : first])
    below = definition_gap(module) if isinstance(statement, Definition) else gap_after(module, code)
    return edit(source, first, first, room + code + below)


def lifted(statement: ast.stmt, *, comments: bool = True, edits: Iterable[Edit] = ()) -> str:
    """Returns the statement's text without its indent, and with those `edits` that fall in it."""
    if not stands_alone(statement):
        return edited(statement, *span(statement), edits)
    code = edited(statement, _first_line(statement, comments=comments), block_end(statement), edits)
    return reindented(code, indent_of(statement), "").lstrip(" \t\f\\\n")


def remove(statements: Iterable[ast.stmt], *, comments: bool = False, headed: Collection[ast.stmt] = ()) -> list[Edit]:
    """Takes statements out with their trailing comments. An emptied block gets `pass`.

    The comments above them go too with `comments`, or else only those above the ones in `headed`.
    """
    doomed = dict.fromkeys(statements)
    edits = []
    lines: dict[Source, list[tuple[int, int]]] = {}
    for statement in doomed:
        source = source_of(statement)
        if _must_leave_pass(statement, doomed):
            edits.append(replace(statement, "pass"))
        elif stands_alone(statement):
            last = min(line_end(statement) + 1, len(source.text))
            first = _first_line(statement, comments=comments or statement in headed)
            lines.setdefault(source, []).append((first, last))
        else:
            edits.append(_remove_from_line(statement, doomed))

    for source, stretches in lines.items():
        for first, last in _joined(source.text, stretches):
            edits.append(edit(source, *with_surplus(source.text, first, last), ""))
    return edits


def _remove_from_line(statement: ast.stmt, doomed: Collection[ast.stmt]) -> Edit:
    """Takes a statement out of a line that it shares, with one of the semicolons beside it."""
    source = source_of(statement)
    following = next_statement(statement)
    if following and following not in doomed and share_line(statement, following):
        return edit(source, span(statement)[0], span(following)[0], "")
    previous = previous_statement(statement)
    if previous and previous not in doomed and share_line(previous, statement):
        return edit(source, span(previous)[1], span(statement)[1], "")
    return replace(statement, "pass")


def _must_leave_pass(statement: ast.stmt, doomed: Collection[ast.stmt]) -> bool:
    block = block_of(statement)
    if statement is not block[0] or not all(sibling in doomed for sibling in block):
        return False
    # IPython refuses a cell magic that has no body.
    return not isinstance(parent(statement), ast.Module) or source_of(statement).parsed.cell_magic is not None


def _joined(code: str, stretches: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Makes one stretch of those that have only blank lines between them."""
    joined: list[tuple[int, int]] = []
    for first, last in sorted(stretches):
        if joined and not code[joined[-1][1] : first].strip():
            first = joined.pop()[0]
        joined.append((first, last))
    return joined


def _first_line(statement: ast.stmt, *, comments: bool) -> int:
    if comments:
        return comment_start(statement)
    return line_start(statement)


def _opens_cell(statement: ast.stmt, offset: int) -> bool:
    return not source_of(statement).parsed.python[cell_start(statement) : offset].strip()


def _on_own_line(statement: ast.stmt) -> tuple[list[Edit], str]:
    """Returns the edits that make a statement start a line, if it does not, and the indent that it then has."""
    source, opening = source_of(statement), block_of(statement)[0]
    breaks = []
    indent = indent_of(statement)

    head = source.parsed.python[line_start(opening) : span(opening)[0]].rstrip(" \t\f\\\n")
    if head.endswith(":"):
        indent += indent_unit(module_of(statement))
        breaks.append(edit(source, line_start(opening) + len(head), span(opening)[0], f"\n{indent}"))

    previous = previous_statement(statement)
    if previous and share_line(previous, statement):
        breaks.append(edit(source, span(previous)[1], span(statement)[0], f"\n{indent}"))
    return breaks, indent
