"""A fix as changes that the user makes by hand, each with a box to copy from."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from spawnfix import support
from spawnfix.documents.model import Document
from spawnfix.findings import Outcome
from spawnfix.live.notebook import LiveNotebook, quoted
from spawnfix.output.summary import count


@dataclass(frozen=True)
class Paste:
    instruction: str
    """This is a sentence without its full stop."""
    code: str | None = None
    discards_cell: bool = False
    """All that a cell holds now is lost by it."""


def file_pastes(outcome: Outcome) -> Iterator[Paste]:
    """Yields a cell for each of the user's files. An editor may hold changes to it, so the magic writes none."""
    for change in outcome.changes:
        if not change.after.is_notebook and not support.is_helper(change.after.path):
            path = change.after.path
            code = f"%%writefile {_argument(path)}\n{change.after.cells[0].source}"
            yield Paste(f"Run this once in a spare cell, which you can then delete, to correct `{path}`", code)


def cell_pastes(notebook: LiveNotebook, fixed: Document) -> Iterator[Paste]:
    """Each names its cell as the user finds it once the earlier ones are made."""
    origins: list[int | None] = list(range(len(notebook.document.cells)))
    sources = [cell.source for cell in notebook.document.cells]

    def name(origin: int) -> str:
        return notebook.landmark_of(origin, sources, origins.index(origin))

    for index, cell in enumerate(fixed.cells):
        if cell.origin is None:
            below = next(
                (each.origin for each in fixed.cells[index:] if each.origin is not None and each.is_python), None
            )
            place = "at the end" if below is None else f"above {name(below)}"
            if index and fixed.cells[index - 1].origin is None:
                place = "below the one that you have just added"
            yield Paste(f"Add a new cell {place}, with this code", cell.source)
            position = len(origins) if below is None else origins.index(below)
            origins.insert(position, None)
            sources.insert(position, cell.source)
        elif cell.source.strip() and cell.source != sources[origins.index(cell.origin)]:
            yield _edit(name(cell.origin), sources[origins.index(cell.origin)], cell.source)
            sources[origins.index(cell.origin)] = cell.source
    kept = {cell.origin for cell in fixed.cells if cell.source.strip()}
    # From the bottom up, a deletion changes no number that is still to come.
    for origin, cell in reversed(list(enumerate(notebook.document.cells))):
        if origin not in kept and cell.source.strip():
            yield Paste(f"Delete {name(origin)}, whose code has moved", discards_cell=True)


def _edit(name: str, old_source: str, new_source: str) -> Paste:
    """Asks for single lines where it can, which keeps any edits to the cell that the kernel has not seen."""
    old, new = old_source.split("\n"), new_source.split("\n")
    head = _lines_in_common(old, new)
    tail = _lines_in_common(old[head:][::-1], new[head:][::-1])
    removed, added = old[head : len(old) - tail], new[head : len(new) - tail]
    code = "\n".join(added).strip("\n")
    if not code or len(removed) > 1:
        return Paste(f"Replace all of {name} with this", new_source, discards_cell=True)
    lines = count(code.count("\n") + 1, "line")
    these = "this line" if lines == "1 line" else f"these {lines}"
    if removed:
        return Paste(f"Replace line {head + 1} of {name}, {quoted(removed[0])}, with {these}", code)
    if head == 0:
        return Paste(f"Add {these} at the top of {name}", f"{code}\n")
    for number, line in enumerate(old[head:], head + 1):
        if line.strip():
            return Paste(f"Add {these} to {name}, above line {number}, {quoted(line)}", f"{code}\n")
    return Paste(f"Add {these} at the end of {name}", code)


def _lines_in_common(one: list[str], other: list[str]) -> int:
    """Counts the lines at the start that are the same in both."""
    same = 0
    while same < min(len(one), len(other)) and one[same] == other[same]:
        same += 1
    return same


def _argument(path: Path) -> str:
    """Quotes a path, because IPython expands `$name` and `{name}` in a magic's line, and splits it at spaces."""
    text = path.as_posix().replace("$", "$$").replace("{", "{{").replace("}", "}}")
    if text.startswith("-"):
        text = f"./{text}"
    if " " in text or "'" in text:
        return f'"{text}"'
    return text
