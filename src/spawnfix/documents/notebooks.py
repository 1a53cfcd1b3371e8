"""A notebook's bytes to cells. It asks for no more of the format than it needs, since many real files break it."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, Literal

from spawnfix.documents import spans
from spawnfix.documents.lines import with_line_feeds
from spawnfix.documents.model import Cell, Hints, UnreadableError
from spawnfix.documents.spans import Span
from spawnfix.documents.tracebacks import outputs_in_brief, saved_errors

LOAD_AT_ONCE = 4_000_000
"""Loaded JSON can take twenty times its bytes, so anything larger is read piece by piece."""

_LONG_PROSE = 20_000
_NO_CELLS = "it is JSON, but not a notebook: it has no list of cells"


def read_cells(data: bytes) -> tuple[tuple[Cell, ...], Hints]:
    notebook, stored = _load(data)
    metadata = _mapping(notebook, "metadata")
    is_python = _has_python_kernel(metadata)
    cells, from_kaggle = [], "kaggle" in metadata
    for index, cell in enumerate(stored):
        if not isinstance(cell, dict):
            raise UnreadableError(f"cell {index + 1} is not a JSON object")
        cells.append(_cell(cell, index, is_python))
        from_kaggle = from_kaggle or "_cell_guid" in _mapping(cell, "metadata")
    host: Literal["colab", "kaggle"] | None = None
    if "colab" in metadata and "kaggle" not in metadata:
        host = "colab"
    elif from_kaggle:
        host = "kaggle"
    version = re.match(r"(\d)\.(\d\d?)\b", str(_mapping(metadata, "language_info").get("version")))
    return tuple(cells), Hints(host, (int(version[1]), int(version[2])) if version and is_python else None)


def cell_lists(data: bytes, top: dict[str, Span]) -> list[Span]:
    """The arrays of cells: one, or in nbformat 3 one for each worksheet."""
    if "cells" in top:
        lists = [top.get("cells")]
    elif "worksheets" in top:
        lists = [spans.fields(data, sheet).get("cells") for sheet in spans.items(data, top["worksheets"])]
    else:
        lists = [None]
    found = [span for span in lists if span and data.startswith(b"[", span.start)]
    if len(found) < len(lists):
        raise UnreadableError(_NO_CELLS)
    return found


def source_key(keys: Iterable[str]) -> str:
    return "input" if "input" in keys and "source" not in keys else "source"


def source_text(value: object, key: str) -> str | None:
    """A stored source as text; None if it is no source at all."""
    if value is None or isinstance(value, str):
        return with_line_feeds(value or "")
    if not isinstance(value, list):
        return None
    try:
        # The first writers of nbformat 3 left the line breaks out.
        bare = key == "input" and value and not value[0].endswith(("\n", "\r"))
        return with_line_feeds(("\n" if bare else "").join(value))
    except (TypeError, AttributeError):
        return None


def is_long_prose(data: bytes, fields: dict[str, Span]) -> bool:
    """Colab pastes images into markdown. In a large file such a cell is read as empty, and is never rewritten."""
    source, kind = fields.get("source"), fields.get("cell_type")
    if len(data) <= LOAD_AT_ONCE or source is None or kind is None:
        return False
    return source.size > _LONG_PROSE and spans.load(data, kind) != "code"


def _load_cell(data: bytes, span: Span) -> Any:
    if span.size <= min(_LONG_PROSE, LOAD_AT_ONCE) or not data.startswith(b"{", span.start):
        return spans.load(data, span)
    fields = spans.fields(data, span)
    left_out = ("attachments", "source") if is_long_prose(data, fields) else ("attachments",)
    return {
        name: outputs_in_brief(data, value) if name == "outputs" else spans.load(data, value)
        for name, value in fields.items()
        if name not in left_out
    }


def _load(data: bytes) -> tuple[dict[str, Any], Iterator[Any]]:
    span = spans.whole(data)
    if not span.size:
        raise UnreadableError("it is empty")
    if not data.startswith((b"{", b"["), span.start):
        raise UnreadableError("it is not a notebook: its text is not a JSON object")
    if len(data) > LOAD_AT_ONCE:
        top = spans.fields(data, span)
        stored = (_load_cell(data, cell) for cells in cell_lists(data, top) for cell in spans.items(data, cells))
        return {"metadata": _load_metadata(data, top.get("metadata"))}, stored
    notebook = spans.load(data, span)
    if not isinstance(notebook, dict):
        raise UnreadableError(_NO_CELLS)
    sheets = [notebook] if "cells" in notebook else notebook.get("worksheets")
    if not isinstance(sheets, list) or not all(
        isinstance(sheet, dict) and isinstance(sheet.get("cells"), list) for sheet in sheets
    ):
        raise UnreadableError(_NO_CELLS)
    return notebook, (cell for sheet in sheets for cell in sheet["cells"])


def _load_metadata(data: bytes, span: Span | None) -> dict[str, Any]:
    """Leaves out what is large, which is the saved state of widgets."""
    if span is None or not data.startswith(b"{", span.start):
        return {}
    fields = spans.fields(data, span)
    return {name: spans.load(data, value) if value.size <= LOAD_AT_ONCE else None for name, value in fields.items()}


def _cell(cell: dict[str, Any], index: int, has_python_kernel: bool) -> Cell:
    key = source_key(cell)
    source = source_text(cell.get(key), key)
    if source is None:
        raise UnreadableError(f"the source of cell {index + 1} is not text")
    metadata = _mapping(cell, "metadata")
    language = _mapping(metadata, "vscode").get("languageId") or cell.get("language") or "python"
    tags, outputs = metadata.get("tags"), cell.get("outputs")
    return Cell(
        source,
        is_python=has_python_kernel and cell.get("cell_type") == "code" and _is_python(language),
        origin=index,
        tags=frozenset(tag for tag in tags if isinstance(tag, str)) if isinstance(tags, list) else frozenset(),
        errors=saved_errors(outputs) if outputs and isinstance(outputs, list | Iterator) else (),
    )


def _has_python_kernel(metadata: dict[str, Any]) -> bool:
    kernel = _mapping(metadata, "kernelspec")
    if str(kernel.get("name")).startswith(("julia", "swift")) or kernel.get("name") == "ir":
        return False  # Colab names these kernels without a language, and may keep Python's language_info
    language = kernel.get("language") or _mapping(metadata, "language_info").get("name") or metadata.get("language")
    return not language or _is_python(language)


def _is_python(language: object) -> bool:
    return str(language).lower().startswith(("python", "ipython", "pyspark"))


def _mapping(parent: dict[str, Any], key: str) -> dict[str, Any]:
    value = parent.get(key)
    return value if isinstance(value, dict) else {}
