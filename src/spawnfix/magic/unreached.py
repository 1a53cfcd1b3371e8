"""A cell that failed for a reason of its own counts only as far as it ran."""

import ast
from dataclasses import replace

from spawnfix.codemods.registry import rules_for_error
from spawnfix.documents.model import Files
from spawnfix.documents.nesting import room_to_recurse
from spawnfix.documents.syntax import parse
from spawnfix.engine.reporting import report
from spawnfix.magic.hint import WAITED
from spawnfix.magic.kernel import KernelNotebook
from spawnfix.program import Program
from spawnfix.project.entry import OutOfStepsError
from spawnfix.project.project import Project
from spawnfix.syntax.nodes import Definition, source_of

_MARK = "# did not run: "


@room_to_recurse()
def without_unreached(now: KernelNotebook, files: Files) -> KernelNotebook:
    """Cuts the failed cells short. One that a fix may be about stays whole, because it is to run again."""
    if not any(cell.failed_line for cell in now.cells):
        return now
    notebook = Program(Project(now.document, now.settings, files))
    findings = report(notebook).findings
    rules = {finding.rule for finding in findings}
    try:
        whole = _launching_cells(notebook) | {(finding.cell or 1) - 1 for finding in findings}
    except OutOfStepsError:
        return now
    cells = list(now.document.cells)
    for index, cell in enumerate(now.cells):
        if not cell.failed_line or not cell.error or index in whole or WAITED.match(cell.error):
            continue
        if rules.isdisjoint(rule.name for rule in rules_for_error(cell.error)):
            cells[index] = replace(cells[index], source=_up_to(cell.source, cell.failed_line), errors=())
    return replace(now, document=replace(now.document, cells=tuple(cells)))


def _launching_cells(notebook: Program) -> set[int]:
    found = set()
    for launch in notebook.launches():
        for run in launch.runs:
            found |= {source_of(at).cell for at in (run.at, *run.starts) if at}
    return found


def _up_to(source: str, failed_line: int) -> str:
    """Turns the statements that did not run into comments, so that a corrected copy of the cell loses none of them."""
    parsed = parse(source, ipython=True)
    if parsed.tree is None or parsed.cell_magic:
        return source
    last_line_run = 0
    for statement in parsed.tree.body:
        shares_line = statement.lineno <= last_line_run
        if not shares_line and not _has_run(statement, failed_line):
            lines = source.split("\n")
            commented = [_MARK + line if line else "" for line in lines[last_line_run:]]
            return "\n".join([*lines[:last_line_run], *commented])
        last_line_run = statement.end_lineno or statement.lineno
    return source


def _has_run(statement: ast.stmt, failed_line: int) -> bool:
    """A loop or a `with` counts once it has begun, because it may have bound names before it failed."""
    if "body" in statement._fields and not isinstance(statement, Definition):
        return statement.lineno < failed_line
    return (statement.end_lineno or statement.lineno) < failed_line
