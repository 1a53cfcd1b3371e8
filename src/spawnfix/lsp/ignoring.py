"""Writes the comment that silences one finding."""

import ast
import re

from spawnfix.documents.syntax import parse

# This matches a line with nothing but an ignore comment, in two parts: up to its last rule, and the rest.
_COMMENT_LINE = re.compile(r"(\s*#\s*spawnfix:\s*ignore\s*\[[^\]]*[^\]\s])(\s*\].*)")


def with_ignore_comment(source: str, line: int, rule: str, *, ipython: bool) -> str | None:
    """Returns the source with a comment that silences a rule at this line, or None if no comment fits.

    The comment goes above the statement: at the end of a line it could join a string or a magic.
    """
    tree = parse(source, ipython=ipython).tree
    if tree is None:
        return None
    starts = []
    for node in ast.walk(tree):
        if isinstance(node, ast.stmt) and line in _lines_of(node):
            starts.append(node.lineno)
    if not starts:
        return None
    lines = source.split("\n")
    row = max(starts) - 1
    if row > 0 and (earlier := _COMMENT_LINE.fullmatch(lines[row - 1])):
        lines[row - 1] = f"{earlier[1]}, {rule}{earlier[2]}"
    else:
        indent = lines[row].removesuffix(lines[row].lstrip())
        lines.insert(row, f"{indent}# spawnfix: ignore[{rule}]")
    commented = "\n".join(lines)
    new_tree = parse(commented, ipython=ipython).tree
    if new_tree is None or ast.dump(new_tree) != ast.dump(tree):
        return None
    return commented


def _lines_of(statement: ast.stmt) -> range:
    first = statement.lineno
    if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) and statement.decorator_list:
        first = statement.decorator_list[0].lineno
    return range(first, (statement.end_lineno or first) + 1)
