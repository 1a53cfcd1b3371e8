"""The engine's changes as one workspace edit."""

import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher

from lsprotocol import types

from spawnfix.documents.lines import margin_of, whole_lines
from spawnfix.documents.magics import PYTHON_CELL_MAGICS
from spawnfix.documents.model import Cell
from spawnfix.documents.syntax import parse
from spawnfix.findings import Change
from spawnfix.lsp.buffers import Buffer
from spawnfix.lsp.snapshot import Snapshot

_USE_THE_COMMAND = "Run `spawnfix --fix` on the saved file."


class NoEditError(Exception):
    """The message tells the user why nothing was changed."""


@dataclass(frozen=True)
class Abilities:
    """What the editor said that it can do."""

    resolves: bool = False
    checks_versions: bool = False
    creates_files: bool = False


def workspace_edit(snapshot: Snapshot, changes: Iterable[Change], abilities: Abilities) -> types.WorkspaceEdit:
    created: list[types.CreateFile] = []
    texts: list[tuple[Buffer, str]] = []
    for change in changes:
        path, before = change.after.path, change.before
        if before is snapshot.document:
            texts += zip(snapshot.buffers, folded(change.after.cells), strict=True)
            continue
        if before is None:
            if not snapshot.has_folder:
                raise NoEditError(f"the fix creates {path.name} beside this document. Save it in a folder first.")
            if not abilities.creates_files:
                raise NoEditError(f"the fix creates {path.name}, which this editor cannot do. {_USE_THE_COMMAND}")
            created.append(types.CreateFile(path.as_uri()))
        text = before.cells[0].source if before else ""
        if before and before.data and b"\r\n" in before.data:
            text = text.replace("\n", "\r\n")
        buffer = snapshot.files.buffer(path) or Buffer(path.as_uri(), text, snapshot.buffers[0].encoding)
        texts.append((buffer, change.after.cells[0].source))
    edits = [(buffer, list(_text_edits(buffer, source))) for buffer, source in texts if buffer.source != source]
    if not abilities.checks_versions:
        return types.WorkspaceEdit(changes={buffer.uri: own for buffer, own in edits})
    versioned = [
        types.TextDocumentEdit(types.OptionalVersionedTextDocumentIdentifier(buffer.uri, buffer.version), own)
        for buffer, own in edits
    ]
    return types.WorkspaceEdit(document_changes=[*created, *versioned])


def folded(cells: Iterable[Cell]) -> list[str]:
    """The source of each cell that the editor has. The protocol cannot add one, so a new cell joins the next."""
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


def _joined(new: list[str], source: str) -> str:
    magic = parse(source, ipython=True).cell_magic
    head, body = (source[: magic.body_start], source[magic.body_start :]) if magic else ("", source)
    joined = head + "\n\n\n".join([*(textwrap.indent(each, margin_of(body)) for each in new), body])
    holds_python = magic is None or magic.name in PYTHON_CELL_MAGICS
    if not holds_python or any(each.startswith("%%") for each in new) or parse(joined, ipython=True).error:
        raise NoEditError(f"the fix needs a cell of its own, which an editor cannot be asked for. {_USE_THE_COMMAND}")
    return joined


def _text_edits(buffer: Buffer, source: str) -> Iterator[types.TextEdit]:
    """Only the lines that differ, so that the cursor, marks and breakpoints elsewhere stay put."""
    old, new = whole_lines(buffer.source), whole_lines(source)

    def start_of(row: int) -> types.Position:
        return buffer.position(row, 0 if row < len(old) else len(buffer.lines[-1]))

    for kind, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if kind != "equal":
            text = "".join(new[new_start:new_end]).replace("\n", buffer.line_break)
            yield types.TextEdit(types.Range(start_of(old_start), start_of(old_end)), text)
