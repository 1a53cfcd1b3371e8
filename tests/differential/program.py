"""A generated program, and the text in which it is saved."""

import json
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from tests.harness.cells import Cell, build_notebook, format_cells, read_cells, split_sections
from tests.harness.command import Tree


class Kind(StrEnum):
    NOTEBOOK = "notebook"
    SCRIPT = "script"
    PROJECT = "project"
    """A notebook or a script, with modules beside it."""
    TORCH = "torch"


@dataclass(frozen=True)
class Program:
    cells: tuple[Cell, ...]
    """A script is one cell, of the kind `script`."""
    files: Mapping[str, str] = field(default_factory=dict)
    kind: Kind = Kind.NOTEBOOK
    machine: str = "macos"
    shapes: tuple[str, ...] = ()

    @property
    def is_script(self) -> bool:
        return self.cells[0].kind == "script"

    @property
    def filename(self) -> str:
        return "train.py" if self.is_script else "train.ipynb"

    def tree(self) -> Tree:
        """The folder that holds this program."""
        tree = {name: text.encode() for name, text in self.files.items()}
        if self.is_script:
            tree[self.filename] = self.cells[0].source.encode()
        else:
            tree[self.filename] = build_notebook(self.cells)
        return tree

    def read_from(self, tree: Tree) -> "Program":
        """This program as that folder holds it, with all the other files there."""
        if self.is_script:
            cells = [Cell("script", tree[self.filename].decode())]
        else:
            cells = read_cells(tree[self.filename])
        files = {name: data.decode() for name, data in tree.items() if name != self.filename}
        return Program(tuple(cells), files, self.kind, self.machine, self.shapes)

    def __str__(self) -> str:
        header = f'kind = "{self.kind}"\nmachine = "{self.machine}"\nshapes = {json.dumps(self.shapes)}\n'
        files = [Cell(f"file {name}", text) for name, text in self.files.items()]
        return header + format_cells([*self.cells, *files])


def parse_program(text: str) -> Program:
    """Reads what `str` gives. The header may be left out."""
    header, sections = split_sections(text, "code|markdown|raw|script|file .+")
    cells, files = [], {}
    for title, body in sections:
        source = body.removesuffix("\n")
        if title.startswith("file "):
            files[title.removeprefix("file ")] = source
        else:
            cells.append(Cell(title, source))
    if not cells:
        raise ValueError("it has no section `--- code` or `--- script`")
    if files:
        kind = Kind.PROJECT
    elif cells[0].kind == "script":
        kind = Kind.SCRIPT
    else:
        kind = Kind.NOTEBOOK
    saved = tomllib.loads(header)
    shapes = tuple(saved.get("shapes", ()))
    return Program(tuple(cells), files, Kind(saved.get("kind", kind)), saved.get("machine", "macos"), shapes)


def load_program(path: Path) -> Program:
    text = path.read_text("utf-8")
    if path.suffix == ".py":
        return Program((Cell("script", text),), kind=Kind.SCRIPT)
    return parse_program(text)
