"""Replace a node; insert, remove or lift a statement with its comments."""

import ast
import re
from collections.abc import Iterable
from pathlib import Path

from spawnfix.documents.edits import Edit, apply
from spawnfix.editing.style import definition_gap, indent_of, indent_unit
from spawnfix.syntax.nodes import Definition, Function, Source, block_of, parent, program_of, source_of, span, text

# Comments that speak about the cell or the file, and so stay where they are.
_DIRECTIVE = re.compile(
    r"#\s*(?:@|\||%%|!|-\*-|(?:en)?coding[:=]|COMMAND -|MAGIC|Databricks|(?:exporti?|hide|colab)\s*$)"
)


def edit(source: Source, start: int, end: int, new: str) -> Edit:
    return Edit(source.path, source.cell, start, end, new)


def replace(node: ast.AST, new: str) -> Edit:
    return edit(source_of(node), *span(node), new)


def indented(code: str, indent: str) -> str:
    return "\n".join(indent + line if line else line for line in code.split("\n"))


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


def room_above(statement: ast.stmt) -> str:
    """Returns the blank lines that are missing for a definition to be put before this statement."""
    if statement is block_of(statement)[0]:
        return ""
    gap = "\n\n" if indent_of(statement) else definition_gap(program_of(statement))
    above = source_of(statement).text[: comment_start(statement)]
    present = len(above) - len(above.rstrip("\n"))
    return gap[present:]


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
    return dedented(code) if indent_of(statement) else code


def dedented(code: str) -> str:
    """Whole indented statements moved to the left margin. Strings keep their contents."""
    import libcst

    module = libcst.parse_module(f"if True:\n{code}\n")
    suite = libcst.ensure_type(libcst.ensure_type(module.body[0], libcst.If).body, libcst.IndentedBlock)
    return module.with_changes(body=suite.body, header=(), footer=()).code.rstrip("\n")


def reindented(code: str, indent: str) -> str:
    """Whole statements moved to the right. Strings keep their contents."""
    import libcst

    module = libcst.parse_module(f"{code}\n")
    body = [*module.body]
    body[0] = body[0].with_changes(leading_lines=[*module.header, *body[0].leading_lines])
    wrapper = libcst.If(libcst.Name("True"), libcst.IndentedBlock(body, indent=indent, footer=module.footer))
    lines = module.code_for_node(wrapper).rstrip("\n").split("\n")[1:]
    blank = {number for number, line in enumerate(code.split("\n")) if not line}
    return "\n".join("" if number in blank else line for number, line in enumerate(lines))


def stands_alone(statement: ast.stmt) -> bool:
    """Whether the statement has its lines to itself."""
    source = source_of(statement)
    first, last = span(statement)
    rest = source.parsed.python[last : line_end(statement)].strip().removeprefix(";").strip()
    return not source.text[line_start(statement) : first].strip() and (not rest or rest.startswith("#"))


def line_start(node: ast.AST) -> int:
    return source_of(node).text.rfind("\n", 0, span(node)[0]) + 1


def line_end(node: ast.AST) -> int:
    """The offset of the line break after the node."""
    code = source_of(node).text
    found = code.find("\n", span(node)[1])
    return len(code) if found < 0 else found


def block_end(statement: ast.stmt) -> int:
    """Like `line_end`, but after the indented comments that close the statement's block."""
    last = line_end(statement)
    comments = re.compile(rf"(?:\n[ \t]*(?=\n))*\n{indent_of(statement)}[ \t]+#.*")
    while hasattr(statement, "body") and (found := comments.match(source_of(statement).text, last)):
        last = found.end()
    return last


def comment_start(statement: ast.stmt) -> int:
    """Where the comment lines directly above a statement begin; its own line if there are none."""
    block, code = block_of(statement), source_of(statement).text
    index = block.index(statement)
    limit = span(block[index - 1])[1] if index else 0
    first, indent = line_start(statement), indent_of(statement)
    while first > limit:
        above = code.rfind("\n", 0, first - 1) + 1
        line = code[above:first]
        if above < limit or not line.startswith(f"{indent}#") or _DIRECTIVE.match(line.strip()):
            break
        first = above
    return first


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
