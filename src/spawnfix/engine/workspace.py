"""Holds a document and its neighbours as the fixes so far have left them."""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path

from spawnfix.cures.remedy import Fix
from spawnfix.documents.edits import Edit, NewFile, OverlapError, Step, applied
from spawnfix.documents.model import Cell, Document, Files
from spawnfix.engine.verify import BadFixError
from spawnfix.findings import Change


@dataclass(frozen=True)
class Workspace:
    """It serves as `Files` itself, so that the next pass sees new and changed modules."""

    original: Document
    files: Files
    changed: dict[Path, Document] = field(default_factory=dict)

    @property
    def document(self) -> Document:
        return self.changed.get(_key(self.original.path), self.original)

    def script(self, path: Path) -> Document | None:
        return self.changed.get(_key(path)) or self.files.script(path)

    def mentions(self, path: Path, words: Iterable[str]) -> bool:
        return self.files.mentions(path, words)

    def enables(self, path: Path, rule: str) -> bool:
        return self.files.enables(path, rule)

    def stamp(self, path: Path) -> Hashable:
        return self.files.stamp(path)

    def names(self, folder: Path) -> frozenset[str]:
        added = {path.name for path in self.changed if path.parent == _key(folder)}
        if not added:
            return self.files.names(folder)
        return self.files.names(folder) | added

    def changes(self) -> tuple[Change, ...]:
        """Returns what differs from the files as they were. Modules come before the document that needs them."""
        found = []
        for path, document in sorted(self.changed.items()):
            if path != _key(self.original.path):
                found.append(Change(self.files.script(document.path), document))
        found.append(Change(self.original, self.document))
        return tuple(change for change in found if change.before is None or change.before.cells != change.after.cells)

    def without_emptied_cells(self) -> Workspace | None:
        """Drops the cells that the fixes have left blank, unless a tag is on them. Returns None if there is none."""
        cells = []
        for cell in self.document.cells:
            was_blank = cell.origin is None or not self.original.cells[cell.origin].source.strip()
            if cell.source.strip() or was_blank or cell.tags:
                cells.append(cell)
        if len(cells) == len(self.document.cells) or all(cell.origin is None for cell in cells):
            return None
        shorter = replace(self.document, cells=tuple(cells))
        return replace(self, changed={**self.changed, _key(self.original.path): shorter})

    def touched_since(self, earlier: Workspace) -> list[Change]:
        touched = []
        for path, document in self.changed.items():
            if earlier.changed.get(path) is not document:
                touched.append(Change(earlier._current(document.path), document))
        return touched

    def after(self, fixes: list[Fix]) -> tuple[Workspace, list[Fix]]:
        """Applies the fixes that do not overlap an earlier one, and returns those too. The rest come up again later."""
        accepted: dict[Step, None] = {}
        made = []
        for fix in fixes:
            steps = [step for step in fix.steps() if step not in accepted]
            if not any(_overlap(step, other) for step, other in product(steps, accepted)):
                accepted.update(dict.fromkeys(steps))
                made.append(fix)

        by_path: dict[Path, list[Step]] = {}
        for step in accepted:
            by_path.setdefault(step.path, []).append(step)
        changed = dict(self.changed)
        for path, steps in by_path.items():
            changed[_key(path)] = self._rewritten(path, steps)
        return replace(self, changed=changed), made

    def _current(self, path: Path) -> Document | None:
        if _key(path) == _key(self.original.path):
            return self.document
        return self.script(path)

    def _rewritten(self, path: Path, steps: list[Step]) -> Document:
        changes = []
        for step in steps:
            if isinstance(step, NewFile):
                if path.name in self.names(path.parent):
                    raise BadFixError(f"it would overwrite {path.name}")
                return Document(path, (Cell(step.source),), is_notebook=False)
            changes.append(step)
        document = self._current(path)
        assert document is not None
        try:
            return applied(document, changes)
        except OverlapError as error:
            raise BadFixError(str(error)) from error


def _key(path: Path) -> Path:
    return Path(os.path.normpath(path))


def _overlap(one: Step, other: Step) -> bool:
    if not isinstance(one, Edit) or not isinstance(other, Edit):
        return False
    return one.start < other.end and other.start < one.end and (one.cell, one.path) == (other.cell, other.path)
