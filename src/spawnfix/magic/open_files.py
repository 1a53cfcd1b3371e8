"""Which notebooks may be open, and so may have edits that are not on disk."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from spawnfix.documents import storage
from spawnfix.live.own_lines import is_own_cell
from spawnfix.magic.jupyterlab import sent_by_extension
from spawnfix.magic.log import Log
from spawnfix.magic.saved import saved_path
from spawnfix.magic.stored import is_same_notebook, own_notebook, read_notebook, stored_values


def own_path(shell: Any) -> Path | None:
    """Returns the file of the kernel's notebook. The extension also knows it after a renaming."""
    sent = sent_by_extension(shell)
    return sent.path if sent else saved_path(shell)


class OpenNotebooks:
    def __init__(self, shell: Any, log: Log) -> None:
        self._shell = shell
        self._log = log
        self._sent = sent_by_extension(shell)
        self._own = own_path(shell)

    def is_own(self, path: Path) -> bool:
        """Tells whether the front end has named this file as the kernel's notebook."""
        return self._own is not None and os.path.realpath(path) == os.path.realpath(self._own)

    def why_open(self, path: Path) -> str | None:
        """Returns why another notebook may be open, and what to do about it."""
        # A terminal has no kernel, and no notebook of its own.
        if not storage.names_notebook(path) or not hasattr(self._shell, "kernel"):
            return None
        if self._sent and os.path.realpath(path) in map(os.path.realpath, self._sent.others):
            return "it is open, or has a running kernel. Use the Fix processes button there"
        if os.path.realpath(path) in self._with_kernels:
            return "it has a running kernel, and so may be open. Run `%spawnfix --fix` there"
        if self._sent is None and self._looks_like_own(path):
            return "it may be this very notebook. Run `%spawnfix --fix`, without a path"
        return None

    @cached_property
    def _with_kernels(self) -> set[str]:
        return set(map(os.path.realpath, _sessions()))

    def _looks_like_own(self, path: Path) -> bool:
        """The kernel may have no name for its notebook, or after Save As an old one."""
        notebook = read_notebook(path)
        if notebook is None:
            return False
        ran = {(run.count, run.source.strip()) for run in self._log.runs if not is_own_cell(run.source)}
        cells = zip(stored_values(notebook, "execution_count"), notebook.cells, strict=True)
        code = [(count, cell.source) for count, cell in cells if cell.is_python]
        if any("%spawnfix" in source and path.name in source for _, source in code):
            return True
        stored = {(count, source.strip()) for count, source in code if not is_own_cell(source)}
        if self._own and own_notebook(self._own, self._log):
            # Only this kernel gives its cells these very numbers.
            is_newer = path.stat().st_mtime >= self._own.stat().st_mtime
            return is_newer and is_same_notebook(len(stored & ran), stored, ran)
        if any("%load_ext spawnfix" in source for _, source in code):
            return True
        stored_texts, ran_texts = {source for _, source in stored}, {source for _, source in ran}
        return is_same_notebook(len(stored_texts & ran_texts), stored_texts, ran_texts)


def _sessions() -> Iterator[str]:
    """Yields the notebooks of the kernels beside this one. Jupyter names each in the kernel's connection file."""
    from ipykernel.connect import get_connection_file

    for path in Path(get_connection_file()).parent.glob("kernel-*.json"):
        with suppress(OSError, ValueError):
            match json.loads(path.read_bytes()):
                case {"jupyter_session": str(session)}:
                    yield session
