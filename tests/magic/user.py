"""A notebook in a front end that spawnfix cannot reach, and a user who does as its output says."""

import re
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from tests.harness.cells import Cell, build_notebook
from tests.magic.live import Kernel, Reply


@dataclass(eq=False)
class OpenCell:
    source: str
    count: int | None = None
    id: str = field(default_factory=lambda: uuid.uuid4().hex)


@dataclass
class User:
    kernel: Kernel
    path: Path | None = None
    """The kernel is told of this file, if there is one."""
    sends_ids: bool = True
    cells: list[OpenCell] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._tell_path()

    def _tell_path(self) -> None:
        if self.path:
            self.kernel.silently(f"__session__ = {str(self.path)!r}")

    def cell(self, part: str) -> OpenCell:
        (found,) = [cell for cell in self.cells if part in cell.source]
        return found

    def execute(self, cell: OpenCell, **options) -> Reply:
        reply = self.kernel.attempt(cell.source, cell.id if self.sends_ids else None, **options)
        cell.count = reply.count
        return reply

    def add(self, *sources: str, **options) -> Reply:
        """Adds cells at the end and runs them. All but the last must pass."""
        reply = Reply()
        for source in sources:
            assert reply.ok, reply.text
            self.cells.append(OpenCell(source))
            reply = self.execute(self.cells[-1], **options)
        return reply

    def edit(self, old: str, new: str) -> OpenCell:
        cell = self.cell(old)
        cell.source = cell.source.replace(old, new)
        return cell

    def run(self, *cells: OpenCell) -> str:
        """Each must pass. Returns all that they show."""
        replies = [self.execute(cell) for cell in cells]
        assert all(reply.ok for reply in replies), [reply.text for reply in replies]
        return "\n".join(reply.text for reply in replies)

    def save(self) -> None:
        self.path.write_bytes(build_notebook(Cell("code", cell.source) for cell in self.cells))

    def restart_and_run_all(self) -> str:
        self.kernel.restart()
        self._tell_path()
        return self.run(*self.cells)

    def follow(self, reply: Reply) -> str:
        """Makes the changes that the output asks for, and runs the cells that it names."""
        print(reply.text)  # shown if the test fails
        new: list[OpenCell] = []
        for instruction, code in reply.instructions:
            self._change(instruction, code, next(self._named(instruction, new), None), new)
        advice = re.search(r"(?:Then|Now) (.*?)(?:, and save the notebook)?\.(?:\n|$)", reply.text)[1]
        if advice.startswith("restart"):
            return self.restart_and_run_all()
        listed = list(self._named(advice, new))
        assert bool(new) == ("new cell" in advice)
        return self.run(*(cell for cell in self.cells if cell in listed or cell in new))

    def _named(self, text: str, new: list[OpenCell]) -> Iterator[OpenCell]:
        """Looks each name up in the notebook as it is by now."""
        for match in re.finditer(r"In \[(\d+)\]|cell (\d+)|the cell that has (.{8})", text):
            count, number, start = match.groups()
            if number:
                yield self.cells[int(number) - 1]
            else:
                old = [cell for cell in self.cells if cell not in new]
                yield next(cell for cell in old if (start in cell.source if start else cell.count == int(count)))

    def _change(self, instruction: str, code: str | None, cell: OpenCell | None, new: list[OpenCell]) -> None:
        if instruction.startswith("Run this once"):
            self.kernel.run(code)
        elif instruction.startswith("Add a new cell"):
            place = self.cells.index(new[-1]) + 1 if "just added" in instruction else self.cells.index(cell)
            new.append(OpenCell(code))
            self.cells.insert(place, new[-1])
        elif instruction.startswith("Delete"):
            self.cells.remove(cell)
        elif instruction.startswith("Replace all"):
            cell.source = code
        elif "at the end" in instruction:
            cell.source += f"\n{code}"
        else:
            lines = cell.source.split("\n")
            index = 0 if "at the top" in instruction else int(re.search(r"line (\d+)", instruction)[1]) - 1
            lines[index] = code if instruction.startswith("Replace line") else code + lines[index]
            cell.source = "\n".join(lines)
