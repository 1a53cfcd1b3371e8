"""The cells of a script in percent format, which lines such as `# %%` set apart."""

import ast
import re
from bisect import bisect_right
from dataclasses import dataclass

from spawnfix.documents.magics import FILE_CELL_MAGICS, PYTHON_CELL_MAGICS
from spawnfix.syntax.facts import fact
from spawnfix.syntax.module import Module, module_of
from spawnfix.syntax.nodes import source_of, span, top_statement

# A cell magic that is commented out is no marker, and neither is a rule made of percent signs.
_MAGICS = "|".join(sorted(PYTHON_CELL_MAGICS | FILE_CELL_MAGICS | {"bash", "html", "script", "sh"}))
_MARKER = re.compile(rf"(?m)^# ?%%(?!%{{3}}|(?:{_MAGICS})\b)(.*)")
_PROSE = re.compile(r"\[(?:markdown|md|raw)\]")


@dataclass(frozen=True, slots=True)
class Marker:
    start: int
    end: int
    """This is the offset of the line break after it."""
    title: str
    """This is the rest of its line, with any options."""

    @property
    def opens_prose(self) -> bool:
        return _PROSE.search(self.title) is not None


@fact
def markers(module: Module) -> list[Marker]:
    """Returns a script's markers. One that stands inside a statement or a string sets no cell apart."""
    if module.document.is_notebook or not module.mentions("%%") or not module.sources:
        return []
    [source] = module.sources
    statements = [span(each) for each in module.index.statements if top_statement(each) is each]
    return [
        Marker(*found.span(), found[1].strip())
        for found in _MARKER.finditer(source.text)
        if not any(first <= found.start() < last for first, last in statements)
    ]


def starts_with_marker(code: str) -> bool:
    return _MARKER.match(code.lstrip("\n")) is not None


def ends_in_marker(code: str) -> bool:
    return starts_with_marker(code.rstrip("\n").rpartition("\n")[2])


def markers_above(node: ast.AST) -> list[Marker]:
    found = markers(module_of(node))
    return found[: bisect_right(found, span(node)[0], key=lambda marker: marker.start)] if found else []


def marker_of(node: ast.AST) -> Marker | None:
    """Returns the marker that opens the node's cell."""
    above = markers_above(node)
    return above[-1] if above else None


def cell_of(node: ast.AST) -> object:
    """Returns a value that is equal for the nodes of one cell, in a notebook or in a script."""
    return source_of(node), marker_of(node)


def cell_start(node: ast.AST) -> int:
    """Returns the offset at which the text of the node's cell begins, below any marker."""
    marker = marker_of(node)
    return marker.end + 1 if marker else 0


def cell_end(node: ast.AST) -> int:
    """Returns the offset of the next marker, or else the end of the node's text."""
    below = markers(module_of(node))[len(markers_above(node)) :]
    return below[0].start if below else len(source_of(node).text)
