"""A kernel shows the value of a cell's last line, but not from under an `if`. Such a line gets a test of its own."""

import ast

from spawnfix.documents.edits import Edit
from spawnfix.editing.guards import Line
from spawnfix.editing.lines import line_end
from spawnfix.editing.statements import replace
from spawnfix.editing.style import styled
from spawnfix.libraries.effects import Effect
from spawnfix.program import Program
from spawnfix.syntax.guards import tells_processes_apart
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import source_of, span, text

_CALLED_FOR_VALUE = frozenset(
    {"describe", "groupby", "head", "mean", "nunique", "sample", "sort_values", "sum", "tail", "unique", "value_counts"}
    | {"get", "imap", "imap_unordered", "map", "result", "starmap"}
    | {"Audio", "DataFrame", "HTML", "Image", "Markdown", "Video"}
)
"""These are methods of a table, those of a pool and its results, and classes that are made to be looked at."""


def is_shown(program: Program, last_line: Line) -> bool:
    """Tells whether a kernel may run the cell that ends in this line, which evidently stands there for its value."""
    match last_line:
        case [ast.Expr(value=value) as statement] if program.cells:
            rest = source_of(statement).text[span(statement)[1] : line_end(statement)]
            if rest.lstrip().startswith(";") or Effect.PRINTS in program.effect_of(value):
                return False
            return program.only_shows(value, _CALLED_FOR_VALUE)
    return False


def only_in_main(last_line: Line) -> list[Edit]:
    [statement] = last_line
    assert isinstance(statement, ast.Expr)
    value, code = statement.value, text(statement)
    if isinstance(value, ast.IfExp) and tells_processes_apart(value.test):
        return []
    if isinstance(value, ast.Tuple | ast.IfExp | ast.Lambda):
        code = f"({code})"
    return [replace(statement, code + styled(module_of(statement), ' if __name__ == "__main__" else None'))]
