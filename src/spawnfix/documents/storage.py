"""Turns bytes into documents and back. What only writing needs is imported when it is needed."""

import json
from collections.abc import Callable
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from spawnfix.documents import damage, scripts
from spawnfix.documents.model import Cell, Document, UnreadableError, names_shell_script
from spawnfix.documents.notebooks import read_cells

MAX_NOTEBOOK_BYTES = 1_000_000_000
MAX_SCRIPT_BYTES = 10_000_000


def names_notebook(path: Path) -> bool:
    return path.name.lower().endswith(".ipynb")


def check_size(path: Path, size: int) -> None:
    """Refuses a file by its size alone, so that a front end need not read it first."""
    kind, limit = "script", MAX_SCRIPT_BYTES
    if names_notebook(path):
        kind, limit = "notebook", MAX_NOTEBOOK_BYTES
    if size > limit:
        raise UnreadableError(f"it is too large: {size:,} bytes, and the limit for a {kind} is {limit:,}")


def read(path: Path, data: bytes) -> Document:
    """Reads a notebook or a script, as the path's name says. Raises `UnreadableError` with the cause."""
    check_size(path, len(data))
    if names_shell_script(path):  # Its damage is a syntax error, which fails no run on a folder.
        return Document(path, (Cell(scripts.decode_shell(data), origin=0),), is_notebook=False, data=data)
    if cause := damage.other_format(data):
        raise UnreadableError(cause)
    conflict = damage.merge_conflict(data)
    if names_notebook(path):
        if conflict:
            raise UnreadableError(conflict)
        cells, hints = read_cells(data)
        return Document(path, cells, is_notebook=True, hints=hints, data=data)
    source = scripts.decode(data)
    if conflict:
        from spawnfix.documents.syntax import parse

        if parse(source, ipython=False).error:  # Otherwise the markers stand in a string.
            raise UnreadableError(conflict)
    return Document(path, (Cell(source, origin=0),), is_notebook=False, data=data)


def write(document: Document) -> bytes:
    """Returns the bytes that the document was read from, with its changed lines and new cells put in."""
    if not document.is_notebook:
        source = document.cells[0].source
        if document.data is None:
            return scripts.encode_new(source)
        if document.is_shell:
            return scripts.encode_shell(source, document.data)
        return scripts.encode(source, document.data)
    if document.data is None:
        raise ValueError("a notebook can be written only into the bytes that it was read from")
    from spawnfix.documents.layout import find_layout
    from spawnfix.documents.splicing import apply, find_splices

    return apply(document.data, find_splices(document.data, find_layout(document.data), document.cells))


def new_schema_errors(document: Document) -> list[str]:
    """Returns what nbformat finds wrong with the notebook that `write` gives, and not with the original.

    Only what is spliced in can be newly wrong. Any text is a valid source, so nbformat sees just the new cells.
    """
    if not document.is_notebook or document.data is None or all(cell.origin is not None for cell in document.cells):
        return []
    from spawnfix.documents.layout import find_layout
    from spawnfix.documents.splicing import find_splices

    layout = find_layout(document.data)
    splices = find_splices(document.data, layout, document.cells)
    added = [json.loads(splice.new_cell) for splice in splices if splice.new_cell]
    return _schema_errors(added, layout.version)


def file_lines(document: Document) -> Callable[[int, int], int]:
    """Maps a cell (from 0) and a line in it (from 1) to the line of the file that the document was read from."""
    data = document.data
    if not document.is_notebook or data is None:
        return lambda cell, line: line
    from spawnfix.documents.layout import find_layout
    from spawnfix.documents.sources import split_source

    stored = find_layout(data).cells
    first_lines = []
    position, number = 0, 1
    for cell in stored:
        start = (cell.source or cell.span).start
        number += data.count(b"\n", position, start)
        first_lines.append(number)
        position = start

    @cache
    def lines_of(origin: int) -> list[int]:
        """Returns the file's line for the start of a cell's source, and then for each line of that source."""
        cell = stored[origin]
        lines = [first_lines[origin]]
        if cell.source is None:
            return lines
        value = data[cell.source.start : cell.source.end]
        if source := split_source(value, cell.text):
            for start, end in pairwise([0, *source.offsets]):
                lines.append(lines[-1] + value.count(b"\n", start, end))
        return lines

    def file_line(cell: int, line: int) -> int:
        origin = document.cells[cell].origin
        if origin is None:
            return 1
        lines = lines_of(origin)
        return lines[min(line, len(lines) - 1)]

    return file_line


def _schema_errors(cells: list[Any], version: tuple[int, int]) -> list[str]:
    from nbformat.validator import iter_validate

    major, minor = version
    notebook: dict[str, Any] = {"metadata": {}, "nbformat": major}
    if major == 4:
        # Later minor versions only add to 4.5, and nbformat would warn that it does not know them.
        minor = max(0, min(minor, 5))
        notebook["cells"] = cells
    else:
        minor = 0
        notebook["worksheets"] = [{"cells": cells}]
    notebook["nbformat_minor"] = minor
    errors = iter_validate(notebook, version=major, version_minor=minor)  # type: ignore[no-untyped-call]
    return [error.message for error in errors]
