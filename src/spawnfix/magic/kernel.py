"""What a running kernel knows: the cells that it ran, and where it runs."""

import os
import re
import sys
import traceback
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath
from typing import Any, Literal

from spawnfix.disk.files import DiskFiles
from spawnfix.disk.patterns import Exclusions
from spawnfix.documents.model import Cell, Document, Hints
from spawnfix.findings import Finding, Launch, Notice
from spawnfix.magic.history import CellRun, History, KernelCell
from spawnfix.magic.traces import errors_of, frames_of
from spawnfix.output.text import location
from spawnfix.project.target import Target
from spawnfix.settings import ModuleStyle, Platform, Settings

_PLATFORM = {"darwin": Platform.MACOS, "win32": Platform.WINDOWS}.get(sys.platform, Platform.LINUX)
_MAX_ERROR_CHARACTERS = 20_000


@dataclass(frozen=True)
class KernelNotebook:
    """These are the kernel's cells as a notebook. `cells` runs parallel to the document's."""

    document: Document
    cells: tuple[KernelCell, ...]
    settings: Settings
    first_folder: Path = Path()
    """The kernel started in this folder."""

    def cell_of(self, item: Finding | Launch | Notice) -> KernelCell | None:
        """Returns the cell in which something stands, or None if it stands in a file."""
        if item.cell is None:
            return None
        return self.cells[item.cell - 1]

    def place_of(self, item: Finding | Launch | Notice) -> str:
        """Returns a place such as `In [3], line 2`."""
        if cell := self.cell_of(item):
            return f"{cell.name}, line {item.line}"
        return location(item)

    def in_own_terms(self, message: str) -> str:
        """Rewrites the cells in a message: the engine counts them from the top, but the user sees their `In [n]`."""

        def name(match: re.Match[str]) -> str:
            index = int(match[1]) - 1
            return self.cells[index].name if 0 <= index < len(self.cells) else match[0]

        return re.sub(r"\b[Cc]ell (\d+)", name, message.replace("error saved in cell", "error in cell"))


class KernelFiles(DiskFiles):
    """These files also hold the names in the kernel's first folder, because a new module may be written there."""

    def __init__(self, exclusions: Exclusions, first_folder: Path) -> None:
        super().__init__(exclusions)
        self._first_folder = first_folder

    def names(self, folder: Path) -> frozenset[str]:
        names = super().names(folder)
        if folder == Path():
            return names | super().names(self._first_folder)
        return names


def earlier_runs(shell: Any) -> Iterator[CellRun]:
    """Yields the runs from before the extension was loaded. IPython keeps no cell ids of them."""
    manager = shell.history_manager
    if manager is None:
        return
    errors = {}
    # IPython keeps their errors only from version 9.
    for count, saved in getattr(manager, "exceptions", {}).items():
        errors[count] = f"{saved['ename']}: {saved['evalue']}"
    failed_lines, frames = {}, {}
    last = shell.last_execution_result
    if last and (error := _error_of(last)):
        errors[last.execution_count] = error
        failed_lines[last.execution_count] = _failed_line(last)
        frames[last.execution_count] = frames_of(last.error_in_exec)
    for count, source in enumerate(manager.input_hist_raw):
        yield CellRun(count, source, None, errors.get(count), failed_lines.get(count), frames.get(count, ""))


def finished_run(shell: Any, result: Any) -> CellRun | None:
    """Returns the run that has just ended, or None if a magic or the front end ran it, rather than the user."""
    if result is None or not result.info.store_history or result.execution_count is None:
        return None
    failure = _error_of(result), _failed_line(result), frames_of(result.error_in_exec)
    return CellRun(result.execution_count, result.info.raw_cell, _cell_id(shell, result), *failure)


def _cell_id(shell: Any, result: Any) -> str | None:
    """Returns the id that the front end sent. A terminal has no header, and an old IPython no `cell_id`."""
    header = getattr(shell, "parent_header", None) or {}
    metadata = header.get("metadata") or {}
    sent = getattr(result.info, "cell_id", None) or metadata.get("cellId") or metadata.get("colab", {}).get("cell_id")
    return str(sent) if sent else None


def _failed_line(result: Any) -> int | None:
    """Returns the line at which a cell failed. Its own frame is the outermost in `__main__`."""
    if result.error_in_exec is None:
        return None
    source = result.info.raw_cell
    # IPython drops leading blank lines before it counts.
    blank_lines: int = source.removesuffix(source.lstrip()).count("\n")
    for frame, line in traceback.walk_tb(result.error_in_exec.__traceback__):
        if line and frame.f_globals.get("__name__") == "__main__":
            return blank_lines + line
    return None


def _error_of(result: Any) -> str | None:
    """Returns the messages of an error and its causes. A traceback also quotes code, which may look like an error."""
    error = result.error_before_exec or result.error_in_exec
    messages: dict[int, str] = {}
    while error is not None and id(error) not in messages:
        messages[id(error)] = "".join(traceback.format_exception_only(error))[-_MAX_ERROR_CHARACTERS:]
        error = error.__cause__
    return "".join(messages.values()) or None


def kernel_notebook(shell: Any, history: History, settings: Settings) -> KernelNotebook:
    """Returns the cells run so far, to be checked for this kernel's platform and Python."""
    kernel_cells = (*_start_method_cell(history), *history.cells)
    cells = []
    for index, cell in enumerate(kernel_cells):
        cells.append(Cell(cell.source, origin=index, errors=errors_of(shell, cell)))
    document = Document(Path(_notebook_name(shell)), tuple(cells), is_notebook=True, hints=Hints(_host()))
    settings = replace(
        settings,
        platform=_PLATFORM,
        python_version=sys.version_info[:2],
        module_style=ModuleStyle.CELL,
        travels_alone=True,
    )
    return KernelNotebook(document, kernel_cells, settings, Path(shell.starting_dir))


def _start_method_cell(history: History) -> list[KernelCell]:
    """Returns a cell that stands for whatever chose an unusual start method: a library, or a cell since edited."""
    import multiprocessing

    # Without `allow_none`, asking would settle the method, and the user's own `set_start_method` would raise.
    method = multiprocessing.get_start_method(allow_none=True)
    is_written = any("set_start_method" in cell.source and not cell.error for cell in history.cells)
    if is_written or method in (None, Target(_PLATFORM, sys.version_info[:2]).default_method):
        return []
    source = f'from multiprocessing import set_start_method\n\nset_start_method("{method}", force=True)'
    return [KernelCell("the kernel's start method", source)]


def _notebook_name(shell: Any) -> str:
    """Returns the name after which the workers' module is called. Colab and Kaggle do not tell it."""
    for told in (shell.user_ns.get("__vsc_ipynb_file__"), shell.user_ns.get("__session__")):
        if isinstance(told, str) and told.endswith(".ipynb"):
            return PureWindowsPath(told).name  # This splits at both kinds of slash.
    return "notebook.ipynb"


def _host() -> Literal["colab", "kaggle"] | None:
    if "KAGGLE_KERNEL_RUN_TYPE" in os.environ:
        return "kaggle"
    return "colab" if "google.colab" in sys.modules else None
