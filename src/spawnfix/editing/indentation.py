"""Moves code to the left or the right. A line that starts inside a string stays, because its spaces are data."""

import io
import tokenize

from spawnfix.documents.syntax import parse


def indented(code: str, indent: str) -> str:
    """Returns the code with `indent` put before its lines."""
    return reindented(code, "", indent)


def reindented(code: str, old: str, new: str) -> str:
    """Returns the code with `new` in the place of `old` on every line that starts with `old`."""
    if old == new:
        return code
    in_strings = _rows_in_strings(code)
    lines = code.split("\n")
    for row, line in enumerate(lines):
        if row in in_strings or not line.startswith(old):
            continue
        if line.strip() or not new:
            lines[row] = new + line.removeprefix(old)
    return "\n".join(lines)


def _rows_in_strings(code: str) -> set[int]:
    """Returns the rows, counted from 0, that start inside a string."""
    # Between brackets the tokenizer takes any indent, so the code may be a piece of a block.
    python = f"({parse(code, ipython=True).python}\n)"
    rows: set[int] = set()
    openings = []
    for token in tokenize.generate_tokens(io.StringIO(python).readline):
        kind = tokenize.tok_name[token.type]
        if kind == "STRING":
            rows.update(range(token.start[0], token.end[0]))
        elif kind.endswith("STRING_START"):
            openings.append(token.start[0])
        elif kind.endswith("STRING_END"):
            rows.update(range(openings.pop(), token.end[0]))
    return rows
