"""Which notebooks may be open, and so may have edits that are not on disk."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from spawnfix.disk.files import read_bytes
from spawnfix.documents import storage
from spawnfix.documents.model import UnreadableError
from spawnfix.live.own_lines import is_own_cell
from spawnfix.magic.jupyterlab import sent_by_extension
from spawnfix.magic.log import Log
from spawnfix.magic.saved import saved_path


class OpenNotebooks:
    def __init__(self, shell: Any, log: Log) -> None:
        self._shell = shell
        self._log = log
        self._sent = sent_by_extension(shell)
        self._own = self._sent.path if self._sent else saved_path(shell)

    def is_own(self, path: Path) -> bool:
        """Tells whether the front end has named this file as the kernel's notebook."""
        return self._own is not None and os.path.realpath(path) == os.path.realpath(self._own)

    def why_open(self, path: Path) -> str | None:
        """Returns why another notebook may be open, and what to do about it."""
        if not storage.names_notebook(path):
            return None
        if self._sent and os.path.realpath(path) in map(os.path.realpath, self._sent.others):
            return "it is open. Use the Fix processes button there"
        if os.path.realpath(path) in self._with_kernels:
            return "it has a running kernel, and so may be open. Run `%spawnfix --fix` there"
        if self._own is None and self._looks_like_own(path):
            return "it may be this very notebook. Run `%spawnfix --fix`, without a path"
        return None

    @cached_property
    def _with_kernels(self) -> set[str]:
        return set(map(os.path.realpath, _sessions(self._shell)))

    def _looks_like_own(self, path: Path) -> bool:
        """Tells whether half of a notebook's code has run here, or it holds half of what has."""
        try:
            cells = storage.read(path, read_bytes(path)).cells
        except UnreadableError:
            return False
        stored = {cell.source.strip() for cell in cells if cell.is_python and not is_own_cell(cell.source)}
        ran = {run.source.strip() for run in self._log.runs if not is_own_cell(run.source)}
        calls_spawnfix = any("%load_ext spawnfix" in cell.source for cell in cells if cell.is_python)
        return calls_spawnfix or 2 * len(stored & ran) >= max(min(len(stored), len(ran)), 1)


def _sessions(shell: Any) -> Iterator[str]:
    """Yields the notebooks of the kernels beside this one. Jupyter names each in the kernel's connection file."""
    if not hasattr(shell, "kernel"):
        return
    from ipykernel.connect import get_connection_file

    for path in Path(get_connection_file()).parent.glob("kernel-*.json"):
        with suppress(OSError, ValueError):
            match json.loads(path.read_bytes()):
                case {"jupyter_session": str(session)}:
                    yield session
