"""Runs the rules on a document, and applies their fixes until nothing changes. It does no I/O."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from spawnfix.codemods.registry import RULES
from spawnfix.codemods.rule import Problem, Rule
from spawnfix.cures.remedy import Fix
from spawnfix.documents.model import Document, Files
from spawnfix.documents.nesting import room_to_recurse
from spawnfix.engine.both_ways import CELLS_RULE
from spawnfix.engine.checking import all_problems, check_of, describe, problems
from spawnfix.engine.reporting import finding_of, report
from spawnfix.engine.verify import BadFixError, verify_documents, verify_pass
from spawnfix.engine.workspace import Workspace
from spawnfix.findings import Finding, Outcome, Report
from spawnfix.program import Program
from spawnfix.project.cache import ModuleCache
from spawnfix.project.project import History, Project, Trees
from spawnfix.settings import Settings
from spawnfix.syntax.nodes import source_of

_MAX_PASSES = 100
_UNSETTLED = "the fixes did not settle, so none was kept"


@dataclass(frozen=True)
class _Wanted:
    """The fixes that are to be applied."""

    unsafe: bool
    rules: tuple[str, ...] | None = None
    """With None, those of every rule and launch are."""
    launches: frozenset[object] = frozenset()
    """These are keys."""

    def covers(self, rule: Rule, problem: Problem) -> bool:
        if self.rules is None:
            return True
        return rule.name in self.rules and any(launch.key in self.launches for launch in problem.launches)


@room_to_recurse()
def check(
    document: Document,
    settings: Settings,
    files: Files,
    trees: Trees | None = None,
    *,
    cache: ModuleCache | None = None,
    is_in_run: Callable[[Path], bool] = lambda path: False,
) -> Report:
    """A cell whose text is in `trees` is not parsed again. Afterwards they are those of this document's cells."""
    project = Project(document, settings, files, trees, cache, is_in_run)
    found = report(Program(project))
    if trees is not None:
        trees.clear()
        trees.update((source.text, source) for source in project.sources)
    return found


@room_to_recurse()
def fix(
    document: Document,
    settings: Settings,
    files: Files,
    *,
    cache: ModuleCache | None = None,
    is_in_run: Callable[[Path], bool] = lambda path: False,
) -> Outcome:
    """Each pass applies the fixes of the first rule that has any, so the result does not depend on chance."""
    workspace = Workspace(document, files)
    original = program = Program(Project(document, settings, workspace, None, cache, is_in_run))
    found = report(program)
    errors: dict[str, str] = {}
    notes: list[str] = []
    if _next_fixes(program, _Wanted(settings.unsafe_fixes), errors)[0]:
        workspace, program = _migrated(workspace, program)
    unfixed = program
    settled = _settled(workspace, program, _Wanted(settings.unsafe_fixes), errors, notes)
    if settled is None:
        return Outcome(found, found, (), (_UNSETTLED,))
    workspace, program = settled
    if program is unfixed and (program is original or errors):
        # A migration alone is no reason to change a file.
        return Outcome(found, found, (), tuple(errors.values()))
    workspace, program = _tidied(workspace, original, program)
    # Only a stored notebook can lose a cell. Those of an editor or a kernel belong to their front end.
    if document.data is not None and (shorter := workspace.without_emptied_cells()):
        workspace, program = shorter, _program_in(shorter, program)
    return _outcome(workspace, found, report(program), tuple(errors.values()), notes)


@room_to_recurse()
def fix_one(document: Document, settings: Settings, files: Files, finding: Finding) -> Outcome:
    """Applies the fix of one finding, safe or not, as an editor's quick fix does.

    If that makes a launch spawn, or start its first child, the fixes that its children then need are applied too.
    They cannot wait for another quick fix, since the code no longer shows what the children are owed.
    """
    workspace = Workspace(document, files)
    original = program = Program(Project(document, settings, workspace))
    found, rule = report(program), RULES[finding.rule]
    before = problems(program, rule.name)
    for number, problem in enumerate(before):
        here = finding_of(program, problem, rule)
        is_there = (here.cell, here.line, here.column) == (finding.cell, finding.line, finding.column)
        # Several faults in other files can be shown at one call.
        is_same = source_of(problem.node).path == document.path or finding.message.startswith(here.message)
        if problem.fix and is_there and is_same:
            wanted = problem.fix
            migrated, anew = _migrated(workspace, program)
            after = problems(anew, rule.name)
            if len(after) == len(before) and (same_fix := after[number].fix):
                workspace, program, wanted = migrated, anew, same_fix
            errors: dict[str, str] = {}
            notes: list[str] = []
            try:
                workspace, program = _one_pass(workspace, program, rule, [wanted], notes)
            except BadFixError as error:
                return Outcome(found, found, (), (f"the fix for {rule.name} was dropped: {error}",))
            follow_up = _follow_up(program, rule, wanted)
            settled = _settled(workspace, program, follow_up, errors, notes)
            if settled is None:
                return Outcome(found, found, (), (_UNSETTLED,))
            workspace, with_history = settled
            workspace, program = _tidied(workspace, original, with_history)
            notes += _forgotten(with_history, program, follow_up)
            return _outcome(workspace, found, report(program), tuple(errors.values()), notes)
    return Outcome(found, found)


def fixable(found: Report, settings: Settings) -> list[Finding]:
    """Returns the findings that `fix` sets out to cure."""
    return [each for each in found.findings if each.fix == "safe" or (each.fix and settings.unsafe_fixes)]


def _follow_up(program: Program, rule: Rule, picked: Fix) -> _Wanted:
    """A launch that still has a fault of the picked rule is not yet revived. The fix of its last one does that."""
    from spawnfix.cures.spawning import LATER_RULES

    past = program.project.history
    broken = {launch.key for problem in problems(program, rule.name) for launch in problem.launches}
    launches = past.switched | (past.revived - broken)
    return _Wanted(program.settings.unsafe_fixes or not picked.safe, LATER_RULES if launches else (), launches)


def _forgotten(with_history: Program, without: Program, follow_up: _Wanted) -> Iterator[str]:
    """Yields a note for each fault that the follow-up has left, and that no later check will find."""
    for name in follow_up.rules or ():
        rule = RULES[name]
        if not any(follow_up.covers(rule, problem) for problem in problems(without, name)):
            for problem in problems(with_history, name):
                if follow_up.covers(rule, problem):
                    message = finding_of(with_history, problem, rule).message
                    yield f"this was not fixed, and will not be reported again: {message}"


def _settled(
    workspace: Workspace, program: Program, wanted: _Wanted, errors: dict[str, str], notes: list[str]
) -> tuple[Workspace, Program] | None:
    """Applies the wanted fixes until none is left, and adds to the errors and notes. Returns None if they never end."""
    for _ in range(_MAX_PASSES):
        rule, fixes = _next_fixes(program, wanted, errors)
        if rule is None:
            return workspace, program
        try:
            workspace, program = _one_pass(workspace, program, rule, fixes, notes)
        except BadFixError as error:
            errors[rule.name] = f"the fix for {rule.name} was dropped: {error}"
    return None


def _one_pass(
    workspace: Workspace, program: Program, rule: Rule, fixes: list[Fix], notes: list[str]
) -> tuple[Workspace, Program]:
    revived = _revived_by(program, rule, fixes)
    workspace, program, applied = _apply(workspace, program, rule, fixes)
    notes += [each.note for each in applied]
    switched = frozenset(key for each in applied for key in each.switched)
    if revived or switched:
        past = program.project.history
        program = _program_in(workspace, program, History(past.revived | revived, past.switched | switched))
    return workspace, program


def _tidied(workspace: Workspace, original: Program, program: Program) -> tuple[Workspace, Program]:
    """Returns the result as a later run will see it, without the imports that the fixes have left unused."""
    from spawnfix.engine.tidying import needless_imports

    if program.project.history != History():
        program = _program_in(workspace, program, History())
    if tidying := needless_imports(original, program):
        workspace, _ = workspace.after([tidying])
        program = _program_in(workspace, program)
    return workspace, program


def _next_fixes(program: Program, wanted: _Wanted, failed: dict[str, str]) -> tuple[Rule | None, list[Fix]]:
    for rule, found in _in_turn(program):
        fixes = [problem.fix for problem in found if problem.fix and wanted.covers(rule, problem)]
        allowed = [each for each in fixes if each.safe or wanted.unsafe]
        if allowed and rule.name not in failed:
            return rule, list(dict.fromkeys(allowed))
    return None, []


def _in_turn(program: Program) -> Iterator[tuple[Rule, list[Problem]]]:
    """A script's cells are cured before it gets its guard, which then has nothing left to hand over."""
    for rule, found in all_problems(program):
        if program.cells and rule.name == "missing-main-guard":
            yield RULES[CELLS_RULE], list(check_of(program.cells, CELLS_RULE).problems)
        yield rule, found


def _revived_by(program: Program, rule: Rule, fixes: list[Fix]) -> frozenset[object]:
    if not rule.revives_launches:
        return frozenset()
    cured = [problem for problem in problems(program, rule.name) if problem.fix in fixes]
    return frozenset(launch.key for problem in cured for launch in problem.launches)


def _migrated(workspace: Workspace, program: Program) -> tuple[Workspace, Program]:
    """Replaces the machinery of format 1. If the user has so changed it that this fails, it stays, and works."""
    from spawnfix.cures.migration import migration_fix

    with suppress(BadFixError):
        if migration := migration_fix(program):
            return _carry_out(workspace, program, [migration])[:2]
    return workspace, program


def _carry_out(workspace: Workspace, before: Program, fixes: list[Fix]) -> tuple[Workspace, Program, list[Fix]]:
    for program in before.document_entries:
        program.renew_budget()
    try:
        changed, applied = workspace.after(fixes)
        after = _program_in(changed, before)
        verify_pass(before.cells or before, after.cells or after, changed.touched_since(workspace), applied)
    except BadFixError:
        raise
    except Exception as error:
        raise BadFixError(describe(error)) from error
    return changed, after, applied


def _apply(workspace: Workspace, before: Program, rule: Rule, fixes: list[Fix]) -> tuple[Workspace, Program, list[Fix]]:
    changed, after, applied = _carry_out(workspace, before, fixes)
    for program in after.document_entries:
        if crash := check_of(program, rule.name).crash:
            raise BadFixError(f"the result could not be checked ({crash})")
    if len(problems(after, rule.name)) >= len(problems(before, rule.name)) and not _cures_cells(before, after, rule):
        raise BadFixError("the finding is still there")
    return changed, after, applied


def _cures_cells(before: Program, after: Program, rule: Rule) -> bool:
    """Such a fix may bring out a problem of the script, for which that of its cells had stood."""
    old, new = (len(check_of(each.cells, rule.name).problems) if each.cells else 0 for each in (before, after))
    return new < old


def _program_in(workspace: Workspace, earlier: Program, history: History | None = None) -> Program:
    project = earlier.project.with_document(workspace.document, workspace)
    if history is not None:
        project.history = history
    return Program(project)


def _outcome(
    workspace: Workspace, found: Report, remaining: Report, errors: tuple[str, ...], notes: list[str]
) -> Outcome:
    changes = workspace.changes()
    try:
        verify_documents(changes)
    except BadFixError as error:
        return Outcome(found, found, (), (*errors, f"the fixes were dropped: {error}"))
    return Outcome(found, remaining, changes, errors, tuple(dict.fromkeys(filter(None, notes))))
