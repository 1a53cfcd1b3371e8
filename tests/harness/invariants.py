"""What must hold after any fix. These checks use IPython, nbformat and json, and none of spawnfix's own code."""

import ast
import codecs
import difflib
import json
import re
import subprocess
import warnings
from collections.abc import Iterator

import nbformat
from IPython.core.inputtransformer2 import TransformerManager

from tests.harness.cells import read_cells

PYTHON_CELL_MAGIC = re.compile(r"\s*%%(?:time|timeit|capture|(?:write)?file .*\.py['\"]?)(?: .*)?\n")
SEPARATORS = re.compile(r"[\s,:]*")


def assert_valid(name: str, before: bytes | None, after: bytes) -> None:
    """Changed code compiles, in Python 3.8 syntax if the original did, and a notebook is no less valid."""
    if name.endswith(".sh"):
        assert subprocess.run(["bash", "-n"], input=after.replace(b"\r\n", b"\n")).returncode == 0
        return
    if name.endswith(".ipynb"):
        assert before is not None, f"{name} is a new notebook"
        assert _schema_errors(after) <= _schema_errors(before)
        old, new = ([cell.source for cell in read_cells(data) if cell.kind == "code"] for data in (before, after))
    else:
        old, new = [before or b""], [after]
    changed = [source for source in new if source not in old]
    replaced = [source for source in old if source not in new]
    for version in (None, (3, 8)):
        if not any(_syntax_error(source, version) for source in replaced):
            for source in changed:
                assert _syntax_error(source, version) is None, source
    if name.endswith(".ipynb"):
        assert sum(bool(_syntax_error(source)) for source in changed) <= sum(map(bool, map(_syntax_error, replaced)))


def _syntax_error(source: str | bytes, version: tuple[int, int] | None = None) -> SyntaxError | None:
    """Bytes are a script, and a string is a cell."""
    flags = 0
    if isinstance(source, str):
        while magic := PYTHON_CELL_MAGIC.match(source):
            source = source[magic.end() :]
        source, flags = TransformerManager().transform_cell(source), ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(ast.parse(source, feature_version=version), "<code>", "exec", flags)
    except SyntaxError as error:
        return error
    return None


def _schema_errors(data: bytes) -> int:
    notebook = json.loads(data)
    ids = [cell["id"] for cell in notebook.get("cells", []) if cell.get("id")]
    return len(list(nbformat.validator.iter_validate(notebook))) + len(ids) - len(set(ids))


def assert_untouched_bytes_stay(name: str, before: bytes, after: bytes, deleted=()) -> None:
    assert before.startswith(codecs.BOM_UTF8) == after.startswith(codecs.BOM_UTF8)
    if name.endswith(".ipynb"):
        _assert_same_json(before.decode("utf-8-sig"), after.decode("utf-8-sig"), deleted)
    else:
        _assert_same_lines(before, after)


def _assert_same_lines(before: bytes, after: bytes) -> None:
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    for start, new_start, size in difflib.SequenceMatcher(
        None, before.splitlines(), after.splitlines()
    ).get_matching_blocks():
        for was, now in zip(old[start : start + size], new[new_start : new_start + size], strict=True):
            gained_or_lost_last_place = was == was.rstrip(b"\r\n") or now == now.rstrip(b"\r\n")
            assert was == now or gained_or_lost_last_place


def _assert_same_json(before: str, after: str, deleted) -> None:
    """The text around the cells is the same, and so is each cell that stays, but for the source of changed code."""
    (old_frame, old_cells), (new_frame, new_cells) = _frame_and_cells(before), _frame_and_cells(after)
    assert new_frame == old_frame
    candidates = iter(new_cells)
    for cell in (cell for index, cell in enumerate(old_cells) if index not in deleted):
        assert any(_without_code(cell) == _without_code(new) for new in candidates), f"this cell was damaged: {cell}"
    spellings = set(old_cells)
    values = {json.dumps(json.loads(cell), sort_keys=True) for cell in old_cells}
    for cell in new_cells:
        assert cell in spellings or json.dumps(json.loads(cell), sort_keys=True) not in values, f"respelled: {cell}"


def _frame_and_cells(text: str) -> tuple[str, list[str]]:
    members = _members(text, text.index("{"))
    if "worksheets" in members:
        members = _members(text, next(_items(text, members["worksheets"].start)).start)
    cells = list(_items(text, members["cells"].start))
    return text[: cells[0].start] + text[cells[-1].stop :], [text[span] for span in cells]


def _without_code(cell: str) -> str:
    if json.loads(cell)["cell_type"] != "code":
        return cell
    members = _members(cell, 0)
    source = members.get("source") or members["input"]
    return cell[: source.start] + cell[source.stop :]


def _items(text: str, opening: int) -> Iterator[slice]:
    """Where each value of the array at `opening` stands; for an object, keys and values in turn."""
    end = opening + 1
    while text[start := SEPARATORS.match(text, end).end()] not in "]}":
        _, end = json.JSONDecoder().raw_decode(text, start)
        yield slice(start, end)


def _members(text: str, opening: int) -> dict[str, slice]:
    spans = list(_items(text, opening))
    return {json.loads(text[key]): value for key, value in zip(spans[::2], spans[1::2], strict=True)}
