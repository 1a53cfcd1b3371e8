"""Finds the lines of a statement: where they start and end, their indent, and the comments that go with them."""

import ast
import re

from spawnfix.syntax.nodes import block_of, source_of, span

# These comments speak about the cell or the file, and so stay where they are.
_DIRECTIVE = re.compile(
    r"#\s*(?:@|\||%%|!|-\*-|(?:en)?coding[:=]|COMMAND -|MAGIC|Databricks|(?:exporti?|hide|colab)\s*$)"
)


def indent_of(node: ast.AST) -> str:
    """Returns the white space that starts the node's first line."""
    line = source_of(node).text[line_start(node) : span(node)[0]]
    return line[: len(line) - len(line.lstrip(" \t"))]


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
