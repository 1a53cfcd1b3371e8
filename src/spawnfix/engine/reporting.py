"""Turns the rules' problems into findings."""

from dataclasses import replace

from spawnfix.codemods.registry import RULES, rules_for_error
from spawnfix.codemods.rule import Problem, Rule
from spawnfix.documents.model import Document
from spawnfix.engine.both_ways import worse_verdicts
from spawnfix.engine.checking import all_problems, crashes
from spawnfix.engine.evidence import fit_of
from spawnfix.engine.other_files import launching_elsewhere
from spawnfix.engine.places import place_of
from spawnfix.engine.verdicts import OUT_OF_STEPS, verdicts, without_caller
from spawnfix.engine.ways import place_in_document, way_in_words
from spawnfix.findings import Finding, Notice, Report
from spawnfix.processes.command_words import names_launcher
from spawnfix.program import Program
from spawnfix.syntax.ignores import names_ignored
from spawnfix.syntax.nodes import as_seen_from, source_of, where

_CORE_WORDS = ("Pool", "Process", "spawn", "DataLoader", "Trainer")


def report(program: Program) -> Report:
    """Gives one finding of a rule at a place, however many problems it has there: `sys.stdout = sys.stderr = None`."""
    findings: dict[object, Finding] = {}
    for rule, problems in all_problems(program):
        for problem in problems:
            found = finding_of(program, problem, rule)
            findings.setdefault((found.rule, *place_of(problem.node)[:4]), found)
    in_order = sorted(findings.values(), key=lambda finding: (finding.cell or 0, finding.line, finding.column))
    errors = crashes(program)
    launches = [launch for entry in (program, *program.scripts) for launch in verdicts(entry, errors)]
    if program.cells:
        launches = worse_verdicts(program, launches, verdicts(program.cells, errors))
    for entry in filter(names_launcher, (program, *program.scripts)):
        from spawnfix.engine.command_verdicts import command_verdicts

        launches += command_verdicts(entry)
    return Report(
        tuple(_with_evidence_first(in_order, program.document)),
        _notices(program),
        tuple(launches),
        tuple(errors),
        without_caller(program, launches),
        fit_of(program, in_order),
    )


def _notices(program: Program) -> tuple[Notice, ...]:
    found = []
    document = program.document
    for source in program.project.unparsed:
        if error := source.parsed.error:
            found.append(
                Notice(document.path, source.cell + 1 if document.is_notebook else None, error.line, error.message)
            )
    for source in program.project.foreign:
        if any(word in source.text for word in program.launchers.search_words + _CORE_WORDS):
            found.append(Notice(document.path, source.cell + 1, 1, "it stands under a magic that is not known"))
    if any(map(_has_left_code_unchecked, program.document_entries)):
        found.append(Notice(document.path, None, 1, OUT_OF_STEPS))
    elif beyond := [path for path in program.project.too_far if not program.project.is_in_run(path)]:
        found.append(Notice(document.path, None, 1, f"it may launch through {beyond[0]}, which is too far to follow"))
    return tuple(found)


def _has_left_code_unchecked(program: Program) -> bool:
    """A launch that the entry could not follow into another file is still judged, if that file is checked too."""
    if not program.is_out_of_steps:
        return False
    if program.lighter is None or _has_left_code_unchecked(program.lighter):
        return True
    return bool(launching_elsewhere(program))


def finding_of(program: Program, problem: Problem, rule: Rule) -> Finding:
    node, message = problem.node, problem.message + way_in_words(problem) + _misspelt_ignore(problem)
    if program.settings.shows_one_document and source_of(node).path != program.document.path:
        node, message = place_in_document(program, problem), f"At {where(node)}: {message}"
    message = as_seen_from(source_of(node).path, message)
    if problem.fix is None:
        return Finding(*place_of(node), rule.name, message, None)
    return Finding(*place_of(node), rule.name, message, "safe" if problem.fix.safe else "unsafe", problem.fix.title)


def _misspelt_ignore(problem: Problem) -> str:
    wrong = [name for name in names_ignored(problem.node) if name not in RULES]
    return f" The ignore comment names `{wrong[0]}`, which is not a rule." if wrong else ""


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
