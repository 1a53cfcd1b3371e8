"""Runs each rule on a document by itself, so that a fault in one costs no other its findings."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from spawnfix.codemods.registry import RULES, can_fire
from spawnfix.codemods.rule import Problem, Rule
from spawnfix.engine.both_ways import CELLS_RULE, is_cured_with_cells
from spawnfix.engine.other_files import file_of, other_files
from spawnfix.engine.places import place_of
from spawnfix.engine.ways import steps_in_document
from spawnfix.program import Program
from spawnfix.project.entry import Form, OutOfStepsError
from spawnfix.syntax.facts import fact
from spawnfix.syntax.ignores import is_ignored
from spawnfix.syntax.nodes import source_of
from spawnfix.triggers import TRIGGERS

_GENERATED = re.compile(r"(?im)^#.*(@generated|generated.*do not edit|do not edit.*generated)")


@dataclass(frozen=True)
class Check:
    """What one rule made of one entry."""

    problems: tuple[Problem, ...] = ()
    ignored: tuple[Problem, ...] = ()
    crash: str | None = None
    """The rule raised this, which is a bug in spawnfix."""


@fact
def check_of(program: Program, name: str) -> Check:
    """Returns no problem if the entry's budget runs out, because the rule may have seen only half of one."""
    if program.form is Form.MARIMO or not program.settings.enables(name):
        return Check()
    if program.is_script_in_kernel and name != CELLS_RULE:
        return Check()
    if not TRIGGERS[name].follows_imports and program.alone is not program:
        return check_of(program.alone, name)
    try:
        found = list(RULES[name].check(program)) if can_fire(name, program) else []
    except OutOfStepsError:
        program.grant_reserve()
        simpler = program.lighter or (program.bare if TRIGGERS[name].works_bare else None)
        return check_of(simpler, name) if simpler else Check()
    except Exception as error:
        return Check(crash=describe(error))
    found = list(map(_in_generated_file, found))
    ignored = tuple(problem for problem in found if _is_silenced(program, name, problem))
    return Check(tuple(problem for problem in found if problem not in ignored), ignored)


def _is_silenced(program: Program, name: str, problem: Problem) -> bool:
    nodes = [problem.node]
    if source_of(problem.node).path != program.document.path:
        if not program.project.files.enables(source_of(problem.node).path, name):
            return True
        nodes += steps_in_document(program, problem)
    return any(is_ignored(node, name) for node in nodes)


def _in_generated_file(problem: Problem) -> Problem:
    source = source_of(problem.node)
    if problem.fix is None or not _GENERATED.search("\n".join(source.text.split("\n", 5)[:5])):
        return problem
    if source.in_notebook and not source.parsed.cell_magic:
        return problem
    message = f"{problem.message} This file says that it is generated, so mend its source."
    return replace(problem, message=message, fix=replace(problem.fix, safe=False))


def describe(error: Exception) -> str:
    """Returns the words for a fault of spawnfix's own, or raises it again if its traceback is wanted."""
    if isinstance(error, OutOfStepsError):
        return "the analysis ran out of steps"
    if os.environ.get("SPAWNFIX_TRACEBACK"):
        raise error
    return f"{type(error).__name__}: {error}"


def problems(document: Program, name: str) -> list[Problem]:
    """Returns what one rule finds in a document, in the scripts that its cells write, and in what they lead to."""
    found = []
    for program in document.document_entries:
        found += [_as_its_file_has_it(program, name, problem) for problem in check_of(program, name).problems]
    if document.cells:
        of_cells = check_of(document.cells, CELLS_RULE).problems
        found = [problem for problem in found if not is_cured_with_cells(name, problem, of_cells)]
    for program in document.document_entries:
        for other in () if program.is_script_in_kernel else other_files(program):
            theirs = check_of(other.program, name).problems if name in other.rules else ()
            found += [
                each for each in theirs if other.concerns_document(name, each) and not _is_silenced(program, name, each)
            ]
    return found


def _as_its_file_has_it(program: Program, name: str, problem: Problem) -> Problem:
    """A fault that another file has for every caller gets the cure which that file's own check gives it."""
    other = file_of(program, problem.node)
    for own in check_of(other, name).problems if other else ():
        if place_of(own.node) == place_of(problem.node):
            return replace(problem, message=own.message, fix=own.fix)
    return problem


def all_problems(document: Program) -> Iterator[tuple[Rule, list[Problem]]]:
    """Yields the rules that find something, in the order in which their fixes are applied."""
    for name in RULES:
        if found := problems(document, name):
            yield RULES[name], found


def crashes(document: Program) -> list[str]:
    found = []
    for name in RULES:
        others = [
            other.program
            for program in document.document_entries
            for other in other_files(program)
            if name in other.rules
        ]
        for program in (*document.document_entries, *others):
            if crash := check_of(program, name).crash:
                found.append(f"the rule {name} failed ({crash})")
    return list(dict.fromkeys(found))
