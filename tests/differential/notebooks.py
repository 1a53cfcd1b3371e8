"""Lays the pieces out as a notebook."""

from tests.differential.generate import Writer
from tests.differential.pieces import EDITED_LENGTH, cells_of
from tests.differential.program import Kind, Program
from tests.harness.cells import Cell

PROSE = (
    "## Step {number}",
    "### Part {number}\n\nThe next cell builds on those above.",
    "Read this one closely before you go on.",
)


def lay_out(writer: Writer, sources: list[str]) -> list[Cell]:
    """Joins some cells, and puts prose between others. A tutorial has prose above most."""
    percent_joined, percent_prose = (10, 70) if writer.chance(30, "tutorial") else (30, 10)
    cells: list[Cell] = []
    for source in sources:
        can_join = cells and not source.startswith("%%") and not cells[-1].source.startswith("%%")
        if can_join and writer.chance(percent_joined):
            cells[-1] = Cell("code", f"{cells[-1].source}\n\n{source}")
            continue
        if writer.chance(percent_prose):
            cells.append(Cell("markdown", writer.pick(PROSE).format(number=len(cells) + 1)))
        cells.append(Cell("code", source))
    return cells


def write_notebook(writer: Writer) -> Program:
    # An edit doubles the run, and reaches no neighbour.
    is_edited = not writer.workers_are_imported and writer.chance(5 if writer.kind is Kind.TORCH else 14)
    first = "x"
    if is_edited and writer.chance(50, "edit-a-setting-and-rerun"):
        settings = [writer.settings(EDITED_LENGTH)]
    else:
        settings = writer.perhaps_settings()
        if is_edited:
            writer.shapes.append("edit-and-rerun")
            first = "x * 101"
    states = writer.states()
    definitions, launching = writer.launch("work", [*settings, *states], first)

    sources = []
    for piece in settings:
        sources += cells_of(piece["cells"])
    sources += writer.interleave(definitions, *(cells_of(state["cells"]) for state in states))
    if not is_edited and writer.chance(5, "chdir"):
        sources.append('import os\nos.makedirs("runs", exist_ok=True)\n%cd runs')
    sources += writer.course([*settings, *states], launching)
    header = writer.header()
    if "choice" in writer.context:
        header += f"\n{writer.context['choice']}"
    return writer.finish(lay_out(writer, [header, *sources]))
