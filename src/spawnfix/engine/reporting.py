"""Turns the rules' problems into findings."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace

from spawnfix.analysis.program import Program, Project, fact
from spawnfix.codemods.registry import RULES, can_fire, rules_for_error
from spawnfix.codemods.rule import Problem, Rule
from spawnfix.documents.model import Document
from spawnfix.findings import Finding, Notice, Report
from spawnfix.syntax.ignores import is_ignored, names_ignored
from spawnfix.syntax.nodes import Source, program_of, source_of, span


@fact
def problems(main: Program, rule: Rule) -> list[Problem]:
    """What one rule finds in a document: in its cells, and in the scripts that they write."""
    found = (problem for program in main.project.programs for problem in rule.check(program))
    return [problem for problem in found if not is_ignored(problem.node, rule.name)]


def rules_to_run(project: Project) -> Iterator[Rule]:
    for name in RULES:
        if project.settings.enables(name) and any(can_fire(name, program) for program in project.programs):
            yield RULES[name]


def report(project: Project) -> Report:
    """One finding of a rule at a place, however many problems it has there: `sys.stdout = sys.stderr = None`."""
    findings: dict[object, Finding] = {}
    for rule in rules_to_run(project):
        for found in (finding_of(problem, rule) for problem in problems(project.main, rule)):
            findings.setdefault((found.rule, found.path, found.cell, found.line, found.column), found)
    in_order = sorted(findings.values(), key=lambda finding: (finding.cell or 0, finding.line, finding.column))
    document = project.document
    notices = [
        Notice(document.path, source.cell + 1 if document.is_notebook else None, error.line, error.message)
        for source in project.unparsed
        if (error := source.parsed.error)
    ]
    return Report(tuple(_with_evidence_first(in_order, document)), tuple(notices))


def finding_of(problem: Problem, rule: Rule) -> Finding:
    source, fix = source_of(problem.node), problem.fix
    first, last = span(problem.node)
    if hasattr(problem.node, "body") and "\n" in source.text[first:last]:
        last = source.text.index("\n", first)
    return Finding(
        source.path,
        source.cell + 1 if program_of(problem.node).document.is_notebook else None,
        *_line_and_column(source, first),
        *_line_and_column(source, last),
        rule.name,
        problem.message + _misspelt_ignore(problem),
        None if fix is None else "safe" if fix.safe else "unsafe",
        fix.title if fix else None,
    )


def _misspelt_ignore(problem: Problem) -> str:
    wrong = [name for name in names_ignored(problem.node) if name not in RULES]
    return f" The ignore comment names `{wrong[0]}`, which is not a rule." if wrong else ""


def _line_and_column(source: Source, offset: int) -> tuple[int, int]:
    line = bisect_right(source.line_starts, offset)
    return line, offset - source.line_starts[line - 1] + 1


def _with_evidence_first(findings: list[Finding], document: Document) -> list[Finding]:
    """A saved traceback is explained by the nearest finding above it of the rule that fits it best."""
    explained: dict[Finding, int] = {}
    reporting = [name for name in RULES if any(finding.rule == name for finding in findings)]
    for number, cell in enumerate(document.cells if findings else (), 1):
        for rule in rules_for_error("\n".join(cell.errors), reporting) if cell.errors else ():
            if above := [f for f in findings if f.rule == rule.name and (f.cell or 0) <= number]:
                explained.setdefault(above[-1], number)
                break
    first = [
        replace(f, message=f"{f.message} This explains the error saved in cell {n}.") for f, n in explained.items()
    ]
    return first + [finding for finding in findings if finding not in explained]
