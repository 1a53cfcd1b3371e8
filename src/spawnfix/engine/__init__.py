"""Runs the rules on a document, and applies their fixes until nothing changes. It does no I/O."""

from collections.abc import Iterator

from spawnfix.analysis.program import Project, Trees
from spawnfix.codemods.registry import RULES
from spawnfix.codemods.rule import Rule
from spawnfix.cures.remedy import Fix
from spawnfix.documents.model import Document, Files
from spawnfix.documents.nesting import room_to_recurse
from spawnfix.engine.reporting import finding_of, problems, report, rules_to_run
from spawnfix.engine.tidying import unused_new_imports
from spawnfix.engine.verify import BadFixError, verify_documents, verify_pass
from spawnfix.engine.workspace import Workspace
from spawnfix.findings import Finding, Outcome, Report
from spawnfix.settings import Settings

_MAX_PASSES = 100


@room_to_recurse()
def check(document: Document, settings: Settings, files: Files, trees: Trees | None = None) -> Report:
    """A cell whose text is in `trees` is not parsed again. Afterwards they are those of this document's cells."""
    project = Project(document, settings, files, trees)
    found = report(project)
    if trees is not None:
        trees.clear()
        trees.update((source.text, source) for source in project.sources)
    return found


@room_to_recurse()
def fix(document: Document, settings: Settings, files: Files) -> Outcome:
    """Each pass applies the fixes of the first rule that has any, so the result does not depend on chance."""
    workspace = Workspace(document, files)
    original = project = Project(document, settings, workspace)
    found = report(project)
    errors: dict[str, str] = {}
    for _ in range(_MAX_PASSES):
        rule, fixes = next(((r, f) for r, f in _fixes_by_rule(project) if r.name not in errors), (None, []))
        if rule is None:
            break
        try:
            workspace, project = _apply(workspace, project, rule, fixes)
        except BadFixError as error:
            errors[rule.name] = f"the fix for {rule.name} was dropped: {error}"
    else:
        return Outcome(found, found, (), ("the fixes did not settle, so none was kept",))
    if project is not original and (tidying := unused_new_imports(original, project)):
        workspace, _ = workspace.after([tidying])
        project = Project(workspace.document, settings, workspace)
    return _outcome(workspace, found, found if project is original else report(project), tuple(errors.values()))


@room_to_recurse()
def fix_one(document: Document, settings: Settings, files: Files, finding: Finding) -> Outcome:
    """Applies the fix of one finding, safe or not, as an editor's quick fix does."""
    workspace = Workspace(document, files)
    project = Project(document, settings, workspace)
    found, rule = report(project), RULES[finding.rule]
    for problem in problems(project.main, rule):
        here = finding_of(problem, rule)
        if problem.fix and (here.cell, here.line, here.column) == (finding.cell, finding.line, finding.column):
            try:
                workspace, project = _apply(workspace, project, rule, [problem.fix])
            except BadFixError as error:
                return Outcome(found, found, (), (f"the fix for {rule.name} was dropped: {error}",))
            return _outcome(workspace, found, report(project), ())
    return Outcome(found, found)


def fixable(found: Report, settings: Settings) -> list[Finding]:
    """The findings that `fix` sets out to cure."""
    return [each for each in found.findings if each.fix == "safe" or (each.fix and settings.unsafe_fixes)]


def _fixes_by_rule(project: Project) -> Iterator[tuple[Rule, list[Fix]]]:
    settings = project.settings
    for rule in rules_to_run(project):
        found = problems(project.main, rule)
        if fixes := [p.fix for p in found if p.fix and (p.fix.safe or settings.unsafe_fixes)]:
            yield rule, list(dict.fromkeys(fixes))


def _apply(workspace: Workspace, before: Project, rule: Rule, fixes: list[Fix]) -> tuple[Workspace, Project]:
    changed, applied = workspace.after(fixes)
    after = Project(changed.document, before.settings, changed)
    verify_pass(before, after, changed.touched_since(workspace), applied)
    if len(problems(after.main, rule)) >= len(problems(before.main, rule)):
        raise BadFixError("the finding is still there")
    return changed, after


def _outcome(workspace: Workspace, found: Report, remaining: Report, errors: tuple[str, ...]) -> Outcome:
    changes = workspace.changes()
    try:
        verify_documents(changes)
    except BadFixError as error:
        return Outcome(found, found, (), (*errors, f"the fixes were dropped: {error}"))
    return Outcome(found, remaining, changes, errors)
