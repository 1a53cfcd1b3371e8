"""Applies the diff that `--diff` prints, to show that `--fix` writes the same thing."""

import io
import re
import tokenize
from collections.abc import Iterator
from dataclasses import dataclass

from spawnfix.output.terminal import printable
from tests.harness.cells import read_cells, split_lines
from tests.harness.command import Tree

HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@")
LABEL = re.compile(r"(?P<path>.+?)(?::cell (?P<cell>\d+)(?P<is_new> \(new\))?(?P<is_gone> \(deleted\))?)?")

Lines = dict[str, list[list[str]]]
"""The lines of each cell of each file, with control characters spelled out as the diff does. A script is one cell."""


@dataclass(frozen=True)
class Hunk:
    start: int
    old: list[str]
    new: list[str]


def lines_of(tree: Tree) -> Lines:
    def sources(name: str, data: bytes) -> list[str]:
        if name.endswith(".ipynb"):
            return [cell.source for cell in read_cells(data)]
        return [data.decode(tokenize.detect_encoding(io.BytesIO(data).readline)[0])]

    return {name: [_bare_lines(source) for source in sources(name, data)] for name, data in tree.items()}


def apply_diff(diff: str, tree: Tree) -> Lines:
    """The files that the diff names, as it leaves them."""
    result: Lines = {}
    added: list[tuple[str, int, list[str]]] = []
    for old_label, new_label, hunks in _sections(diff):
        old, new = LABEL.fullmatch(old_label), LABEL.fullmatch(new_label)
        path = old["path"] if old["is_gone"] else new["path"]
        if path not in result:
            result |= lines_of({path: tree[path]}) if path in tree else {path: [[]]}
        if new["is_new"]:
            added.append((path, int(new["cell"]) - 1, _patched([], hunks)))
        else:
            index = int(old["cell"] or 1) - 1
            result[path][index] = _patched(result[path][index], hunks)
    for path in result:
        for index in reversed(deleted_cells(diff, path)):
            assert not result[path].pop(index), "the diff does not show all that is deleted"
    for path, index, lines in added:
        result[path].insert(index, lines)
    return result


def deleted_cells(diff: str, path: str) -> list[int]:
    labels = [LABEL.fullmatch(old_label) for old_label, _, _ in _sections(diff)]
    return [int(label["cell"]) - 1 for label in labels if label["is_gone"] and label["path"] == path]


def _patched(lines: list[str], hunks: list[Hunk]) -> list[str]:
    lines = list(lines)
    for hunk in reversed(hunks):
        place = slice(hunk.start, hunk.start + len(hunk.old))
        assert lines[place] == hunk.old, "the diff does not apply"
        lines[place] = hunk.new
    return lines


def _sections(diff: str) -> list[tuple[str, str, list[Hunk]]]:
    sections: list[tuple[str, str, list[Hunk]]] = []
    lines = (line for line in _bare_lines(diff) if not line.startswith("\\"))
    for line in lines:
        if line.startswith("--- "):
            sections.append((line[4:], next(lines).removeprefix("+++ "), []))
        elif header := HUNK.match(line):
            sections[-1][2].append(_hunk(header, lines))
    return sections


def _hunk(header: re.Match[str], lines: Iterator[str]) -> Hunk:
    first, old_size, new_size = (int(number or 1) for number in header.groups())
    hunk = Hunk(first - 1 if old_size else first, [], [])
    while len(hunk.old) < old_size or len(hunk.new) < new_size:
        line = next(lines)
        if not line.startswith("+"):
            hunk.old.append(line[1:])
        if not line.startswith("-"):
            hunk.new.append(line[1:])
    return hunk


def _bare_lines(text: str) -> list[str]:
    return [printable(line.removesuffix("\n")) for line in split_lines(re.sub(r"\r\n?", "\n", text))]
