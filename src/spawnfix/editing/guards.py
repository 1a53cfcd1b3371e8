"""Move statements out of a script's `__main__` guard, and put others under one."""

import ast
import io
import re
import tokenize
from collections.abc import Collection, Sequence
from itertools import groupby

from spawnfix.analysis.program import Program
from spawnfix.documents.edits import Edit
from spawnfix.editing.imports import add_import
from spawnfix.editing.lines import indent_of, line_end, line_start
from spawnfix.editing.statements import define_before, edit, lifted, remove
from spawnfix.editing.style import definition_gap, indent_unit, styled
from spawnfix.syntax.nodes import Definition, Source, is_main_guard, program_of, source_of, span, text, top_statement


def lift_out(statements: Sequence[ast.stmt], in_order: Collection[ast.stmt] = ()) -> list[Edit]:
    """Puts statements just before their guard, in their order; a plain import joins the script's other imports."""
    program = program_of(statements[0])
    imports: list[Edit] = []
    edits = remove(statements, comments=True)
    for guard, group in groupby(statements, key=top_statement):
        code, previous = "", None
        for statement in group:
            lines = lifted(statement)
            is_import = isinstance(statement, ast.Import | ast.ImportFrom) and lines == text(statement)
            if is_import and statement not in in_order:
                imports += add_import(lines, guard)
                continue
            is_spaced = isinstance(statement, Definition) or isinstance(previous, Definition)
            code += ("" if not code else definition_gap(program) if is_spaced else "\n") + lines
            previous = statement
        edits += [define_before(guard, code)] if code else []
    return imports + edits


Line = tuple[ast.stmt, ...]
"""A top-level statement, with those that follow it after a semicolon."""


def rearrange(program: Program, layout: Sequence[tuple[Line, bool]]) -> Edit:
    """Rewrites consecutive top-level lines in the order given, with each run of marked ones under a guard."""
    source = source_of(layout[0][0][0])
    in_place = sorted((line for line, _ in layout), key=lambda line: span(line[0]))
    bounds = [line_start(in_place[0][0]) - 1, *(_end_with_comments(line[-1]) for line in in_place)]
    if source.parsed.tree and source.parsed.tree.body[0] is not in_place[0][0]:
        body = source.parsed.tree.body
        bounds[0] = _end_with_comments(body[body.index(in_place[0][0]) - 1])
    spans = {line: (first + 1, last) for line, first, last in zip(in_place, bounds, bounds[1:], strict=False)}
    guards = [line[0] for line, marked in layout if marked and _is_plain_guard(line[0])]
    indent = indent_of(guards[0].body[0]) if guards and isinstance(guards[0], ast.If) else indent_unit(program)
    frozen = _inside_strings(source)
    pieces: list[str] = []
    for marked, run in groupby(layout, key=lambda pair: pair[1]):
        lines = [line for line, _ in run]
        if not marked:
            pieces += [source.text[slice(*spans[line])] for line in lines]
            is_first_moved = len(pieces) == len(lines) and lines[0] is not in_place[0]
            if is_first_moved and not isinstance(lines[0][0], ast.Import | ast.ImportFrom) and bounds[0] > 0:
                pieces[0] = pieces[0] if pieces[0].startswith("\n") else "\n" + pieces[0]
            continue
        parts = [_guarded(line[0], *spans[line], indent, frozen) for line in lines]
        code = "\n".join(re.sub(r"\A\s*\n", "\n", part) for part in parts).lstrip("\n")
        above = "\n".join([source.text[: bounds[0] + 1], *pieces]).rstrip("\n")
        follows_block = above.rpartition("\n")[2][:1].isspace()
        blanks = "" if not above else definition_gap(program)[1:] if follows_block else "\n"
        pieces.append(blanks + styled(program, 'if __name__ == "__main__":\n') + code)
    return edit(source, bounds[0] + 1, bounds[-1], "\n".join(pieces))


def _is_plain_guard(statement: ast.stmt) -> bool:
    match statement:
        case ast.If(orelse=[], body=[first, *_]):
            return is_main_guard(statement) and statement.lineno == statement.test.end_lineno != first.lineno
    return False


def _end_with_comments(statement: ast.stmt) -> int:
    """The end of a statement's last line, or of the indented comments that close its block."""
    last = line_end(statement)
    closing = re.compile(r"(?:\s*\n[ \t]+#.*)*").match(source_of(statement).text, last)
    return closing.end() if closing and hasattr(statement, "body") else last


def _guarded(statement: ast.stmt, first: int, last: int, indent: str, frozen: set[int]) -> str:
    """The text one level further in. A guard that was there loses only its head."""
    source = source_of(statement)
    merges = isinstance(statement, ast.If) and _is_plain_guard(statement) and indent_of(statement.body[0]) == indent
    lines = []
    for row, line in enumerate(source.text[first:last].split("\n"), source.text.count("\n", 0, first) + 1):
        if merges and row == statement.lineno:
            lines += [indent + line[line.index("#") :]] if "#" in line else []
        else:
            stays = not line.strip() or row in frozen or (merges and row > statement.lineno)
            lines.append(line if stays else indent + line)
    return "\n".join(lines)


def _inside_strings(source: Source) -> set[int]:
    """The lines that start within a string, where white space is part of the value."""
    rows: set[int] = set()
    opened = []
    for token in tokenize.generate_tokens(io.StringIO(source.parsed.python).readline):
        kind = tokenize.tok_name[token.type]
        if kind.endswith("STRING_START"):
            opened.append(token.start[0])
        elif kind == "STRING" or kind.endswith("STRING_END"):
            rows.update(range((token.start[0] if kind == "STRING" else opened.pop()) + 1, token.end[0] + 1))
    return rows
