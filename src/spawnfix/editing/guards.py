"""Moves statements out of a script's `__main__` guard, and puts others under one."""

import ast
import re
from collections.abc import Collection, Sequence
from itertools import groupby, pairwise

from spawnfix.documents.edits import Edit
from spawnfix.editing.blank_lines import gap_after
from spawnfix.editing.imports import add_import
from spawnfix.editing.indentation import indented
from spawnfix.editing.lines import (
    block_end,
    comment_start,
    indent_of,
    line_end,
    line_start,
    previous_statement,
    share_line,
)
from spawnfix.editing.statements import define_before, edit, lifted, remove
from spawnfix.editing.style import definition_gap, first_indent, indent_unit, styled
from spawnfix.syntax.guards import is_main_guard
from spawnfix.syntax.module import Module, module_of
from spawnfix.syntax.nodes import Definition, Source, block_of, source_of, span, text, top_statement
from spawnfix.syntax.percent import cell_of, cell_start, marker_of

Line = tuple[ast.stmt, ...]
"""This is a top-level statement, with those that follow it after a semicolon."""

_END_OF_HEAD = re.compile(r"[ \t\f)]*:[ \t\f]*(#.*)?")
_BLANK_LINES_FIRST = re.compile(r"\A\s*\n")


def lift_out(statements: Sequence[ast.stmt], in_order: Collection[ast.stmt] = ()) -> list[Edit]:
    """Puts statements just before their guard, in their order.

    A plain import joins the script's other imports, unless it is among those `in_order`.
    """
    imports = []
    edits = remove(statements, comments=True)
    for guard, group in groupby(statements, key=top_statement):
        others = []
        for statement in group:
            if not _is_plain_import(statement) or statement in in_order:
                others.append(statement)
            elif not _stands_above(statement, guard):
                imports += add_import(text(statement), guard)
        if others:
            edits.append(define_before(guard, _as_paragraph(others)))
    return imports + edits


def _is_plain_import(statement: ast.stmt) -> bool:
    """An import that has comments is not plain."""
    return isinstance(statement, ast.Import | ast.ImportFrom) and lifted(statement) == text(statement)


def _stands_above(statement: ast.stmt, guard: ast.stmt) -> bool:
    """Tells whether the top level has this very statement before the guard."""
    block = block_of(guard)
    return any(text(earlier) == text(statement) for earlier in block[: block.index(guard)])


def _as_paragraph(statements: list[ast.stmt]) -> str:
    code = lifted(statements[0])
    for previous, statement in pairwise(statements):
        if isinstance(previous, Definition) or isinstance(statement, Definition):
            code += definition_gap(module_of(statement))
        else:
            code += "\n"
        code += lifted(statement)
    return code


def top_level_lines(source: Source) -> list[Line]:
    """Returns the statements of a cell, grouped by the line that they share."""
    lines: list[Line] = []
    if source.parsed.tree is None:
        return lines
    for statement in source.parsed.tree.body:
        if lines and share_line(lines[-1][-1], statement):
            lines[-1] += (statement,)
        else:
            lines.append((statement,))
    return lines


def rearrange(module: Module, layout: Sequence[tuple[Line, bool]]) -> Edit:
    """Rewrites consecutive top-level lines of one cell in the order given, each run of marked ones under a guard."""
    in_place = sorted((line for line, _ in layout), key=lambda line: span(line[0]))
    source = source_of(in_place[0][0])
    spans = _spans_with_comments(in_place, is_overtaken=layout[0][0] is not in_place[0])
    first, last = spans[in_place[0]][0], spans[in_place[-1]][1]
    indent = _guard_indent(module, layout)
    is_below_marker = _is_below_marker(in_place[0][0])

    pieces: list[str] = []
    for is_marked, run in groupby(layout, key=lambda pair: pair[1]):
        lines = [line for line, _ in run]
        if is_marked:
            above = "\n".join(pieces if is_below_marker else [source.text[:first], *pieces])
            body = [_guarded(line[0], *spans[line], indent) for line in lines]
            pieces.append(_new_guard(module, above, body))
            continue
        for line in lines:
            code = source.text[slice(*spans[line])]
            has_moved_to_top = not pieces and line is not in_place[0]
            is_import = isinstance(line[0], ast.Import | ast.ImportFrom)
            if has_moved_to_top and is_below_marker:
                code = code.lstrip("\n")
            elif has_moved_to_top and first > 1 and not is_import and not code.startswith("\n"):
                code = "\n" + code
            pieces.append(code)
    return edit(source, first, last, "\n".join(pieces))


def _is_below_marker(statement: ast.stmt) -> bool:
    """Says whether this is the first statement after a `# %%`."""
    previous = previous_statement(statement)
    return marker_of(statement) is not None and (previous is None or cell_of(previous) != cell_of(statement))


def _spans_with_comments(lines: list[Line], *, is_overtaken: bool) -> dict[Line, tuple[int, int]]:
    """Returns the offsets of each line, with the comments and blank lines above it.

    A file's header is left out, and so are a cell's marker and the comments that follow that directly. A single
    such line goes with the first statement, if another is to come above that.
    """
    opening = lines[0][0]
    first = line_start(opening)
    if _is_below_marker(opening):
        comment = comment_start(opening)
        is_one_line = source_of(opening).text.count("\n", comment, first) == 1
        if comment > cell_start(opening) or (is_overtaken and is_one_line):
            first = comment
    elif previous := previous_statement(opening):
        first = block_end(previous) + 1
    spans = {}
    for line in lines:
        last = block_end(line[-1])
        spans[line] = (first, last)
        first = last + 1
    return spans


def _guard_indent(module: Module, layout: Sequence[tuple[Line, bool]]) -> str:
    """Returns the indent of a guard that is there already, so that its body can stay as it is.

    A new one follows the file, unless that has tabs where the guarded code has spaces, or the reverse.
    """
    for line, is_marked in layout:
        statement = line[0]
        if is_marked and isinstance(statement, ast.If) and _is_plain_guard(statement):
            return indent_of(statement.body[0])
    usual = indent_unit(module)
    own = first_indent(statement for line, is_marked in layout if is_marked for statement in line)
    return own if own and set(own) != set(usual) else usual


def _is_plain_guard(statement: ast.If) -> bool:
    """Says whether this is a guard without `else` whose head has one line to itself."""
    if statement.orelse or not is_main_guard(statement) or statement.lineno != statement.test.end_lineno:
        return False
    return _end_of_head(statement) is not None


def _end_of_head(guard: ast.If) -> re.Match[str] | None:
    return _END_OF_HEAD.fullmatch(source_of(guard).text, span(guard.test)[1], line_end(guard.test))


def _guarded(statement: ast.stmt, first: int, last: int, indent: str) -> str:
    """Returns the text from `first` to `last` one level further in. A guard that was there loses only its head."""
    code = source_of(statement).text
    if not isinstance(statement, ast.If) or not _is_plain_guard(statement) or indent_of(statement.body[0]) != indent:
        return indented(code[first:last], indent)
    head = _end_of_head(statement)
    assert head is not None
    comments = code[first : line_start(statement)]
    if head[1]:
        comments += head[1] + "\n"
    return indented(comments, indent) + code[head.end() + 1 : last]


def _new_guard(module: Module, above: str, body: list[str]) -> str:
    """Returns a guard that goes on the line after `above`. At most one blank line parts the pieces of its body."""
    blank_lines = ""
    if above.strip("\n"):
        blank_lines = gap_after(module, above).removeprefix("\n")
    code = "\n".join(_BLANK_LINES_FIRST.sub("\n", piece) for piece in body).lstrip("\n")
    return blank_lines + styled(module, 'if __name__ == "__main__":\n') + code
