"""`# spawnfix: ignore[rule]` comments, and the cell tag `spawnfix-ignore`."""

import ast
import re
from collections.abc import Iterator

from spawnfix.syntax.excerpts import Excerpt
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import end, header, source_of, span, statement_of

_TAG = "spawnfix-ignore"
_COMMENT = re.compile(r"#\s*spawnfix:\s*ignore\b(?:\s*\[([^\]\n]*)\])?")


def is_ignored(node: ast.AST, rule: str) -> bool:
    is_tagged = _TAG in module_of(node).document.cells[source_of(node).cell].tags
    return is_tagged or any(names is None or rule in names for names in _comments(node))


def names_ignored(node: ast.AST) -> list[str]:
    """Returns the rules that the node's comments name, as they are spelled there."""
    found: list[str] = []
    for names in _comments(node):
        found += filter(None, names or ())
    return found


def _comments(node: ast.AST) -> Iterator[list[str] | None]:
    """A comment counts on any line of the node's statement (of its head, if it has a block) or alone above it."""
    source = source_of(node)
    if "spawnfix:" not in source.text:
        return
    statement = statement_of(node)
    first = min(part.lineno for part in (statement, *getattr(statement, "decorator_list", ())))
    last = end(statement)[1]
    if hasattr(statement, "body"):
        last = max([statement.lineno, *(end(part)[1] for part in header(statement) if part is not statement)])
    lines = source.text.split("\n")
    if isinstance(node, Excerpt):  # A continued line of the shell has no room for a comment.
        while first > 1 and lines[first - 2].endswith("\\"):
            first -= 1
        while last < len(lines) and lines[last - 1].endswith("\\"):
            last += 1
    numbers = {*range(first, last + 1), getattr(node, "lineno", first)}
    if first > 1 and lines[first - 2].lstrip().startswith("#"):
        numbers.add(first - 1)
    strings = [span(n) for n in ast.walk(statement) if isinstance(n, ast.Constant) and isinstance(n.value, str)]
    for number in sorted(numbers):
        for found in _COMMENT.finditer(lines[number - 1]):
            offset = source.line_starts[number - 1] + found.start()
            if not any(low <= offset < high for low, high in strings):
                yield None if found[1] is None else re.split(r"[\s,]+", found[1])
