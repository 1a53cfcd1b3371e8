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
from spawnfix.magic.history import CellRun, History, KernelCell
from spawnfix.project.target import Target
from spawnfix.settings import ModuleStyle, Platform, Settings

_PLATFORM = {"darwin": Platform.MACOS, "win32": Platform.WINDOWS}.get(sys.platform, Platform.LINUX)
_MAX_ERROR_CHARACTERS = 20_000


@dataclass(frozen=True)
class KernelNotebook:
    """The kernel's cells as a notebook. `cells` runs parallel to the document's."""

    document: Document
    cells: tuple[KernelCell, ...]
    settings: Settings
    first_folder: Path = Path()
    """Where the kernel started."""

    def in_own_terms(self, message: str) -> str:
        """The engine counts cells from the top; the user sees their `In [n]`."""

        def name(match: re.Match[str]) -> str:
            index = int(match[1]) - 1
            return self.cells[index].name if 0 <= index < len(self.cells) else match[0]

        return re.sub(r"\b[Cc]ell (\d+)", name, message.replace("error saved in cell", "error in cell"))


class KernelFiles(DiskFiles):
    """A new module may be written where the kernel started, so its name must be free there too."""

    def __init__(self, exclusions: Exclusions, first_folder: Path) -> None:
        super().__init__(exclusions)
        self._first_folder = first_folder

    def names(self, folder: Path) -> frozenset[str]:
        return super().names(folder) | (super().names(self._first_folder) if folder == Path() else frozenset())


def earlier_runs(shell: Any) -> Iterator[CellRun]:
    """Those before the extension was loaded. IPython keeps no ids of them, and their errors only from version 9."""
    manager = shell.history_manager
    saved = getattr(manager, "exceptions", {})
    errors = {count: f"{error['ename']}: {error['evalue']}" for count, error in saved.items()}
    lines = {}
    if (last := shell.last_execution_result) and (error := _error_of(last)):
        errors[last.execution_count], lines[last.execution_count] = error, _failed_line(last)
    for count, source in enumerate(manager.input_hist_raw if manager else ()):
        yield CellRun(count, source, error=errors.get(count), failed_line=lines.get(count))


def finished_run(shell: Any, result: Any) -> CellRun | None:
    """None for code that a magic or the front end ran, rather than the user."""
    if result is None or not result.info.store_history or result.execution_count is None:
        return None
    metadata = (getattr(shell, "parent_header", None) or {}).get("metadata") or {}
    sent = getattr(result.info, "cell_id", None) or metadata.get("cellId") or metadata.get("colab", {}).get("cell_id")
    cell_id = str(sent) if sent else None
    return CellRun(result.execution_count, result.info.raw_cell, cell_id, _error_of(result), _failed_line(result))


def _failed_line(result: Any) -> int | None:
    """The cell's own frame is the outermost in `__main__`. IPython drops leading blank lines before it counts."""
    if result.error_in_exec is None:
        return None
    source = result.info.raw_cell
    blank = source[: len(source) - len(source.lstrip())].count("\n")
    frames = traceback.walk_tb(result.error_in_exec.__traceback__)
    return next(
        (blank + line for frame, line in frames if line and frame.f_globals.get("__name__") == "__main__"), None
    )


def _error_of(result: Any) -> str | None:
    """The messages alone: a traceback also quotes code, which may look like a known error."""
    error = result.error_before_exec or result.error_in_exec
    chain: dict[int, str] = {}
    while error is not None and id(error) not in chain:
        chain[id(error)] = "".join(traceback.format_exception_only(error))[-_MAX_ERROR_CHARACTERS:]
        error = error.__cause__
    return "".join(chain.values()) or None


def snapshot(shell: Any, history: History, settings: Settings) -> KernelNotebook:
    cells = (*_start_method_cell(history), *history.cells)
    document = Document(
        Path(_notebook_name(shell)),
        tuple(Cell(c.source, origin=index, errors=(c.error,) if c.error else ()) for index, c in enumerate(cells)),
        is_notebook=True,
        hints=Hints(_host()),
    )
    here = replace(settings, platform=_PLATFORM, python_version=sys.version_info[:2], module_style=ModuleStyle.CELL)
    return KernelNotebook(document, cells, here, Path(shell.starting_dir))


def _start_method_cell(history: History) -> list[KernelCell]:
    """Stands for a library, or a cell since edited, that chose another start method than the platform's."""
    import multiprocessing

    # Without `allow_none`, asking would settle the method, and the user's own `set_start_method` would raise.
    method = multiprocessing.get_start_method(allow_none=True)
    is_written = any("set_start_method" in cell.source and not cell.error for cell in history.cells)
    if is_written or method in (None, Target(_PLATFORM, sys.version_info[:2]).default_method):
        return []
    source = f'from multiprocessing import set_start_method\n\nset_start_method("{method}", force=True)'
    return [KernelCell("the kernel's start method", source)]


def _notebook_name(shell: Any) -> str:
    """It names the workers' module. Colab and Kaggle do not tell."""
    for told in (shell.user_ns.get("__vsc_ipynb_file__"), shell.user_ns.get("__session__")):
        if isinstance(told, str) and told.endswith(".ipynb"):
            return PureWindowsPath(told).name  # which splits at both kinds of slash
    return "notebook.ipynb"


def _host() -> Literal["colab", "kaggle"] | None:
    if "KAGGLE_KERNEL_RUN_TYPE" in os.environ:
        return "kaggle"
    return "colab" if "google.colab" in sys.modules else None
