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
_OWN_CELL = re.compile(r"(?:\s|#.*|%(?:re|un)?load_ext +spawnfix\b)*+")
_NEVER_RAN = ("SyntaxError", "IndentationError", "TabError")

_outline = lru_cache(maxsize=4096)(outline)


@dataclass(frozen=True)
class CellRun:
    count: int
    source: str
    cell_id: str | None = None
    error: str | None = None
    failed_line: int | None = None


@dataclass(eq=False)
class KernelCell:
    name: str
    source: str = ""
    error: str | None = None
    first_run: int = 0
    last_run: int = 0
    ids: set[str] = field(default_factory=set)
    failed_line: int | None = None
    passes: int = 0
    """How often this version has run to its end."""

    @property
    def outline(self) -> Outline:
        return _outline(self.source)

    def correct(self, source: str) -> None:
        """The user's own cell may still hold the old code. If it runs again, that adds to the corrected one."""
        if source != self.source:
            self.source, self.passes = source, 0
            self.ids.clear()


@dataclass(eq=False)
class Offer:
    """A cell that was handed over. Wherever the user runs it, it takes the place for which it is meant."""

    title: str
    source: str
    excerpt: str
    """The statements of it that must run; empty if none."""
    replaces: KernelCell | None = None
    above: KernelCell | None = None


class History:
    def __init__(self) -> None:
        self.cells: list[KernelCell] = []
        self._offers: list[Offer] = []
        self._latest: list[Offer] = []

    def expect(self, offers: Iterable[Offer]) -> None:
        self._latest = list(offers)
        self._offers += self._latest

    def add(self, run: CellRun) -> None:
        source = _OWN_CALL.sub("", with_line_feeds(run.source)).rstrip()
        if run.error and _never_ran(run.error, source):
            return
        if parts := bundle.split(source):
            self._record_bundle(parts, replace(run, failed_line=None))
            return
        offer = next((o for o in reversed(self._offers) if source and o.source.strip() == source.strip()), None)
        is_commented_out = source.lstrip().startswith("#") and any(run.cell_id in cell.ids for cell in self.cells)
        if offer and offer.replaces and (offer.replaces.source == offer.source or offer not in self._latest):
            self._put_after_what_it_needs(offer.replaces, _outline(source))
        if offer or is_commented_out or not _OWN_CELL.fullmatch(source):
            self._record(f"In [{run.count}]", source, run, offer, run.cell_id)

    def _record_bundle(self, parts: list[tuple[str, str]], run: CellRun) -> None:
        for number, (title, text) in enumerate(parts, 1):
            name = f"In [{run.count}] part {number}"
            offer = next((o for o in reversed(self._offers) if o.title == title), None)
            if offer and offer.replaces:
                offer.replaces.passes = 0
            if offer and offer.excerpt != offer.source:
                self._record(name, offer.source, run, offer)
                if text.strip() != offer.excerpt.strip():
                    self._record(f"{name}, as edited", text, run, None)
            else:
                self._record(name, text, run, offer)
        if {title for title, _ in parts} & {offer.title for offer in self._latest}:
            for offer in self._latest:
                if not offer.excerpt and offer.replaces:  # it only lost statements
                    offer.replaces.correct(offer.source)

    def _record(self, name: str, source: str, run: CellRun, offer: Offer | None, cell_id: str | None = None) -> None:
        if offer and offer.title == bundle.ONLY_NOW:
            return
        cell = offer.replaces if offer else None
        cell = cell or (self._same_file(source) if offer else self._earlier_version(source, cell_id))
        if cell is None:
            cell = KernelCell(name, first_run=run.count)
            above = offer.above if offer else None
            self.cells.insert(self.cells.index(above) if above in self.cells else len(self.cells), cell)
        elif offer is None:
            self._put_after_what_it_needs(cell, _outline(source))
        if offer:
            offer.replaces = cell
            cell.correct(source)
        cell.passes = (cell.passes if cell.source == source else 0) + (run.error is None)
        cell.name, cell.source, cell.last_run = name, source, run.count
        cell.error, cell.failed_line = run.error, run.failed_line
        if cell_id:
            for other in self.cells:
                other.ids.discard(cell_id)
            cell.ids.add(cell_id)

    def _same_file(self, source: str) -> KernelCell | None:
        written = _outline(source).writes
        return next((cell for cell in self.cells if written and cell.outline.writes == written), None)

    def _earlier_version(self, source: str, cell_id: str | None) -> KernelCell | None:
        """Two cells with different ids are two cells, however alike."""
        if known := next((cell for cell in self.cells if cell_id in cell.ids), None):
            return known
        new = _outline(source)
        scores = {
            cell: (likeness(cell.outline, new, old_failed=bool(cell.error)), cell.last_run)
            for cell in self.cells
            if not (cell_id and cell.ids)
        }
        return max((cell for cell in scores if scores[cell][0]), key=scores.__getitem__, default=None)

    def _put_after_what_it_needs(self, cell: KernelCell, new: Outline) -> None:
        """A cell keeps its place, but cells written since its last run, for its sake, go above it."""
        index = self.cells.index(cell)
        needed = self._mentioned_from(new)
        given = set(new.binds | cell.outline.binds)
        above: list[KernelCell] = []
        below: list[KernelCell] = []
        for other in self.cells[index + 1 :]:
            its = other.outline
            is_for_it = cell.error or needed & (its.binds | its.changes)
            if other.first_run > cell.last_run and is_for_it and not its.takes & given:
                above.append(other)
            else:
                below.append(other)
                given |= its.binds
        self.cells[index:] = [*above, cell, *below]

    def _mentioned_from(self, start: Outline) -> set[str]:
        names, size = set(start.mentions), 0
        while size != len(names):
            size = len(names)
            outlines = (cell.outline for cell in self.cells)
            names.update(*(its.mentions for its in outlines if its.binds & names or its.module in names))
        return names


def _never_ran(error: str, source: str) -> bool:
    return any(f"{kind}: " in error for kind in _NEVER_RAN) and not _outline(source).parses
