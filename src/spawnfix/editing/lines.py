"""Finds the lines of a statement: where they start and end, their indent, and the comments that go with them."""

import ast
import re

from spawnfix.editing.indentation import LEADING_SPACE, indent_in
from spawnfix.editing.rows import Row, classify_rows
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import Definition, block_of, children, source_of, span, text
from spawnfix.syntax.percent import cell_of

# These comments speak about the cell or the file, and so stay where they are.
_DIRECTIVE = re.compile(
    r"#\s*(?:@|\||%%|!|-\*-|(?:en)?coding[:=]|COMMAND -|MAGIC|Databricks|(?:exporti?|hide|colab)\s*$)"
)
_BETWEEN_STATEMENTS = re.compile(r"(?:[ \t\f;]|\\\n)*")
_AFTER_STATEMENT = re.compile(r"(?:[ \t\f;]|\\\n)*(?:#.*)?")
_REST_OF_LINE = re.compile(r"(?:[ \t\f;]*\\\n)*.*")


def indent_of(node: ast.AST) -> str:
    """Returns the indent of the line on which the node starts."""
    space = LEADING_SPACE.match(source_of(node).text, line_start(node), span(node)[0])
    assert space is not None
    return indent_in(space[0])


def line_start(node: ast.AST) -> int:
    """Returns the offset of the node's first line. For a statement, that is the whole logical line."""
    source = source_of(node)
    python, position = source.parsed.python, span(node)[0]
    first = python.rfind("\n", 0, position) + 1
    may_be_continued = python.endswith("\\\n", 0, first) or python[first:position].strip() != ""
    if not isinstance(node, ast.stmt) or not may_be_continued:
        return first
    rows = classify_rows(python)
    row = python.count("\n", 0, first)
    while rows[row] is not Row.OPENING:
        row -= 1
    return source.line_starts[row]


def line_end(node: ast.AST) -> int:
    """Returns the offset of the line break after the node."""
    rest = _REST_OF_LINE.match(source_of(node).text, span(node)[1])
    assert rest is not None
    return rest.end()


def block_end(statement: ast.stmt) -> int:
    """Returns the offset of the line break after the statement, and after the indented comments that close it."""
    last = line_end(statement)
    if not has_block(statement):
        return last
    comment = re.compile(rf"(?:\n[ \t\f]*(?=\n))*\n{indent_of(statement)}[ \t]+#.*")
    while found := comment.match(source_of(statement).text, last):
        last = found.end()
    return last


def comment_start(statement: ast.stmt) -> int:
    """Returns the offset of the comment lines directly above a statement, or of its own line if there are none.

    In a notebook, a comment that stands alone between two statements is about a definition one blank line below it.
    So are whole sentences that open a cell. Any other comment there is the cell's heading.
    """
    first = _top_of_comment(statement, line_start(statement))
    if not isinstance(statement, Definition) or not module_of(statement).document.is_notebook:
        return first
    code = source_of(statement).text
    if not previous_statement(statement):
        while code.endswith(".\n\n", 0, first) and (apart := _top_of_comment(statement, first - 1)) < first - 1:
            first = apart
        return first
    if first == line_start(statement) and code.endswith("\n\n", 0, first):
        apart = _top_of_comment(statement, first - 1)
        if apart < first - 1 and code.endswith("\n\n", 0, apart):
            return apart
    return first


def _top_of_comment(statement: ast.stmt, first: int) -> int:
    code, indent = source_of(statement).text, indent_of(statement)
    previous = previous_statement(statement)
    limit = span(previous)[1] if previous else 0
    while first > limit:
        above = code.rfind("\n", 0, first - 1) + 1
        line = code[above:first]
        if above < limit or not line.startswith(f"{indent}#") or _DIRECTIVE.match(line.strip()):
            break
        first = above
    return first


def starts_line(statement: ast.stmt) -> bool:
    """Says whether nothing stands before the statement on its line."""
    return LEADING_SPACE.fullmatch(source_of(statement).text, line_start(statement), span(statement)[0]) is not None


def stands_alone(statement: ast.stmt) -> bool:
    """Says whether the statement has its lines to itself."""
    python = source_of(statement).parsed.python
    ends_line = _AFTER_STATEMENT.fullmatch(python, span(statement)[1], line_end(statement)) is not None
    return ends_line and starts_line(statement)


def share_line(one: ast.stmt, following: ast.stmt) -> bool:
    """Says whether a semicolon joins two neighbouring statements."""
    python = source_of(one).parsed.python
    return _BETWEEN_STATEMENTS.fullmatch(python, span(one)[1], span(following)[0]) is not None


def previous_statement(statement: ast.stmt) -> ast.stmt | None:
    block = block_of(statement)
    index = block.index(statement)
    if index == 0:
        return None
    return block[index - 1]


def next_statement(statement: ast.stmt) -> ast.stmt | None:
    block = block_of(statement)
    if statement is block[-1]:
        return None
    return block[block.index(statement) + 1]


def in_same_paragraph(statement: ast.stmt) -> list[ast.stmt]:
    """Returns the statements next to this one from which no blank line or marker parts it."""
    found = []
    code = source_of(statement).text
    for above, below in ((previous_statement(statement), statement), (statement, next_statement(statement))):
        if not above or not below or cell_of(above) != cell_of(below):
            continue
        if "\n\n" not in code[block_end(above) : comment_start(below)]:
            found.append(below if above is statement else above)
    return found


def has_block(statement: ast.stmt) -> bool:
    return any(isinstance(child, ast.stmt | ast.match_case) for child in children(statement))


def is_elif(statement: ast.stmt) -> bool:
    """The tree alone cannot tell an `elif` from an `if` under an `else`."""
    return isinstance(statement, ast.If) and text(statement).startswith("elif")
