"""Decides how many blank lines stand around code that is added, and how many go with code that is removed."""

import ast

from spawnfix.editing.lines import comment_start, indent_of
from spawnfix.editing.style import definition_gap
from spawnfix.syntax.nodes import block_of, program_of, source_of


def gap_beside(statement: ast.stmt) -> str:
    """Returns the line breaks that part a definition from this statement, if both are in one block."""
    if indent_of(statement):
        return "\n\n"
    return definition_gap(program_of(statement))


def room_above(statement: ast.stmt) -> str:
    """Returns the blank lines that are missing for a definition to be put before this statement."""
    if statement is block_of(statement)[0]:
        return ""
    return missing_from(gap_beside(statement), source_of(statement).text[: comment_start(statement)])


def missing_from(gap: str, above: str) -> str:
    """Returns the line breaks that must follow `above` for it to end in `gap`. The top of a cell needs none."""
    if not above.strip():
        return ""
    present = len(above) - len(above.rstrip("\n"))
    return gap[present:]
