"""Moves code to the left or the right. A line that starts inside a string stays, because its spaces are data."""

import re
from dataclasses import dataclass
from itertools import pairwise

from spawnfix.documents.syntax import parse
from spawnfix.editing.rows import Row, classify_rows

LEADING_SPACE = re.compile(r"(?:[ \t\f]*\\\n)*[ \t\f]*")
"""This matches all that Python allows before the code of a line."""


@dataclass(frozen=True)
class _Line:
    """A line of code, together with the rest of any string that starts on it."""

    leading_space: str
    rest: str
    is_statement: bool


def indent_in(leading_space: str) -> str:
    """Returns the part that Python takes as the indent. A form feed starts it anew, and a backslash ends it."""
    *continued, last = [row.rpartition("\f")[2] for row in leading_space.split("\\\n")]
    for indent in continued:
        if indent:
            return indent.expandtabs()  # Before a backslash, Python takes a tab for as many spaces.
    return last


def indented(code: str, indent: str) -> str:
    """Returns the code with `indent` put before its lines."""
    return reindented(code, "", indent)


def reindented(code: str, old: str, new: str) -> str:
    """Returns the code with `new` in the place of `old` on every line whose indent starts with `old`."""
    if old == new:
        return code
    lines = _split(code)
    expands_tabs = not _indents_nest(lines, old)
    if expands_tabs:
        old = old.expandtabs()

    moved = []
    for line in lines:
        indent = indent_in(line.leading_space)
        if expands_tabs:
            indent = indent.expandtabs()
        is_blank = not line.rest
        if not indent.startswith(old) or (is_blank and new):
            moved.append(line.leading_space + line.rest)
            continue
        page_breaks = "\f" * line.leading_space.count("\f")
        moved.append(page_breaks + new + indent.removeprefix(old) + line.rest)
    return "\n".join(moved)


def _split(code: str) -> list[_Line]:
    texts: list[str] = []
    kinds: list[Row] = []
    for text, kind in zip(code.split("\n"), classify_rows(parse(code, ipython=True).python), strict=True):
        follows_lone_backslash = bool(texts) and LEADING_SPACE.fullmatch(texts[-1] + "\n") is not None
        if kind is Row.IN_STRING or follows_lone_backslash:
            texts[-1] += "\n" + text
        else:
            texts.append(text)
            kinds.append(kind)

    lines = []
    for text, kind in zip(texts, kinds, strict=True):
        space = LEADING_SPACE.match(text)
        assert space is not None
        rest = text[space.end() :]
        is_statement = kind is Row.OPENING and rest != "" and not rest.startswith("#")
        lines.append(_Line(space[0], rest, is_statement))
    return lines


def _indents_nest(lines: list[_Line], outermost: str) -> bool:
    """Says whether each indent extends that of the block around it. Python also takes some other mixes with tabs."""
    indents = [indent_in(line.leading_space) for line in lines if line.is_statement]
    for one, following in pairwise(indents):
        if not one.startswith(following) and not following.startswith(one):
            return False
    return all(indent.startswith(outermost) for indent in indents)
