"""Notebooks as text: each cell starts with a line such as `--- code`."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

KINDS = ("code", "markdown", "raw")


class Cell(NamedTuple):
    kind: str
    source: str


def split_sections(text: str, titles: str) -> tuple[str, list[tuple[str, str]]]:
    """The text before the first section, then each title and body. `titles` is a regular expression."""
    header, *rest = re.split(rf"^--- ({titles})(?:\n|\Z)", text, flags=re.MULTILINE)
    return header, list(zip(rest[::2], rest[1::2], strict=True))


def parse_cells(text: str) -> list[Cell]:
    header, sections = split_sections(text, "|".join(KINDS))
    if header.strip():
        raise ValueError("a notebook as text must start with `--- code` or `--- markdown`")
    return [Cell(kind, body.removesuffix("\n")) for kind, body in sections]


def format_cells(cells: Iterable[Cell]) -> str:
    return "".join(f"--- {kind}\n{source}\n" if source else f"--- {kind}\n" for kind, source in cells)


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, this does not break at a form feed or U+2028."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def build_notebook(
    cells: Iterable[Cell],
    metadata: Mapping[str, Any] | None = None,
    errors: Mapping[str, str] | None = None,
    tags: Mapping[str, list[str]] | None = None,
) -> bytes:
    """The file that Jupyter would save. `errors` and `tags` are keyed by cell number, as TOML spells it."""
    stored = [
        _stored_cell(cell, number, (errors or {}).get(str(number)), (tags or {}).get(str(number)))
        for number, cell in enumerate(cells, 1)
    ]
    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    notebook = {
        "cells": stored,
        "metadata": {"kernelspec": kernel, **(metadata or {})},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return (json.dumps(notebook, indent=1, ensure_ascii=False, sort_keys=True) + "\n").encode()


def _stored_cell(cell: Cell, number: int, traceback: str | None, tags: list[str] | None) -> dict[str, Any]:
    stored = {
        "cell_type": cell.kind,
        "id": f"cell-{number}",
        "metadata": {"tags": tags} if tags else {},
        "source": split_lines(cell.source),
    }
    if cell.kind == "code":
        stored |= {"execution_count": number, "outputs": [_error_output(traceback)] if traceback else []}
    return stored


def _error_output(traceback: str) -> dict[str, Any]:
    lines = traceback.strip("\n").split("\n")
    name, _, value = lines[-1].partition(": ")
    return {"output_type": "error", "ename": name, "evalue": value, "traceback": lines}


def read_cells(data: bytes) -> list[Cell]:
    notebook = json.loads(data)
    if "cells" in notebook:
        stored = notebook["cells"]
    else:
        stored = [cell for sheet in notebook["worksheets"] for cell in sheet["cells"]]
    return [Cell(cell["cell_type"], "".join(cell.get("source", cell.get("input", "")))) for cell in stored]
