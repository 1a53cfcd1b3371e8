"""A cell that failed for a reason of its own counts only as far as it ran."""

from dataclasses import replace

from spawnfix.codemods.registry import rules_for_error
from spawnfix.documents.model import Files
from spawnfix.documents.syntax import parse
from spawnfix.engine.reporting import report
from spawnfix.magic.hint import WAITED
from spawnfix.magic.kernel import KernelNotebook
from spawnfix.old import launches
from spawnfix.project.project import Project
from spawnfix.syntax.nodes import Definition, source_of

_MARK = "# did not run: "


def without_unreached(now: KernelNotebook, files: Files) -> KernelNotebook:
    """A cell that a fix may be about stays whole, because it is to run again."""
    if not any(cell.failed_line for cell in now.cells):
        return now
    project = Project(now.document, now.settings, files)
    findings = report(project).findings
    rules = {finding.rule for finding in findings}
    runs = [run for launch in launches(project.main_program) for run in launch.runs]
    whole = {(finding.cell or 1) - 1 for finding in findings}
    whole |= {source_of(at).cell for run in runs for at in (run.at, *run.starts, *run.lookups) if at}
    cells = list(now.document.cells)
    for index, cell in enumerate(now.cells):
        if not cell.failed_line or not cell.error or index in whole or WAITED.match(cell.error):
            continue
        if rules.isdisjoint(rule.name for rule in rules_for_error(cell.error)):
            cells[index] = replace(cells[index], source=_up_to(cell.source, cell.failed_line), errors=())
    return replace(now, document=replace(now.document, cells=tuple(cells)))


def _up_to(source: str, failed_line: int) -> str:
    """The rest becomes comments, so that a corrected copy of the cell loses none of it."""
    parsed = parse(source, ipython=True)
    body = parsed.tree.body if parsed.tree and not parsed.cell_magic else []
    ran = 0
    for statement in body:
        end = statement.end_lineno or statement.lineno
        # A loop or a `with` may have bound names before it failed.
        is_block = hasattr(statement, "body") and not isinstance(statement, Definition)
        if end < failed_line or (is_block and statement.lineno < failed_line):
            ran = end
        elif statement.lineno > ran:
            lines = source.split("\n")
            return "\n".join([*lines[:ran], *(line and _MARK + line for line in lines[ran:])])
        else:  # it shares its line with one that ran
            ran = end
    return source
