"""From what a kernel ran, in time, to the notebook that its user sees: each cell once, in its last version."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from spawnfix.documents.lines import with_line_feeds
from spawnfix.documents.model import Cell
from spawnfix.live.notebook import is_same_code
from spawnfix.live.own_lines import is_own_cell
from spawnfix.magic.log import CellRun, Correction
from spawnfix.magic.outline import Outline, likeness, outline
from spawnfix.magic.saved import Stamp

_SYNTAX_ERRORS = ("SyntaxError", "IndentationError", "TabError")


@dataclass(eq=False)
class KernelCell:
    """This is one cell that the user sees, in the version that was run or saved last."""

    cell: Cell
    run: CellRun | None = None
    """This is the last run of that version."""
    first_run: int = 0
    cell_id: str | None = None
    is_saved: bool = False
    """The saved notebook has it, so its place is known."""

    @property
    def outline(self) -> Outline:
        return outline(self.cell.source if self.cell.is_python else "")

    @property
    def last_run(self) -> int:
        return self.run.count if self.run else 0

    @property
    def has_failed(self) -> bool:
        return bool(self.run and self.run.error)


def rebuilt_cells(
    runs: Sequence[CellRun],
    corrections: Sequence[Correction] = (),
    saved: Sequence[KernelCell] = (),
    stamp: Stamp = None,
) -> list[KernelCell]:
    """Starts from the saved cells, if there are any, and adds what has run since they were saved with this stamp."""
    history = _History(corrections)
    earlier = [run for run in runs if saved and run.saved != stamp]
    history.cells = _with_their_runs(saved, earlier)
    for run in runs:
        if not saved or run.saved == stamp:
            history.add(run)
    return history.cells


def _with_their_runs(saved: Sequence[KernelCell], runs: Sequence[CellRun]) -> list[KernelCell]:
    unmatched = list(runs)
    cells = []
    for each in reversed(saved):
        same = [run for run in unmatched if each.cell.is_python and is_same_code(run.source, each.cell.source)]
        own = [run for run in same if not each.cell_id or run.cell_id in (None, each.cell_id)]
        if own:
            unmatched.remove(own[-1])
            cells.append(replace(each, run=own[-1], first_run=own[0].count, cell_id=each.cell_id or own[-1].cell_id))
        else:
            cells.append(replace(each))
    return cells[::-1]


class _History:
    def __init__(self, corrections: Sequence[Correction]) -> None:
        self.cells: list[KernelCell] = []
        self._corrections = corrections

    def add(self, run: CellRun) -> None:
        source = with_line_feeds(run.source).rstrip()
        if run.error and _never_ran(run.error, source):
            return
        is_known = bool(run.cell_id) and any(cell.cell_id == run.cell_id for cell in self.cells)
        if is_own_cell(source) and not is_known:
            return
        cell = self._earlier_version(source, run)
        if cell is None:
            cell = KernelCell(Cell(source), first_run=run.count)
            self.cells.append(cell)
        else:
            self._put_after_what_it_needs(cell, outline(source))
        cell.cell, cell.run = replace(cell.cell, source=source), run
        cell.cell_id = run.cell_id or cell.cell_id

    def _earlier_version(self, source: str, run: CellRun) -> KernelCell | None:
        """Returns the cell with this id, or else the one that is most like this source."""
        for cell in self.cells:
            if run.cell_id and cell.cell_id == run.cell_id:
                return cell
        new = outline(source)
        corrected = [outline(each.old).lines for each in self._corrections if outline(each.new).lines == new.lines]
        scores = {}
        for cell in self.cells:
            if not cell.cell.is_python or (run.cell_id and cell.cell_id):
                continue  # Two cells with different ids are two cells, however alike.
            if cell.outline.lines in corrected:
                return cell
            if score := likeness(cell.outline, new, old_failed=cell.has_failed):
                scores[cell] = (score, cell.last_run)
        return max(scores, key=lambda cell: scores[cell], default=None)

    def _put_after_what_it_needs(self, cell: KernelCell, new: Outline) -> None:
        """Moves above a cell those that were written since its last run, for its sake."""
        index = self.cells.index(cell)
        needed = self._names_reached_from(new)
        bound_from_here = set(new.binds | cell.outline.binds)
        above: list[KernelCell] = []
        below: list[KernelCell] = []
        for other in self.cells[index + 1 :]:
            is_newer = not other.is_saved and other.first_run > cell.last_run
            provided = {*other.outline.binds, *other.outline.changes, other.outline.module}
            is_for_its_sake = cell.has_failed or needed & provided
            if is_newer and is_for_its_sake and not other.outline.takes & bound_from_here:
                above.append(other)
            else:
                below.append(other)
                bound_from_here |= other.outline.binds
        self.cells[index:] = [*above, cell, *below]

    def _names_reached_from(self, start: Outline) -> set[str]:
        """Returns the names that a cell needs, those of the cells that bind them, and so on."""
        names = set(start.needs)
        known = 0
        while known != len(names):
            known = len(names)
            for cell in self.cells:
                if cell.outline.binds & names or cell.outline.module in names:
                    names |= cell.outline.needs
        return names


def _never_ran(error: str, source: str) -> bool:
    is_syntax_error = any(f"{kind}: " in error for kind in _SYNTAX_ERRORS)
    return is_syntax_error and not outline(source).parses
