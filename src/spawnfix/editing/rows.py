"""Tells for each row of some code whether it opens a logical line, goes on with one, or starts inside a string."""

import io
import tokenize
from enum import Enum, auto
from functools import lru_cache


class Row(Enum):
    OPENING = auto()
    """The row starts a statement, or is a comment or a blank line between statements."""
    CONTINUED = auto()
    """The row follows a backslash, or starts between brackets."""
    IN_STRING = auto()


@lru_cache(maxsize=4)
def classify_rows(python: str) -> tuple[Row, ...]:
    """Returns the kind of each row. The code may be any piece of a block, but IPython's syntax must be masked."""
    rows = [Row.OPENING] + [Row.CONTINUED] * python.count("\n")
    depth = 0
    string_starts = []
    # Between brackets the tokenizer takes any indent. It counts rows from 1, so its number is that of the next row.
    for token in tokenize.generate_tokens(io.StringIO(f"({python}\n)").readline):
        kind = tokenize.tok_name[token.type]
        first, last = token.start[0], token.end[0]
        if kind == "OP" and token.string in ("(", "[", "{"):
            depth += 1
        elif kind == "OP" and token.string in (")", "]", "}"):
            depth -= 1
        elif kind == "NL" and depth == 1 and first < len(rows):
            rows[first] = Row.OPENING
        elif kind.endswith("STRING_START"):
            string_starts.append(first)
        elif kind.endswith("STRING_END"):
            first = string_starts.pop()
            rows[first:last] = [Row.IN_STRING] * (last - first)
        elif kind == "STRING":
            rows[first:last] = [Row.IN_STRING] * (last - first)
    return tuple(rows)
