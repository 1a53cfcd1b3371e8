"""The golden harness notices the damage that it exists to notice."""

import json

import pytest

from tests.harness.cells import Cell, build_notebook, format_cells, parse_cells
from tests.harness.diffs import apply_diff, lines_of
from tests.harness.invariants import assert_untouched_bytes_stay, assert_valid

CELLS = [Cell("markdown", "Café\n"), Cell("code", ""), Cell("code", "%cd runs\nport = 1")]
BEFORE = build_notebook(CELLS)
EDITED = BEFORE.replace(b"port = 1", b"port = 2")


def test_cells_survive_being_written_as_text() -> None:
    assert parse_cells(format_cells(CELLS)) == CELLS


def test_a_clean_edit_passes() -> None:
    assert_valid("a.ipynb", BEFORE, EDITED)
    assert_untouched_bytes_stay("a.ipynb", BEFORE, EDITED)


@pytest.mark.parametrize(
    "after",
    [
        EDITED.rstrip(),
        EDITED.replace("é".encode(), b"\\u00e9"),
        EDITED.replace(b'"execution_count": 3', b'"execution_count": null'),
        json.dumps(json.loads(EDITED), indent=2, ensure_ascii=False).encode() + b"\n",
    ],
    ids=["final-newline", "escaping", "execution-count", "indent"],
)
def test_other_changes_to_a_notebook_are_noticed(after: bytes) -> None:
    with pytest.raises(AssertionError):
        assert_untouched_bytes_stay("a.ipynb", BEFORE, after)


def test_changed_line_endings_are_noticed() -> None:
    with pytest.raises(AssertionError):
        assert_untouched_bytes_stay("a.py", b"a = 1\r\nb = 1\r\n", b"a = 1\nb = 2\n")


@pytest.mark.parametrize("source", ["port = (", "%%writefile a.py\nport = (", "%%time\nreturn", "match a:\n case 1: b"])
def test_code_that_python_3_8_rejects_is_noticed(source: str) -> None:
    with pytest.raises(AssertionError):
        assert_valid("a.ipynb", BEFORE, build_notebook([*CELLS, Cell("code", source)]))


def test_a_diff_with_a_new_cell_applies() -> None:
    diff = (
        "--- /dev/null\n+++ a.ipynb:cell 2 (new)\n@@ -0,0 +1 @@\n+import os\n"
        "--- a.ipynb:cell 3\n+++ a.ipynb:cell 4\n@@ -1,2 +1,2 @@\n %cd runs\n-port = 1\n+port = 2\n"
    )
    after = build_notebook([CELLS[0], Cell("code", "import os"), CELLS[1], Cell("code", "%cd runs\nport = 2")])
    assert apply_diff(diff, {"a.ipynb": BEFORE}) == lines_of({"a.ipynb": after})
