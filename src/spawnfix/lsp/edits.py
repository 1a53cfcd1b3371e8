"""The engine's changes as one workspace edit."""

import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path

from lsprotocol import types

from spawnfix.documents.lines import margin_of, whole_lines
from spawnfix.documents.magics import PYTHON_CELL_MAGICS
from spawnfix.documents.model import Cell
from spawnfix.documents.syntax import parse
from spawnfix.findings import Change
from spawnfix.lsp.buffers import Buffer
from spawnfix.lsp.checking import CheckedDocument

_USE_THE_COMMAND = "Run `spawnfix --fix` on the saved file."


class NoEditError(Exception):
    """The message tells the user why nothing was changed."""


@dataclass(frozen=True)
class Abilities:
    """This is what the editor said that it can do."""

    resolves: bool = False
    checks_versions: bool = False
    creates_files: bool = False


def workspace_edit(checked: CheckedDocument, changes: Iterable[Change], abilities: Abilities) -> types.WorkspaceEdit:
    created: list[types.CreateFile] = []
    new_sources: list[tuple[Buffer, str]] = []
    for change in changes:
        if change.before is checked.document:
            new_sources += zip(checked.buffers, folded(change.after.cells), strict=True)
            continue
        if change.before is None:
            created.append(_creation(change.after.path, checked, abilities))
        new_sources.append((_buffer_of_neighbour(change, checked), change.after.cells[0].source))
    edits = []
    for buffer, source in new_sources:
        if buffer.source != source:
            edits.append((buffer, list(_text_edits(buffer, source))))
    if not abilities.checks_versions:
        return types.WorkspaceEdit(changes={buffer.uri: text_edits for buffer, text_edits in edits})
    versioned = []
    for buffer, text_edits in edits:
        name = types.OptionalVersionedTextDocumentIdentifier(buffer.uri, buffer.version)
        versioned.append(types.TextDocumentEdit(name, text_edits))
    return types.WorkspaceEdit(document_changes=[*created, *versioned])


def _creation(path: Path, checked: CheckedDocument, abilities: Abilities) -> types.CreateFile:
    if not checked.has_folder:
        raise NoEditError(f"the fix creates {path.name} beside this document. Save it in a folder first.")
    if not abilities.creates_files:
        raise NoEditError(f"the fix creates {path.name}, which this editor cannot do. {_USE_THE_COMMAND}")
    return types.CreateFile(path.as_uri())


def _buffer_of_neighbour(change: Change, checked: CheckedDocument) -> Buffer:
    """Returns the file's open buffer, or else the one that the editor will have once it opens the file."""
    path = change.after.path
    if buffer := checked.files.buffer(path):
        return buffer
    text = ""
    if change.before:
        text = change.before.cells[0].source
        if change.before.data and b"\r\n" in change.before.data:
            text = text.replace("\n", "\r\n")
    return Buffer(path.as_uri(), text, checked.buffers[0].encoding)


def folded(cells: Iterable[Cell]) -> list[str]:
    """Returns the source of each cell that the editor has. The protocol cannot add one, so a new one joins the next."""
    sources: list[str] = []
    waiting: list[str] = []
    for cell in cells:
        if cell.origin is None:
            waiting.append(cell.source.rstrip("\n"))
        elif waiting and cell.is_python:
            sources.append(_joined(waiting, cell.source))
            waiting = []
        else:
            sources.append(cell.source)
    if waiting:
        raise NoEditError(f"the fix needs a new last cell, which an editor cannot be asked for. {_USE_THE_COMMAND}")
    return sources


def _joined(new_cells: list[str], source: str) -> str:
    """Puts the code of new cells at the top of a cell, below its cell magic if it has one."""
    magic = parse(source, ipython=True).cell_magic
    body_start = magic.body_start if magic else 0
    body = source[body_start:]
    indented = [textwrap.indent(new, margin_of(body)) for new in new_cells]
    joined = source[:body_start] + "\n\n\n".join([*indented, body])
    holds_python = magic is None or magic.name in PYTHON_CELL_MAGICS
    adds_cell_magic = any(new.startswith("%%") for new in new_cells)
    if not holds_python or adds_cell_magic or parse(joined, ipython=True).error:
        raise NoEditError(f"the fix needs a cell of its own, which an editor cannot be asked for. {_USE_THE_COMMAND}")
    return joined


def _text_edits(buffer: Buffer, source: str) -> Iterator[types.TextEdit]:
    """Replaces only the lines that differ, so that the cursor, marks and breakpoints elsewhere stay put."""
    old, new = whole_lines(buffer.source), whole_lines(source)

    def start_of(row: int) -> types.Position:
        if row < len(old):
            return buffer.position(row, 0)
        return buffer.end_of_line(row)

    for kind, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if kind != "equal":
            text = "".join(new[new_start:new_end]).replace("\n", buffer.line_break)
            yield types.TextEdit(types.Range(start_of(old_start), start_of(old_end)), text)
