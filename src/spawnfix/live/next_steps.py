"""What the user has to do in the kernel once a fix stands in the cells."""

import ast
import os
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path, PureWindowsPath

from spawnfix import engine, support
from spawnfix.codemods.registry import rules_for_error
from spawnfix.documents.model import Document, Files
from spawnfix.documents.nesting import room_to_recurse
from spawnfix.documents.syntax import MagicCall
from spawnfix.engine.workspace import Workspace
from spawnfix.findings import Finding, Outcome
from spawnfix.live.notebook import LiveNotebook, code_cells_of
from spawnfix.live.reruns import reruns_after_fix
from spawnfix.live.situation import Situation
from spawnfix.program import Program
from spawnfix.project.project import Project
from spawnfix.syntax.nodes import source_of

_LASTING_EFFECTS = {
    "device-before-fork": "a device or a thread pool that this kernel has started stays started",
    "xla-xrt-setup": "the packages and variables of the old set-up stay in this kernel",
}


@dataclass(frozen=True)
class NextSteps:
    fixed: Document
    cells: tuple[int, ...]
    """These cells of the fixed notebook are to be run, in this order."""
    names: tuple[str, ...]
    """The user knows them by these names."""
    reason_to_restart: str | None = None
    is_busy: bool = False
    repeats: int = 0
    """So many statements of set-up run a second time."""
    remade: tuple[str, ...] = ()

    @property
    def warning(self) -> str | None:
        if not self.remade:
            return None
        names = ", ".join(f"`{name}`" for name in self.remade)
        return f"Running those cells sets {names} again. Save anything in them that the cells would not reproduce."

    @property
    def advice(self) -> str:
        """This is a clause, such as "run In [2] and In [4]"."""
        if self.reason_to_restart:
            return f"restart the kernel and run the notebook again, because {self.reason_to_restart}"
        *first, last = self.names or ["the notebook"]
        run = f"run {', '.join(first)} and {last}" if first else f"run {last}"
        return f"interrupt the kernel, which is busy, and {run}" if self.is_busy else run


@room_to_recurse()
def next_steps(before: LiveNotebook, outcome: Outcome, files: Files) -> NextSteps:
    changed = {Path(os.path.normpath(change.after.path)): change.after for change in outcome.changes}
    workspace = Workspace(before.document, files, changed)
    fixed = workspace.document
    cured = engine.fixable(outcome.found, before.settings)
    scripts = frozenset(path for path, document in changed.items() if not document.is_notebook)
    program = Program(Project(fixed, before.settings, workspace))
    situation = Situation(program, before, _blamed(fixed, cured), scripts)

    code = code_cells_of(fixed)
    if not any(map(before.has_run, before.code_cells)):
        return NextSteps(fixed, tuple(code), (), is_busy=before.is_busy)
    if reason := _reason_to_restart(situation, cured, outcome):
        return NextSteps(fixed, tuple(code), (), reason)
    reruns = reruns_after_fix(situation)
    renewed = set(reruns.cells)
    # The kernel has not come to these yet, and they may prepare the launch in ways that no variable shows.
    renewed.update(range(max(filter(situation.has_run, code), default=-1) + 1, max(renewed, default=0)))
    if reason := _why_cells_cannot_repeat(situation, renewed):
        return NextSteps(fixed, tuple(code), (), reason)
    cells = tuple(index for index in code if index in renewed)
    names = tuple(_names(before, fixed, cells))
    return NextSteps(fixed, cells, names, None, before.is_busy, reruns.repeats, reruns.remade)


def _names(before: LiveNotebook, fixed: Document, cells: tuple[int, ...]) -> Iterator[str]:
    for origin, group in groupby(cells, key=lambda index: fixed.cells[index].origin):
        indexes = list(group)
        if origin is not None:
            yield before.landmark_of(origin, [cell.source for cell in fixed.cells], indexes[0])
        else:
            yield "the new cell" if len(indexes) == 1 else f"the {len(indexes)} new cells"


def _blamed(fixed: Document, cured: list[Finding]) -> frozenset[int]:
    """Returns the cells that had one of these findings, or an error that one of their rules explains."""
    rules = {finding.rule for finding in cured}
    origins = {(finding.cell or 0) - 1 for finding in cured}
    found = set()
    for index, cell in enumerate(fixed.cells):
        if cell.origin in origins or any(rules_for_error(error, among=rules) for error in cell.errors):
            found.add(index)
    return frozenset(found)


def _reason_to_restart(situation: Situation, cured: list[Finding], outcome: Outcome) -> str | None:
    """Returns what the old cells did to the kernel that no cell can undo."""
    if situation.before.kernel and situation.before.kernel.has_lost_streams:
        return "this kernel has lost its output streams"
    for finding in cured:
        if finding.rule in _LASTING_EFFECTS:
            return _LASTING_EFFECTS[finding.rule]
    reloaded = situation.notebook.worker_modules().values()
    new = {change.after.path for change in outcome.changes if change.before is None}
    for module in situation.outdated:
        if module.path and module.path not in new and module not in reloaded:
            return f"this kernel has imported the old {module.path.name}"
    helper = situation.notebook.project.helper_cell
    renews_cell = helper and situation.has_run(helper.cell) and situation.differs(helper.cell)
    if renews_cell or any(change.before and support.is_helper(change.after.path) for change in outcome.changes):
        return f"this kernel may have imported the old {support.FILE}"
    return None


def _why_cells_cannot_repeat(situation: Situation, cells: set[int]) -> str | None:
    for first in situation.folder_changes[:1]:
        cell = source_of(first).cell
        if cell in cells and situation.has_run(cell) and not _goes_to_absolute_path(situation.notebook, first):
            return "a cell that has to run again changes the folder"
    return None


def _goes_to_absolute_path(program: Program, statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(value=MagicCall(magic=magic)):
            return bool(PureWindowsPath(magic.argument.strip("'\" ")).anchor)
        case ast.Expr(value=ast.Call(args=[path])) if statement.value in program.calls_to("os.chdir"):
            folder = program.constant(path)
            return isinstance(folder, str) and bool(PureWindowsPath(folder).anchor)
    return False
