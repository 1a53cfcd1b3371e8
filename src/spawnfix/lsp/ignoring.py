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
    around = [n.lineno for n in ast.walk(tree) if isinstance(n, ast.stmt) and n.lineno <= line <= (n.end_lineno or 0)]
    lines = source.split("\n")
    for row in sorted({number - 1 for number in around}, reverse=True):
        if row and (earlier := _ALONE.fullmatch(lines[row - 1])):
            new = [*lines[: row - 1], f"{earlier[1]}, {rule}{earlier[2]}", *lines[row:]]
        else:
            indent = lines[row].removesuffix(lines[row].lstrip())
            new = [*lines[:row], f"{indent}# spawnfix: ignore[{rule}]", *lines[row:]]
        after = parse("\n".join(new), ipython=ipython).tree
        if after and ast.dump(after) == ast.dump(tree):
            return "\n".join(new)
    return None
