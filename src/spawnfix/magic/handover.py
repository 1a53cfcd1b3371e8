"""A fix as cells for the kernel that ran the old ones."""

import ast
import os
import sys
from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path

from spawnfix import engine
from spawnfix.codemods.registry import rules_for_error
from spawnfix.documents.model import Document, Files
from spawnfix.engine.workspace import Workspace
from spawnfix.findings import Finding, Outcome
from spawnfix.magic import bundle
from spawnfix.magic.history import Offer
from spawnfix.magic.kernel import KernelNotebook
from spawnfix.magic.reruns import Situation, outdated_modules, statements_to_run
from spawnfix.processes.folders import folder_changes
from spawnfix.project.project import Project
from spawnfix.syntax.nodes import source_of


@dataclass(frozen=True)
class Handover:
    offers: tuple[Offer, ...]
    """Whole cells, in the order in which to run them."""

    @property
    def next_cell(self) -> str:
        """All that must run, in one cell."""
        return bundle.join((offer.title, offer.excerpt) for offer in self.offers if offer.excerpt)


def hand_over(snapshot: KernelNotebook, outcome: Outcome, files: Files, variables: Container[str]) -> Handover:
    before = snapshot.document
    changed = {Path(os.path.normpath(change.after.path)): change.after for change in outcome.changes}
    workspace = Workspace(before, files, changed)
    after = workspace.document
    project = Project(after, snapshot.settings, workspace)
    scripts = {path: document for path, document in changed.items() if not document.is_notebook}
    written = [p for p in project.written_programs if any(_differs(after, source.cell, before) for source in p.sources)]
    rewritten = frozenset([*scripts, *(program.path for program in written if program.path)])
    blamed = _blamed(after, engine.fixable(outcome.found, snapshot.settings))
    situation = Situation(project.main_program, before, blamed, rewritten, variables)

    # A file that is built up with `-a` is written again from its start.
    whole = {source.cell for program in written for source in program.sources}
    in_whole_cells = statements_to_run(situation, whole_cells=True)
    listed = whole | {source_of(statement).cell for statement in in_whole_cells}
    needed = statements_to_run(situation, whole_cells=False)
    top = snapshot.cells[0]
    offers = [
        Offer(f"{path.name}, corrected", text, text, above=top)
        for path, script in scripts.items()
        if (text := f"%%writefile {_argument(path)}\n{script.cells[0].source}".rstrip("\n"))
    ]
    if preparation := _preparation(situation, in_whole_cells, snapshot.first_folder):
        offers.append(Offer(bundle.ONLY_NOW, preparation, _preparation(situation, needed, snapshot.first_folder)))
    for index, cell in enumerate(after.cells):
        own = [statement for statement in needed if source_of(statement).cell == index]
        if own or index in listed or _differs(after, index, before):
            excerpt = cell.source if index in whole else _excerpt(cell.source, own)
            offers.append(_offer(snapshot, after, index, excerpt))
    return Handover(tuple(offers))


def _differs(after: Document, index: int, before: Document) -> bool:
    cell = after.cells[index]
    return cell.origin is None or before.cells[cell.origin].source != cell.source


def _blamed(after: Document, cured: list[Finding]) -> frozenset[int]:
    rules, cells = {finding.rule for finding in cured}, {(finding.cell or 0) - 1 for finding in cured}
    return frozenset(
        index
        for index, cell in enumerate(after.cells)
        if cell.origin in cells or any(rule.name in rules for error in cell.errors for rule in rules_for_error(error))
    )


def _argument(path: Path) -> str:
    """IPython expands `$name` and `{name}` in a magic's line, and splits it at spaces."""
    text = path.as_posix().replace("$", "$$").replace("{", "{{").replace("}", "}}")
    text = f"./{text}" if text.startswith("-") else text
    return f'"{text}"' if " " in text or "'" in text else text


def _preparation(situation: Situation, statements: list[ast.stmt], first_folder: Path) -> str:
    """Takes back what the old cells did to the kernel: the modules that they imported, and its folder."""
    steps = []
    if names := [name for name in outdated_modules(situation.notebook, situation.rewritten) if name in sys.modules]:
        steps.append("\n".join(["import sys", *(f"sys.modules.pop({name!r}, None)" for name in names)]))
    if not set(statements).isdisjoint(folder_changes(situation.notebook)):
        steps.append(f"import os\nos.chdir({str(first_folder)!r})  # the cells below change folder from here")
    return "\n\n".join(steps)


def _excerpt(source: str, statements: list[ast.stmt]) -> str:
    """The lines of these statements, each with the comments above it."""
    tree = source_of(statements[0]).parsed.tree if statements else None
    if tree is None:
        return ""
    if len(statements) == len(tree.body):
        return source
    lines, kept, position = source.split("\n"), [], 0
    for statement in tree.body:
        end = statement.end_lineno or position
        kept += lines[position:end] if statement in statements else []
        position = end
    return "\n".join(kept).strip("\n")


def _offer(snapshot: KernelNotebook, after: Document, index: int, excerpt: str) -> Offer:
    cell = after.cells[index]
    if cell.origin is not None:
        old = snapshot.cells[cell.origin]
        title = f"{old.name}, {'unchanged' if old.source == cell.source else 'corrected'}"
        return Offer(title, cell.source, excerpt, replaces=old)
    for distance, below in enumerate(after.cells[index:]):
        if below.origin is not None:
            anchor = snapshot.cells[below.origin]
            place = "above" if distance == 1 else f"{distance} cells above"
            return Offer(f"{place} {anchor.name}, new", cell.source, excerpt, above=anchor)
    return Offer(f"cell {index + 1}, new", cell.source, excerpt)
