"""A kernel's errors as evidence, in the form in which a notebook would have saved them."""

import traceback
from itertools import dropwhile
from typing import Any

from spawnfix.documents.evidence import read_evidence
from spawnfix.documents.tracebacks import saved_errors

_MOST_FRAMES = 60


def frames_of(error: BaseException | None) -> str:
    """Returns the frames of an error from the cell's own on, as Python prints them."""
    if error is None:
        return ""
    frames = traceback.walk_tb(error.__traceback__)
    own = list(dropwhile(lambda frame: frame[0].f_globals.get("__name__") != "__main__", frames))[:_MOST_FRAMES]
    lines = []
    for (frame, _), entry in zip(own, traceback.StackSummary.extract(iter(own)), strict=False):
        # Each front end has its own names for the files of cells.
        is_cell = frame.f_globals.get("__name__") == "__main__" and entry.line
        file = "<ipython-input-0>" if is_cell else entry.filename
        lines.append(f'  File "{file}", line {entry.lineno}, in {entry.name}\n    {entry.line or ""}\n')
    return "".join(lines)


def errors_of(shell: Any, count: int, error: str | None, frames: str) -> tuple[str, ...]:
    """Returns a run's errors. Tracebacks quote code that may look like an error, so only those about children count."""
    raised = [f"Traceback (most recent call last):\n{frames}{error}"] if error else []
    whole = (*_printed_by(shell, count), *raised)
    if whole and read_evidence("\n".join(whole)).failures:
        return whole
    return (error,) if error else ()


def _printed_by(shell: Any, count: int) -> tuple[str, ...]:
    """IPython keeps what a run has printed from version 9. A child's output is there if the kernel has caught it."""
    outputs = getattr(shell.history_manager, "outputs", {}).get(count, ())
    streams = [output.bundle["stream"] for output in outputs if output.output_type == "err_stream"]
    return saved_errors({"output_type": "stream", "name": "stderr", "text": text} for text in streams)
