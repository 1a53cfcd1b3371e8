"""From what a kernel ran, in time, to the notebook that its user sees: each cell once, in its last version."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache

from spawnfix.documents.lines import with_line_feeds
from spawnfix.magic import bundle
from spawnfix.magic.outline import Outline, likeness, outline

_OWN_CALL = re.compile(r"^%spawnfix\b.*", re.MULTILINE)
# This matches a cell with nothing but blanks, comments and lines that load the extension.
_OWN_CELL = re.compile(r"(?:\s|#.*|%(?:re|un)?load_ext +spawnfix\b)*+")
_SYNTAX_ERRORS = ("SyntaxError", "IndentationError", "TabError")

_outline = lru_cache(maxsize=4096)(outline)


@dataclass(frozen=True)
class CellRun:
    """This is one execution of a cell. `count` is the number in its `In [n]`."""

    count: int
    source: str
    cell_id: str | None = None
    error: str | None = None
    failed_line: int | None = None
    frames: str = ""
    """These are the frames of the error, as Python prints them."""


@dataclass(eq=False)
class KernelCell:
    """This is one cell that the user sees, in the version that ran last."""

    name: str
    source: str = ""
    error: str | None = None
    first_run: int = 0
    last_run: int = 0
    ids: set[str] = field(default_factory=set)
    failed_line: int | None = None
    frames: str = ""
    passes: int = 0
    """This version has run to its end so many times."""

    @property
    def outline(self) -> Outline:
        return _outline(self.source)

    def correct(self, source: str) -> None:
        """Takes a corrected source. The user's own cell may still hold the old one, so its ids are forgotten."""
        if source != self.source:
            self.source = source
            self.passes = 0
            self.ids.clear()


@dataclass(eq=False)
class Offer:
    """This cell was handed over. Wherever the user runs it, it takes the place for which it is meant."""

    title: str
    source: str
    excerpt: str
    """These are its statements that must run. It is empty if none must."""
    replaces: KernelCell | None = None
    above: KernelCell | None = None


class History:
    def __init__(self) -> None:
        self.cells: list[KernelCell] = []
        self._offers: list[Offer] = []
        self._latest_offers: list[Offer] = []

    def expect(self, offers: Iterable[Offer]) -> None:
        """Remembers the cells that were just handed over, to know them when they run."""
        self._latest_offers = list(offers)
        self._offers += self._latest_offers

    def add(self, run: CellRun) -> None:
        source = _OWN_CALL.sub("", with_line_feeds(run.source)).rstrip()
        if run.error and _never_ran(run.error, source):
            return
        name = f"In [{run.count}]"
        if parts := bundle.split(source):
            self._record_bundle(parts, replace(run, cell_id=None, failed_line=None))
        elif offer := self._offer_with_source(source):
            # An offer that has run before, or that a later one has overtaken, is a cell like any other by now.
            if offer.replaces and (offer.replaces.source == offer.source or offer not in self._latest_offers):
                self._put_after_what_it_needs(offer.replaces, _outline(source))
            self._record_offer(name, source, run, offer)
            if offer in self._latest_offers:
                self._drop_emptied_cells()
        elif self._is_commented_out(source, run) or not _OWN_CELL.fullmatch(source):
            self._record(name, source, run)

    def _drop_emptied_cells(self) -> None:
        """A cell that has lost all its code cannot be run, so it counts as corrected once another cell is."""
        for offer in self._latest_offers:
            if offer.replaces and not offer.source.strip():
                offer.replaces.correct(offer.source)

    def _is_commented_out(self, source: str, run: CellRun) -> bool:
        return source.lstrip().startswith("#") and any(run.cell_id in cell.ids for cell in self.cells)

    def _offer_with_source(self, source: str) -> Offer | None:
        for offer in reversed(self._offers):
            if source and offer.source.strip() == source.strip():
                return offer
        return None

    def _offer_with_title(self, title: str) -> Offer | None:
        for offer in reversed(self._offers):
            if offer.title == title:
                return offer
        return None

    def _record_bundle(self, parts: list[tuple[str, str]], run: CellRun) -> None:
        for number, (title, text) in enumerate(parts, 1):
            self._record_part(f"In [{run.count}] part {number}", title, text, run)
        titles = {title for title, _ in parts}
        if any(offer.title in titles for offer in self._latest_offers):
            for offer in self._latest_offers:
                # A cell that only lost statements has nothing to run, and so is not among the parts.
                if offer.replaces and not offer.excerpt:
                    offer.replaces.correct(offer.source)

    def _record_part(self, name: str, title: str, text: str, run: CellRun) -> None:
        offer = self._offer_with_title(title)
        if offer is None:
            self._record(name, text, run)
            return
        if offer.replaces:
            offer.replaces.passes = 0
        if offer.excerpt == offer.source:
            self._record_offer(name, text, run, offer)
            return
        # Running the excerpt counts as running the whole corrected cell.
        self._record_offer(name, offer.source, run, offer)
        if text.strip() != offer.excerpt.strip():
            self._record(f"{name}, as edited", text, run)

    def _record(self, name: str, source: str, run: CellRun) -> None:
        """Records code that the user wrote, as a new cell or as a new version of one."""
        cell = self._earlier_version(source, run.cell_id)
        if cell is None:
            cell = KernelCell(name, first_run=run.count)
            self.cells.append(cell)
        else:
            self._put_after_what_it_needs(cell, _outline(source))
        self._update(cell, name, source, run)

    def _record_offer(self, name: str, source: str, run: CellRun, offer: Offer) -> None:
        """Records code that was handed over, in the place for which it is meant."""
        if offer.title == bundle.ONLY_NOW:
            return
        cell = offer.replaces or self._cell_writing_same_file(source)
        if cell is None:
            cell = KernelCell(name, first_run=run.count)
            if offer.above in self.cells:
                self.cells.insert(self.cells.index(offer.above), cell)
            else:
                self.cells.append(cell)
        offer.replaces = cell
        cell.correct(source)
        self._update(cell, name, source, run)

    def _update(self, cell: KernelCell, name: str, source: str, run: CellRun) -> None:
        if cell.source != source:
            cell.passes = 0
        if run.error is None:
            cell.passes += 1
        cell.name = name
        cell.source = source
        cell.last_run = run.count
        cell.error = run.error
        cell.failed_line = run.failed_line
        cell.frames = run.frames
        if run.cell_id:
            for other in self.cells:
                other.ids.discard(run.cell_id)
            cell.ids.add(run.cell_id)

    def _cell_writing_same_file(self, source: str) -> KernelCell | None:
        written = _outline(source).writes
        for cell in self.cells:
            if written and cell.outline.writes == written:
                return cell
        return None

    def _earlier_version(self, source: str, cell_id: str | None) -> KernelCell | None:
        """Returns the cell with this id, or else the one that is most like this source."""
        for cell in self.cells:
            if cell_id in cell.ids:
                return cell
        new = _outline(source)
        scores = {}
        for cell in self.cells:
            if cell_id and cell.ids:
                continue  # Two cells with different ids are two cells, however alike.
            if score := likeness(cell.outline, new, old_failed=bool(cell.error)):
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
            is_newer = other.first_run > cell.last_run
            is_for_its_sake = cell.error or needed & (other.outline.binds | other.outline.changes)
            if is_newer and is_for_its_sake and not other.outline.takes & bound_from_here:
                above.append(other)
            else:
                below.append(other)
                bound_from_here |= other.outline.binds
        self.cells[index:] = [*above, cell, *below]

    def _names_reached_from(self, start: Outline) -> set[str]:
        """Returns the names in a cell, those in the cells that bind them, and so on."""
        names = set(start.mentions)
        known = 0
        while known != len(names):
            known = len(names)
            for cell in self.cells:
                if cell.outline.binds & names or cell.outline.module in names:
                    names |= cell.outline.mentions
        return names


def _never_ran(error: str, source: str) -> bool:
    is_syntax_error = any(f"{kind}: " in error for kind in _SYNTAX_ERRORS)
    return is_syntax_error and not _outline(source).parses
