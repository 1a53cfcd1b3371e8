"""Writes the comment that silences one finding."""

import ast
import re

from spawnfix.documents.syntax import parse

_ALONE = re.compile(r"(\s*#\s*spawnfix:\s*ignore\s*\[[^\]]*[^\]\s])(\s*\].*)")


def with_ignore_comment(source: str, line: int, rule: str, *, ipython: bool) -> str | None:
    """None if no comment fits. It goes above the statement: at a line's end it could join a string or a magic."""
    tree = parse(source, ipython=ipython).tree
    if tree is None:
        return None
    around = [n.lineno for n in ast.walk(tree) if isinstance(n, ast.stmt) and line in _lines_of(n)]
    if not around:
        return None
    lines, row = source.split("\n"), max(around) - 1
    if row and (earlier := _ALONE.fullmatch(lines[row - 1])):
        lines[row - 1] = f"{earlier[1]}, {rule}{earlier[2]}"
    else:
        indent = lines[row].removesuffix(lines[row].lstrip())
        lines.insert(row, f"{indent}# spawnfix: ignore[{rule}]")
    commented = "\n".join(lines)
    after = parse(commented, ipython=ipython).tree
    return commented if after and ast.dump(after) == ast.dump(tree) else None


def _lines_of(statement: ast.stmt) -> range:
    first = min(node.lineno for node in (statement, *getattr(statement, "decorator_list", ())))
    return range(first, (statement.end_lineno or first) + 1)
