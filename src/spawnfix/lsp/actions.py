"""Code actions: which to offer, and the edit of the one that is chosen."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from lsprotocol import types

from spawnfix import engine
from spawnfix.batch.job import rule_crashes
from spawnfix.findings import Change, Finding, Outcome
from spawnfix.lsp.checking import CheckedDocument
from spawnfix.lsp.diagnostics import finding_diagnostic
from spawnfix.lsp.edits import Abilities, NoEditError, workspace_edit
from spawnfix.lsp.ignoring import with_ignore_comment
from spawnfix.output.text import internal_error
from spawnfix.settings import Strategy

QUICK_FIX = "quickfix"
FIX_ALL = "source.fixAll.spawnfix"
FIX_NOTEBOOK = f"notebook.{FIX_ALL}"
SHOW_NOTES = "spawnfix.showNotes"
_RULES_WITH_STRATEGIES = frozenset({"worker-in-main", "unpicklable-worker"})


class StaleError(Exception):
    """The document has changed since the action was offered."""


class Effect(NamedTuple):
    edit: types.WorkspaceEdit
    command: types.Command | None = None
    """This shows what the user has to know. An editor runs it after the edit, and not for an action only looked at."""


def offer(checked: CheckedDocument, params: types.CodeActionParams, abilities: Abilities) -> Iterator[types.CodeAction]:
    """Yields the actions for a range that this editor can carry out."""
    for action in _candidates(checked, params):
        if abilities.resolves and _can_create_files(checked, abilities):
            yield action
            continue
        # Only its edit tells whether a fix needs a new file.
        try:
            edit, command = effect_of(checked, action.data, abilities)
        except NoEditError:
            continue
        if not abilities.resolves:
            action.edit, action.command = edit, command
            action.data = None
        yield action


def effect_of(checked: CheckedDocument, data: Any, abilities: Abilities) -> Effect:
    """Returns what the action does that was offered with `data`. Fixing all needs no finding, so is never stale."""
    match data:
        case {"do": "all"}:
            outcome = _fix_all(checked, abilities)
        case {"do": "ignore", "stamp": checked.stamp, "place": place}:
            return Effect(workspace_edit(checked, _ignore(checked, _finding_at(checked, place)), abilities))
        case {"do": "fix", "stamp": checked.stamp, "place": place}:
            finding = _finding_at(checked, place)
            settings = replace(checked.settings, strategy=Strategy(data["strategy"]))
            outcome = engine.fix_one(checked.document, settings, checked.files, finding)
        case _:
            raise StaleError
    edit = workspace_edit(checked, _changes_of(outcome), abilities)
    if not outcome.notes:
        return Effect(edit)
    return Effect(edit, types.Command("Show the fix's notes", SHOW_NOTES, arguments=list(outcome.notes)))


def _finding_at(checked: CheckedDocument, place: object) -> Finding:
    for finding in checked.report.findings:
        if _place(finding) == place:
            return finding
    raise StaleError


def _fix_all(checked: CheckedDocument, abilities: Abilities) -> Outcome:
    outcome = engine.fix(checked.document, checked.settings, checked.files)
    if _creates_files(outcome.changes) and not _can_create_files(checked, abilities):
        return _fixes_without_new_files(checked) or outcome
    return outcome


def _fixes_without_new_files(checked: CheckedDocument) -> Outcome | None:
    """Returns the fixes of as many rules as need no new file."""
    kept_rules: frozenset[str] = frozenset()
    kept = None
    rules = {finding.rule for finding in engine.fixable(checked.report, checked.settings)}
    for rule in sorted(rules):
        settings = replace(checked.settings, select=kept_rules | {rule})
        outcome = engine.fix(checked.document, settings, checked.files)
        if outcome.changes and not _creates_files(outcome.changes):
            kept_rules |= {rule}
            kept = outcome
    return kept


def _ignore(checked: CheckedDocument, finding: Finding) -> Sequence[Change]:
    source = _source_with_ignore_comment(checked, finding)
    if source is None:
        return []
    cells = list(checked.document.cells)
    index = (finding.cell or 1) - 1
    cells[index] = replace(cells[index], source=source)
    return [Change(checked.document, replace(checked.document, cells=tuple(cells)))]


def _changes_of(outcome: Outcome) -> Sequence[Change]:
    errors = [*outcome.internal_errors, *rule_crashes(outcome)]
    if errors and not outcome.changes:
        raise NoEditError(internal_error(errors[0]))
    return outcome.changes


def _can_create_files(checked: CheckedDocument, abilities: Abilities) -> bool:
    return checked.has_folder and abilities.creates_files


def _creates_files(changes: Sequence[Change]) -> bool:
    return any(change.before is None for change in changes)


def _candidates(checked: CheckedDocument, params: types.CodeActionParams) -> Iterator[types.CodeAction]:
    wanted_kinds = params.context.only
    findings = _findings_in_range(checked, params)
    fixable = engine.fixable(checked.report, checked.settings)
    if findings and _is_wanted(QUICK_FIX, wanted_kinds):
        yield from _quick_fixes(checked, findings)
        yield from _ignore_actions(checked, findings)
        if len(fixable) > 1:
            yield _fix_all_action(checked, QUICK_FIX)
    if not fixable:
        return
    if not wanted_kinds:
        yield _fix_all_action(checked, FIX_ALL)
    elif checked.document.is_notebook and _is_wanted(FIX_NOTEBOOK, wanted_kinds):
        yield _fix_all_action(checked, FIX_NOTEBOOK)
    elif _is_wanted(FIX_ALL, wanted_kinds) and params.text_document.uri == _first_python_cell(checked):
        # On saving, an editor asks every cell for this and applies all the answers, so only one cell may give any.
        yield _fix_all_action(checked, FIX_ALL)


def _findings_in_range(checked: CheckedDocument, params: types.CodeActionParams) -> list[Finding]:
    first_line = params.range.start.line + 1
    last_line = params.range.end.line + 1
    findings = []
    for finding in checked.report.findings:
        overlaps = finding.line <= last_line and first_line <= finding.end_line
        if overlaps and checked.buffer_of(finding).uri == params.text_document.uri:
            findings.append(finding)
    return findings


def _quick_fixes(checked: CheckedDocument, findings: list[Finding]) -> Iterator[types.CodeAction]:
    """Yields one action for each different fix, those of the configured strategy first."""
    shown_at = {tuple(_place(finding)): finding for finding in findings}
    offered = set()
    for strategy, finding in _findings_by_strategy(checked, findings):
        shown = shown_at.get(tuple(_place(finding)))
        if shown is None or not finding.fix_title or (finding.line, finding.fix_title) in offered:
            continue
        offered.add((finding.line, finding.fix_title))
        title = finding.fix_title
        if finding.fix == "unsafe":
            title += " (unsafe)"
        action = _finding_action(checked, shown, title, do="fix", strategy=strategy.value)
        action.is_preferred = finding.fix == "safe" and strategy is checked.settings.strategy
        yield action


def _findings_by_strategy(checked: CheckedDocument, findings: list[Finding]) -> Iterator[tuple[Strategy, Finding]]:
    """Yields these findings, and then what their rules find under each other strategy."""
    configured = checked.settings.strategy
    for finding in findings:
        yield configured, finding
    rules = _RULES_WITH_STRATEGIES & {finding.rule for finding in findings}
    if not rules:
        return
    for strategy in Strategy:
        if strategy not in (Strategy.AUTO, configured):
            for finding in checked.check(replace(checked.settings, strategy=strategy, select=rules)).findings:
                yield strategy, finding


def _ignore_actions(checked: CheckedDocument, findings: list[Finding]) -> Iterator[types.CodeAction]:
    one_for_each_line = {(finding.rule, finding.line): finding for finding in findings}
    for finding in one_for_each_line.values():
        if _source_with_ignore_comment(checked, finding):
            yield _finding_action(checked, finding, f"Ignore {finding.rule} here", do="ignore")


def _source_with_ignore_comment(checked: CheckedDocument, finding: Finding) -> str | None:
    source = checked.buffer_of(finding).source
    return with_ignore_comment(source, finding.line, finding.rule, ipython=checked.document.is_notebook)


def _fix_all_action(checked: CheckedDocument, kind: str) -> types.CodeAction:
    return types.CodeAction("Fix all spawnfix problems", kind, data={"do": "all", "uri": checked.uri})


def _finding_action(checked: CheckedDocument, finding: Finding, title: str, **what: str) -> types.CodeAction:
    data = {**what, "uri": checked.uri, "stamp": checked.stamp, "place": _place(finding)}
    return types.CodeAction(title, QUICK_FIX, [finding_diagnostic(finding, checked.buffer_of(finding))], data=data)


def _place(finding: Finding) -> list[object]:
    """Returns what tells a finding from the others. It is a list, because it comes back through JSON."""
    return [finding.rule, finding.cell or 0, finding.line, finding.column]


def _first_python_cell(checked: CheckedDocument) -> str | None:
    for cell, buffer in zip(checked.document.cells, checked.buffers, strict=True):
        if cell.is_python:
            return buffer.uri
    return None


def _is_wanted(kind: str, wanted_kinds: Sequence[str] | None) -> bool:
    """Returns whether the editor asks for this kind, for one above it such as `source.fixAll`, or for any."""
    if not wanted_kinds or "" in wanted_kinds:
        return True
    return any(f"{kind}.".startswith(f"{wanted}.") for wanted in wanted_kinds)
