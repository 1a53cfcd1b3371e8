"""Turns a fix into cells for the kernel that ran the old ones."""

import ast
import os
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from spawnfix import engine
from spawnfix.codemods.registry import rules_for_error
from spawnfix.documents.model import Document, Files
from spawnfix.documents.nesting import room_to_recurse
from spawnfix.engine.workspace import Workspace
from spawnfix.findings import Finding, Outcome
from spawnfix.magic import bundle
from spawnfix.magic.history import Offer
from spawnfix.magic.kernel import KernelNotebook
from spawnfix.magic.outdated import loaded_names
from spawnfix.magic.reruns import statements_to_run
from spawnfix.magic.situation import Situation
from spawnfix.program import Program
from spawnfix.project.project import Project
from spawnfix.syntax.nodes import source_of


@dataclass(frozen=True)
class Handover:
    offers: tuple[Offer, ...]
    """These are whole cells, in the order in which to run them."""

    @property
    def next_cell(self) -> str:
        """This one cell holds all that must run."""
        return bundle.join((offer.title, offer.excerpt) for offer in self.offers if offer.excerpt)


@room_to_recurse()
def hand_over(snapshot: KernelNotebook, outcome: Outcome, files: Files, variables: Container[str]) -> Handover:
    """Returns the cells for a fix. `variables` are the names that the kernel has now."""
    changed = {Path(os.path.normpath(change.after.path)): change.after for change in outcome.changes}
    workspace = Workspace(snapshot.document, files, changed)
    notebook = Program(Project(workspace.document, snapshot.settings, workspace))
    blamed = _blamed(notebook.document, engine.fixable(outcome.found, snapshot.settings))
    scripts = {path: document for path, document in changed.items() if not document.is_notebook}
    situation = Situation(notebook, snapshot.document, blamed, frozenset(scripts), variables)
    needed = statements_to_run(situation, whole_cells=False)
    in_whole_cells = statements_to_run(situation, whole_cells=True)

    offers = list(_script_offers(snapshot, scripts))
    if preparation := _preparation(situation, in_whole_cells, snapshot.first_folder):
        offers.append(Offer(bundle.ONLY_NOW, preparation, _preparation(situation, needed, snapshot.first_folder)))
    offers += _cell_offers(snapshot, situation, needed, in_whole_cells)
    return Handover(tuple(offers))


def _blamed(after: Document, cured: list[Finding]) -> frozenset[int]:
    """Returns the cells that had one of these findings, or an error that one of their rules explains."""
    rules = {finding.rule for finding in cured}
    origins = {(finding.cell or 0) - 1 for finding in cured}
    found = set()
    for index, cell in enumerate(after.cells):
        if cell.origin in origins or any(rules_for_error(error, among=rules) for error in cell.errors):
            found.add(index)
    return frozenset(found)


def _script_offers(snapshot: KernelNotebook, scripts: Mapping[Path, Document]) -> Iterator[Offer]:
    """Yields a cell for each file that the fix changes, because the magic writes none itself."""
    for path, script in scripts.items():
        text = f"%%writefile {_argument(path)}\n{script.cells[0].source}".rstrip("\n")
        yield Offer(f"{path.name}, corrected", text, text, above=snapshot.cells[0])


def _argument(path: Path) -> str:
    """Quotes a path, because IPython expands `$name` and `{name}` in a magic's line, and splits it at spaces."""
    text = path.as_posix().replace("$", "$$").replace("{", "{{").replace("}", "}}")
    if text.startswith("-"):
        text = f"./{text}"
    if " " in text or "'" in text:
        return f'"{text}"'
    return text


def _preparation(situation: Situation, statements: list[ast.stmt], first_folder: Path) -> str:
    """Returns code that takes back what the old cells did to the kernel: the modules they imported, and its folder."""
    parts = []
    if names := loaded_names(situation.notebook.project, situation.outdated):
        parts.append("\n".join(["import sys", *(f"sys.modules.pop({name!r}, None)" for name in names)]))
    if not set(statements).isdisjoint(situation.folder_changes):
        parts.append(f"import os\nos.chdir({str(first_folder)!r})  # the cells below change folder from here")
    return "\n\n".join(parts)


def _cell_offers(
    snapshot: KernelNotebook, situation: Situation, needed: list[ast.stmt], in_whole_cells: list[ast.stmt]
) -> Iterator[Offer]:
    after = situation.notebook.document
    # A file that is built up with `-a` is written again from its start.
    writing: set[int] = set()
    for module in situation.rewritten_by_cells:
        writing |= {source.cell for source in module.sources}
    helper = situation.notebook.project.helper_cell
    if helper and situation.differs(helper.cell):
        writing.add(helper.cell)
    listed = {source_of(statement).cell for statement in [*needed, *in_whole_cells]}
    for index, cell in enumerate(after.cells):
        if index in writing:
            yield _offer(snapshot, after, index, cell.source)
        elif index in listed or situation.differs(index):
            yield _offer(snapshot, after, index, _excerpt(cell.source, situation.cells.get(index, []), needed))


def _excerpt(source: str, statements: list[ast.stmt], needed: list[ast.stmt]) -> str:
    """Returns the lines of those of a cell's statements that are needed, each with the comments above it."""
    if statements and all(statement in needed for statement in statements):
        return source
    lines = source.split("\n")
    kept = []
    position = 0
    for statement in statements:
        end = statement.end_lineno or position
        if statement in needed:
            kept += lines[position:end]
        position = end
    return "\n".join(kept).strip("\n")


def _offer(snapshot: KernelNotebook, after: Document, index: int, excerpt: str) -> Offer:
    cell = after.cells[index]
    if cell.origin is not None:
        old = snapshot.cells[cell.origin]
        title = f"{old.name}, {'unchanged' if old.source == cell.source else 'corrected'}"
        if not cell.source.strip():
            title = f"{old.name}, to be deleted"
        return Offer(title, cell.source, excerpt, replaces=old)
    for distance, below in enumerate(after.cells[index:]):
        if below.origin is not None:
            anchor = snapshot.cells[below.origin]
            place = "above" if distance == 1 else f"{distance} cells above"
            return Offer(f"{place} {anchor.name}, new", cell.source, excerpt, above=anchor)
    return Offer(f"cell {index + 1}, new", cell.source, excerpt)
