"""Makes one fix of two rewrites, where the second has to see what the first did."""

from collections.abc import Iterable

from spawnfix.documents.edits import Edit, applied, difference
from spawnfix.program import Program


def after(program: Program, edits: Iterable[Edit]) -> Program:
    """Returns the same program once edits to its own document are made."""
    project = program.project
    changed = Program(project.with_document(applied(program.document, edits), project.files))
    return [changed, *changed.scripts][project.own_modules.index(program.main)]


def edits_between(old: Program, new: Program) -> list[Edit]:
    """Returns one edit for each cell that differs between two states of a program."""
    found = []
    for index, (one, other) in enumerate(zip(old.document.cells, new.document.cells, strict=True)):
        if one.source != other.source:
            found.append(Edit(old.document.path, index, *difference(one.source, other.source)))
    return found
