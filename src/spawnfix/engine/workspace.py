"""A document and its neighbours as the fixes so far have left them."""

from __future__ import annotations

import os
from collections import defaultdict
from dataclasses import dataclass, field, replace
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

    def names(self, folder: Path) -> frozenset[str]:
        added = {path.name for path in self.changed if path.parent == _key(folder)}
        return self.files.names(folder) | added if added else self.files.names(folder)

    def changes(self) -> tuple[Change, ...]:
        own = _key(self.original.path)
        found = [Change(self.files.script(d.path), d) for path, d in sorted(self.changed.items()) if path != own]
        found.append(Change(self.original, self.document))
        return tuple(change for change in found if change.before is None or change.before.cells != change.after.cells)

    def touched_since(self, earlier: Workspace) -> list[Change]:
        new = [document for path, document in self.changed.items() if earlier.changed.get(path) is not document]
        return [Change(earlier._current(document.path), document) for document in new]

    def after(self, fixes: list[Fix]) -> tuple[Workspace, list[Fix]]:
        """Applies the fixes that do not overlap an earlier one; the rest come up again in the next pass."""
        accepted: dict[Step, None] = {}
        edits: defaultdict[tuple[Path, int], list[Edit]] = defaultdict(list)
        made = []
        for fix in fixes:
            steps = [step for step in fix.steps() if step not in accepted]
            own = [step for step in steps if isinstance(step, Edit)]
            if not any(_overlap(edit, other) for edit in own for other in edits[edit.path, edit.cell]):
                made.append(fix)
                accepted.update(dict.fromkeys(steps))
                for edit in dict.fromkeys(own):
                    edits[edit.path, edit.cell].append(edit)
        changed = dict(self.changed)
        for path in dict.fromkeys(step.path for step in accepted):
            changed[_key(path)] = self._rewritten(path, [step for step in accepted if step.path == path])
        return replace(self, changed=changed), made

    def _current(self, path: Path) -> Document | None:
        return self.document if _key(path) == _key(self.original.path) else self.script(path)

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


def _overlap(one: Edit, other: Edit) -> bool:
    return one.start < other.end and other.start < one.end
