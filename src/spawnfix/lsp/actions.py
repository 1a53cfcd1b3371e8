"""Code actions: which to offer, and the edit of the one that is chosen."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from lsprotocol import types

from spawnfix import engine
from spawnfix.batch.job import internal_error
from spawnfix.findings import Change, Finding, Outcome
from spawnfix.lsp.diagnostics import diagnostic
from spawnfix.lsp.edits import Abilities, NoEditError, workspace_edit
from spawnfix.lsp.ignoring import with_ignore_comment
from spawnfix.lsp.snapshot import Snapshot
from spawnfix.settings import Strategy

QUICK_FIX = "quickfix"
FIX_ALL = "source.fixAll.spawnfix"
FIX_NOTEBOOK = f"notebook.{FIX_ALL}"
_RULES_WITH_STRATEGIES = frozenset({"worker-in-main", "unpicklable-worker"})


class StaleError(Exception):
    """The document has changed since the action was offered."""


def offer(snapshot: Snapshot, params: types.CodeActionParams, abilities: Abilities) -> Iterator[types.CodeAction]:
    for action in _candidates(snapshot, params):
        if abilities.resolves and _can_create(snapshot, abilities):
            yield action
            continue
        # Only its edit tells whether a fix needs a new file.
        with suppress(NoEditError):
            edit = edit_of(snapshot, action.data, abilities)
            if not abilities.resolves:
                action.edit, action.data = edit, None
            yield action


def edit_of(snapshot: Snapshot, data: Any, abilities: Abilities) -> types.WorkspaceEdit:
    """`data` is what an action was offered with. Fixing all needs no finding, and so is never stale."""
    document, settings, files = snapshot.document, snapshot.settings, snapshot.files
    match data:
        case {"do": "all"}:
            changes = _changes(engine.fix(document, settings, files))
            if _creates(changes) and not _can_create(snapshot, abilities):
                changes = _without_new_files(snapshot) or changes
        case {"do": "ignore" | "fix" as what, "stamp": snapshot.stamp, "place": place}:
            finding = next((each for each in snapshot.report.findings if _place(each) == place), None)
            if finding is None:
                raise StaleError
            if what == "ignore":
                changes = _ignoring(snapshot, finding)
            else:
                chosen = replace(settings, strategy=Strategy(data["strategy"]))
                changes = _changes(engine.fix_one(document, chosen, files, finding))
        case _:
            raise StaleError
    return workspace_edit(snapshot, changes, abilities)


def _can_create(snapshot: Snapshot, abilities: Abilities) -> bool:
    return snapshot.has_folder and abilities.creates_files


def _creates(changes: Sequence[Change]) -> bool:
    return any(change.before is None for change in changes)


def _without_new_files(snapshot: Snapshot) -> Sequence[Change]:
    """The fixes of as many rules as can be had without one."""
    kept: frozenset[str] = frozenset()
    changes: Sequence[Change] = ()
    for rule in sorted({finding.rule for finding in engine.fixable(snapshot.report, snapshot.settings)}):
        tried = engine.fix(snapshot.document, replace(snapshot.settings, select=kept | {rule}), snapshot.files).changes
        if tried and not _creates(tried):
            kept, changes = kept | {rule}, tried
    return changes


def _candidates(snapshot: Snapshot, params: types.CodeActionParams) -> Iterator[types.CodeAction]:
    uri, only = params.text_document.uri, params.context.only
    findings = snapshot.report.findings
    first, last = params.range.start.line + 1, params.range.end.line + 1
    here = [f for f in findings if snapshot.buffer_of(f).uri == uri and f.line <= last and first <= f.end_line]
    fixable = engine.fixable(snapshot.report, snapshot.settings)
    kinds = []
    if here and _asks_for(only, QUICK_FIX):
        yield from _quick_fixes(snapshot, here)
        yield from _ignores(snapshot, here)
        kinds += [QUICK_FIX] if len(fixable) > 1 else []
    if only and _asks_for(only, FIX_NOTEBOOK) and snapshot.document.is_notebook:
        kinds.append(FIX_NOTEBOOK)
    # On saving, an editor asks every cell for this and applies all the answers, so only one cell may give any.
    elif _asks_for(only, FIX_ALL) and (not only or uri == _first_code(snapshot)):
        kinds.append(FIX_ALL)
    for kind in kinds if fixable else ():
        yield types.CodeAction("Fix all spawnfix problems", kind, data={"do": "all", "uri": snapshot.uri})


def _quick_fixes(snapshot: Snapshot, here: list[Finding]) -> Iterator[types.CodeAction]:
    settings = snapshot.settings
    cures = [(settings.strategy, finding) for finding in here]
    if rules := _RULES_WITH_STRATEGIES & {finding.rule for finding in here}:
        places = [_place(finding) for finding in here]
        for other in (each for each in Strategy if each not in (Strategy.AUTO, settings.strategy)):
            report = snapshot.check(replace(settings, strategy=other, select=rules))
            cures += [(other, finding) for finding in report.findings if _place(finding) in places]
    shown = {tuple(_place(finding)): finding for finding in here}
    seen = set()
    for strategy, cure in cures:
        if cure.fix_title and (cure.line, cure.fix_title) not in seen:
            seen.add((cure.line, cure.fix_title))
            title = cure.fix_title + " (unsafe)" * (cure.fix == "unsafe")
            action = _action(snapshot, shown[tuple(_place(cure))], title, do="fix", strategy=strategy.value)
            action.is_preferred = cure.fix == "safe" and strategy is settings.strategy
            yield action


def _ignores(snapshot: Snapshot, here: list[Finding]) -> Iterator[types.CodeAction]:
    for finding in {(finding.rule, finding.line): finding for finding in here}.values():
        if _commented(snapshot, finding):
            yield _action(snapshot, finding, f"Ignore {finding.rule} here", do="ignore")


def _ignoring(snapshot: Snapshot, finding: Finding) -> Sequence[Change]:
    cells, index = list(snapshot.document.cells), (finding.cell or 1) - 1
    cells[index] = replace(cells[index], source=_commented(snapshot, finding) or cells[index].source)
    return [Change(snapshot.document, replace(snapshot.document, cells=tuple(cells)))]


def _commented(snapshot: Snapshot, finding: Finding) -> str | None:
    source = snapshot.buffer_of(finding).source
    return with_ignore_comment(source, finding.line, finding.rule, ipython=snapshot.document.is_notebook)


def _action(snapshot: Snapshot, finding: Finding, title: str, **what: str) -> types.CodeAction:
    data = {**what, "uri": snapshot.uri, "stamp": snapshot.stamp, "place": _place(finding)}
    return types.CodeAction(title, QUICK_FIX, [diagnostic(finding, snapshot.buffer_of(finding))], data=data)


def _changes(outcome: Outcome) -> Sequence[Change]:
    if outcome.internal_errors and not outcome.changes:
        raise NoEditError(internal_error(outcome.internal_errors[0]))
    return outcome.changes


def _place(finding: Finding) -> list[object]:
    """A list, as it comes back from JSON."""
    return [finding.rule, finding.cell or 0, finding.line, finding.column]


def _first_code(snapshot: Snapshot) -> str | None:
    pairs = zip(snapshot.document.cells, snapshot.buffers, strict=True)
    return next((buffer.uri for cell, buffer in pairs if cell.is_python), None)


def _asks_for(only: Sequence[str] | None, kind: str) -> bool:
    return not only or any(f"{kind}.".startswith(f"{wanted}.") or not wanted for wanted in only)
