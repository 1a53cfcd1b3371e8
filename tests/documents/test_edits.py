from pathlib import Path

import pytest

from spawnfix.documents.edits import Edit, NewCell, OverlapError, applied, apply, difference
from spawnfix.documents.model import Cell, Document

PATH = Path("a.ipynb")
DOCUMENT = Document(PATH, (Cell("abc", origin=0), Cell("def", origin=1)), is_notebook=True)


def test_steps_count_from_the_document_as_it_was():
    steps = [NewCell(PATH, 0, "first"), Edit(PATH, 1, 0, 1, "DD"), Edit(PATH, 1, 2, 3, "F"), NewCell(PATH, 2, "last")]
    assert applied(DOCUMENT, steps).cells == (Cell("first"), DOCUMENT.cells[0], Cell("DDeF", origin=1), Cell("last"))


def test_insertions_keep_their_order_and_are_made_once():
    steps = [Edit(PATH, 0, 1, 1, text) for text in "212"]
    assert applied(DOCUMENT, steps).cells[0].source == "a21bc"


def test_overlapping_edits_are_refused():
    with pytest.raises(OverlapError):
        applied(DOCUMENT, [Edit(PATH, 0, 0, 2, "x"), Edit(PATH, 0, 1, 3, "y")])


def test_a_stretch_takes_only_the_edits_inside_it():
    assert apply("abcd", [Edit(PATH, 0, 0, 1, "A"), Edit(PATH, 0, 2, 3, "C")], 1, 3) == "bC"


@pytest.mark.parametrize(
    ("old", "new", "stretch"), [("abc", "aXc", (1, 2, "X")), ("aa", "aaa", (2, 2, "a")), ("ab", "", (0, 2, ""))]
)
def test_difference(old, new, stretch):
    assert difference(old, new) == stretch
