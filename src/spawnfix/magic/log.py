"""Every run of a cell in this kernel, in order of time."""

import traceback
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from spawnfix.magic.saved import Stamp, saved_stamp
from spawnfix.magic.traces import frames_of

_MAX_ERROR_CHARACTERS = 20_000


@dataclass(frozen=True)
class CellRun:
    """This is one execution of a cell. `count` is the number in its `In [n]`."""

    count: int
    source: str
    cell_id: str | None = None
    error: str | None = None
    frames: str = ""
    """These are the frames of the error, as Python prints them."""
    saved: Stamp = None
    """The notebook's file was in this state. If it is in another now, it has been saved since."""
    is_earlier: bool = False
    """It ran before the extension was loaded, and `saved` is the state at that later time."""


@dataclass(frozen=True)
class Correction:
    """The user was asked to turn one cell's text into another."""

    old: str
    new: str


class Log:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self.runs = list(_earlier_runs(shell))
        self.corrections: list[Correction] = []
        self._stamp = saved_stamp(shell)

    def note_start(self) -> None:
        """A save while a cell runs comes after that run, since it may have a newer text."""
        self._stamp = saved_stamp(self._shell)

    def record(self, result: Any) -> CellRun | None:
        """Adds the run that has just ended, unless a magic or the front end ran it, rather than the user."""
        if result is None or not result.info.store_history or result.execution_count is None:
            return None
        error, frames = _error_of(result), frames_of(result.error_in_exec)
        cell_id = getattr(result.info, "cell_id", None) or running_cell_id(self._shell)
        run = CellRun(result.execution_count, result.info.raw_cell, cell_id, error, frames, self._stamp)
        if self.runs and self.runs[-1].count == run.count:
            self.runs.pop()  # The cell that loads the extension is among the earlier runs too.
        self.runs.append(run)
        return run


def running_cell_id(shell: Any) -> str | None:
    """Returns the id that the front end has sent with the current cell. A terminal has no header."""
    header = getattr(shell, "parent_header", None) or {}
    metadata = header.get("metadata") or {}
    sent = metadata.get("cellId") or metadata.get("colab", {}).get("cell_id")
    return str(sent) if sent else None


def _earlier_runs(shell: Any) -> Iterator[CellRun]:
    """Yields the runs from before the extension was loaded. IPython keeps no cell ids of them."""
    manager = shell.history_manager
    if manager is None:
        return
    errors, frames = {}, {}
    # IPython keeps their errors only from version 9.
    for count, saved in getattr(manager, "exceptions", {}).items():
        errors[count] = f"{saved['ename']}: {saved['evalue']}"
    last = shell.last_execution_result
    if last and (error := _error_of(last)):
        errors[last.execution_count] = error
        frames[last.execution_count] = frames_of(last.error_in_exec)
    stamp = saved_stamp(shell)
    for count, source in enumerate(manager.input_hist_raw):
        yield CellRun(count, source, None, errors.get(count), frames.get(count, ""), stamp, is_earlier=True)


def _error_of(result: Any) -> str | None:
    """Returns the messages of an error and its causes. A traceback also quotes code, which may look like an error."""
    error = result.error_before_exec or result.error_in_exec
    messages: dict[int, str] = {}
    while error is not None and id(error) not in messages:
        messages[id(error)] = "".join(traceback.format_exception_only(error))[-_MAX_ERROR_CHARACTERS:]
        error = error.__cause__
    return "".join(messages.values()) or None
