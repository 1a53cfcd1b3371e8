"""Decides how many blank lines stand around code that is added, and how many go with code that is removed."""

import ast
import re

from spawnfix.editing.lines import comment_start, indent_of
from spawnfix.editing.style import definition_gap
from spawnfix.syntax.module import Module, module_of
from spawnfix.syntax.nodes import block_of, source_of
from spawnfix.syntax.percent import cell_start, ends_in_marker, starts_with_marker

_ONE_BLANK_LINE = "\n\n"
_DEFINITION_FIRST = re.compile(r"(?:#.*\n)*(?:(?:def|async|class)\b|@)")


def gap_beside(statement: ast.stmt) -> str:
    """Returns the line breaks that part a definition from this statement, if both are in one block."""
    if indent_of(statement):
        return _ONE_BLANK_LINE
    return definition_gap(module_of(statement))


def gap_before(module: Module, paragraph: str) -> str:
    """Returns the line breaks that go before a paragraph of top-level code."""
    if _DEFINITION_FIRST.match(paragraph):
        return definition_gap(module)
    return _ONE_BLANK_LINE


def gap_after(module: Module, paragraph: str) -> str:
    """Returns the line breaks that go after a paragraph of top-level code."""
    last_line = paragraph.rstrip("\n").rpartition("\n")[2]
    if last_line.startswith((" ", "\t")):
        return definition_gap(module)
    return _ONE_BLANK_LINE


def room_above(statement: ast.stmt) -> str:
    """Returns the blank lines that are missing for a definition to be put before this statement."""
    if statement is block_of(statement)[0]:
        return ""
    return missing_from(
        gap_beside(statement), source_of(statement).text[cell_start(statement) : comment_start(statement)]
    )


def missing_from(gap: str, above: str) -> str:
    """Returns the line breaks that must follow `above` for it to end in `gap`. The top of a cell needs none."""
    if not above.strip():
        return ""
    return gap[_breaks_at_end(above) :]


def with_surplus(code: str, first: int, last: int) -> tuple[int, int]:
    """Widens a stretch that is to be removed, so that no blank lines pile up or are left at the cell's ends."""
    above, below = code[:first], code[last:]
    if above and not above.endswith("\n"):
        return first, last
    if not below.strip():
        first -= _breaks_at_end(above)
        if above and code.endswith("\n"):
            first += 1
        return first, len(code)
    blanks_below = len(below) - len(below.lstrip("\n"))
    opens_block = not above or above.rstrip().endswith(":")
    if opens_block or (ends_in_marker(above) and not starts_with_marker(below)):
        return first, last + blanks_below
    blanks_above = _breaks_at_end(above) - 1
    return first, last + min(blanks_below, blanks_above)


def _breaks_at_end(code: str) -> int:
    return len(code) - len(code.rstrip("\n"))
