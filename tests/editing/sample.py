"""A piece of code to edit, with its nodes found by their text."""

import ast
from pathlib import Path

from spawnfix.documents.edits import Edit, applied
from spawnfix.documents.model import Cell, Document
from spawnfix.project.project import Project
from spawnfix.settings import Settings
from spawnfix.syntax.nodes import text


class NoFiles:
    def script(self, path):
        return None

    def enables(self, path, rule):
        return True

    def stamp(self, path):
        return None

    def names(self, folder):
        return frozenset()


class Sample:
    """One string is a script. With `notebook=True`, each string is a cell."""

    def __init__(self, *sources, notebook=False):
        path = Path("a.ipynb" if notebook else "a.py")
        self.document = Document(path, tuple(map(Cell, sources)), is_notebook=notebook)
        self.program = Project(self.document, Settings(), NoFiles()).main
        self.index = self.program.index

    def find(self, opening, kind=ast.stmt):
        """Returns the outermost node of this kind whose text starts so."""
        for source in self.program.sources:
            for node in ast.walk(source.parsed.tree):
                if isinstance(node, kind) and text(node).startswith(opening):
                    return node
        raise LookupError(opening)

    def after(self, edits):
        """Returns the code once the edits are made, with `---` between cells."""
        edits = [edits] if isinstance(edits, Edit) else edits
        return "\n---\n".join(cell.source for cell in applied(self.document, edits).cells)
