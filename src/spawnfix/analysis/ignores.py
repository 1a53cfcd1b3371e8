"""`# spawnfix: ignore[rule]` comments, and the cell tag `spawnfix-ignore`."""

import ast
import re

from spawnfix.analysis.tree import end, header, program_of, source_of, span, statement_of

_TAG = "spawnfix-ignore"
_COMMENT = re.compile(r"#\s*spawnfix:\s*ignore\b(?:\s*\[([^\]\n]*)\])?")


def is_ignored(node: ast.AST, rule: str) -> bool:
    """A comment counts on any line of the node's statement (of its head, if it has a block) or alone above it."""
    source = source_of(node)
    if _TAG in program_of(node).document.cells[source.cell].tags:
        return True
    if "spawnfix:" not in source.text:
        return False
    statement = statement_of(node)
    first, last = statement.lineno, end(statement)[1]
    if hasattr(statement, "body"):
        last = max([first, *(end(part)[1] for part in header(statement) if part is not statement)])
    lines = source.text.split("\n")
    numbers = {*range(first, last + 1), getattr(node, "lineno", first)}
    if first > 1 and lines[first - 2].lstrip().startswith("#"):
        numbers.add(first - 1)
    strings = [span(n) for n in ast.walk(statement) if isinstance(n, ast.Constant) and isinstance(n.value, str)]
    for number in numbers:
        for found in _COMMENT.finditer(lines[number - 1]):
            offset = source.line_starts[number - 1] + found.start()
            names = found[1] is None or rule in re.split(r"[\s,]+", found[1])
            if names and not any(low <= offset < high for low, high in strings):
                return True
    return False
