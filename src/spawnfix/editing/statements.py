"""Replace a node; insert, remove or lift a statement with its comments."""

import ast
import re
from collections.abc import Iterable
from pathlib import Path

from spawnfix.documents.edits import Edit, apply
from spawnfix.editing.indentation import indented, reindented
from spawnfix.editing.lines import block_end, comment_start, indent_of, line_end, line_start, stands_alone
from spawnfix.editing.style import definition_gap, indent_unit
from spawnfix.syntax.nodes import Definition, Function, Source, block_of, parent, program_of, source_of, span, text


def edit(source: Source, start: int, end: int, new: str) -> Edit:
    return Edit(source.path, source.cell, start, end, new)


def replace(node: ast.AST, new: str) -> Edit:
    return edit(source_of(node), *span(node), new)


def insert_before(statement: ast.stmt, code: str) -> list[Edit]:
    """Puts unindented lines before a statement, and before the comment that describes it."""
    while _is_elif(statement):
        statement = parent(statement)  # type: ignore[assignment]
    source = source_of(statement)
    edits, indent = _own_line(statement)
    if edits:
        first = span(statement)[0]
        return [*edits, edit(source, first, first, f"{indented(code, indent).lstrip()}\n{indent}")]
    first = comment_start(statement)
    if not source.parsed.python[:first].strip() and not isinstance(statement, Definition):
        first = line_start(statement)  # a comment that opens the cell is about all of it
    return [edit(source, first, first, indented(code, indent) + "\n")]


def insert_above(statement: ast.stmt, code: str) -> list[Edit]:
    """Like `insert_before`, but above even a comment that opens the cell, so that the comment can move."""
    if not stands_alone(statement):
        return insert_before(statement, code)
    first = comment_start(statement)
    return [edit(source_of(statement), first, first, indented(code, indent_of(statement)) + "\n")]


def insert_after(statement: ast.stmt, code: str) -> list[Edit]:
    block = block_of(statement)
    following = block[block.index(statement) + 1 :]
    if following and following[0].lineno == statement.end_lineno:
        return insert_before(following[0], code)
    edits, indent = _own_line(block[0])
    last = line_end(statement)
    return [*edits, edit(source_of(statement), last, last, "\n" + indented(code, indent))]


def insert_at_top(function: Function, code: str) -> list[Edit]:
    """Puts lines first in a function, after its docstring and its `global` lines."""
    opening = [function.body[0]] if ast.get_docstring(function, clean=False) is not None else []
    for statement in function.body[len(opening) :]:
        if not isinstance(statement, ast.Global | ast.Nonlocal):
            return insert_before(statement, code)
    return insert_after(function.body[-1], code)


def remove(statements: Iterable[ast.stmt], *, comments: bool = False) -> list[Edit]:
    """Takes statements out with their trailing comments, and if asked those above. An emptied block gets `pass`."""
    doomed = dict.fromkeys(statements)
    edits = []
    for statement in doomed:
        source, block = source_of(statement), block_of(statement)
        # IPython refuses a cell magic that has no body.
        needs_body = not isinstance(parent(statement), ast.Module) or source.parsed.cell_magic is not None
        empties = statement is block[0] and needs_body and doomed.keys() >= {*block}
        if empties or not stands_alone(statement):
            edits.append(_remove_in_line(statement, block, empties, doomed))
            continue
        first, last = comment_start(statement) if comments else line_start(statement), line_end(statement)
        edits.append(edit(source, first, min(last + 1, len(source.text)), ""))
    return _without_stray_blanks(edits, {(s.path, s.cell): s for s in map(source_of, doomed)})


def _remove_in_line(statement: ast.stmt, block: list[ast.stmt], empties: bool, doomed: dict[ast.stmt, None]) -> Edit:
    index = block.index(statement)
    after = block[index + 1] if index + 1 < len(block) else None
    if not empties and after and after.lineno == statement.end_lineno and after not in doomed:
        return edit(source_of(statement), span(statement)[0], span(after)[0], "")
    before = block[index - 1] if index else None
    if not empties and before and before.end_lineno == statement.lineno and before not in doomed:
        return edit(source_of(statement), span(before)[1], span(statement)[1], "")
    return replace(statement, "pass")


def _without_stray_blanks(edits: list[Edit], sources: dict[tuple[Path, int], Source]) -> list[Edit]:
    """Joins neighbouring removals, and widens them so that no blank lines pile up or are left at a cell's ends."""
    joined: list[Edit] = []
    for current in sorted(edits, key=lambda e: (e.path, e.cell, e.start)):
        source = sources[current.path, current.cell]
        last = joined[-1] if joined else None
        is_removal = (
            last and not last.text and not current.text and (last.path, last.cell) == (current.path, current.cell)
        )
        if last and is_removal and not source.text[last.end : current.start].strip():
            joined[-1] = edit(source, last.start, current.end, "")
        else:
            joined.append(current)
    return [e if e.text else _widened(e, sources[e.path, e.cell]) for e in joined]


def _widened(removal: Edit, source: Source) -> Edit:
    before, after = source.text[: removal.start], source.text[removal.end :]
    if before and not before.endswith("\n"):
        return removal
    if not after.strip():
        kept = len(before.rstrip("\n")) + (1 if before and source.text.endswith("\n") else 0)
        return edit(source, kept, len(source.text), "")
    blanks = len(after) - len(after.lstrip("\n"))
    above = len(before) - len(before.rstrip("\n")) - 1
    surplus = blanks if not before or before.rstrip().endswith(":") else min(blanks, above)
    return edit(source, removal.start, removal.end + surplus, "")


def lifted(statement: ast.stmt, *, comments: bool = True, edits: Iterable[Edit] = ()) -> str:
    """The statement's text without its indent, and with those `edits` that fall in it. Strings keep their contents."""
    source = source_of(statement)
    if not stands_alone(statement):
        return text(statement)
    first, last = comment_start(statement) if comments else line_start(statement), block_end(statement)
    code = apply(source.text, (e for e in edits if (e.path, e.cell) == (source.path, source.cell)), first, last)
    return reindented(code, indent_of(statement), "")


def _is_elif(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.If) and text(statement).startswith("elif")


def _own_line(statement: ast.stmt) -> tuple[list[Edit], str]:
    """The edits that make a statement start a line, if it does not, and the indent that it then has."""
    source, block = source_of(statement), block_of(statement)
    edits = []
    indent = indent_of(statement)
    before_block = source.parsed.python[line_start(block[0]) : span(block[0])[0]]
    if before_block.rstrip().endswith(":"):
        indent = indent_of(parent(statement)) + indent_unit(program_of(statement))
        first = span(block[0])[0]
        edits.append(edit(source, first - (len(before_block) - len(before_block.rstrip())), first, f"\n{indent}"))
    index = block.index(statement)
    if index and block[index - 1].end_lineno == statement.lineno:
        indent = indent if edits else indent_of(block[0])
        edits.append(edit(source, span(block[index - 1])[1], span(statement)[0], f"\n{indent}"))
    return edits, indent


def define_before(statement: ast.stmt, code: str) -> Edit:
    """Puts a paragraph of code before an unindented statement."""
    source, first = source_of(statement), comment_start(statement)
    is_header = not source.parsed.python[:first].strip() or source.text.startswith("#!", first)
    if is_header and not program_of(statement).in_kernel:
        first = line_start(statement)
    above = source.text[:first]
    gap = definition_gap(program_of(statement))
    wanted = len(gap) if re.search(r"(?m)\A(?:#.*\n)*(?:def|async|class|@)", code) else 2
    missing = max(wanted - (len(above) - len(above.rstrip("\n"))), 0) if above.strip() else 0
    ends_in_block = code.rpartition("\n")[2][:1].isspace()
    return edit(source, first, first, "\n" * missing + code + (gap if ends_in_block else "\n\n"))
