"""Two rewrites as one fix, where the second has to see what the first did."""

from collections.abc import Iterable
from dataclasses import replace

from spawnfix.analysis.program import Program, Project
from spawnfix.documents.edits import Edit


def after(program: Program, edits: Iterable[Edit]) -> Program:
    """The same program once edits to its own document are made."""
    project, cells = program.project, list(program.document.cells)
    for edit in sorted(dict.fromkeys(edits), key=lambda edit: (edit.start, edit.end))[::-1]:
        old = cells[edit.cell].source
        cells[edit.cell] = replace(cells[edit.cell], source=old[: edit.start] + edit.text + old[edit.end :])
    changed = Project(replace(program.document, cells=tuple(cells)), project.settings, project.files)
    return changed.programs[project.programs.index(program)]


def edits_between(old: Program, new: Program) -> list[Edit]:
    found = []
    for index, (one, other) in enumerate(zip(old.document.cells, new.document.cells, strict=True)):
        if one.source != other.source:
            head = _same_start(one.source, other.source)
            tail = _same_start(one.source[head:][::-1], other.source[head:][::-1])
            text = other.source[head : len(other.source) - tail]
            found.append(Edit(old.document.path, index, head, len(one.source) - tail, text))
    return found


def _same_start(one: str, other: str) -> int:
    return next((i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))
