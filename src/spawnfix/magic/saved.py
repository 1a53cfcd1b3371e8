"""The file of the kernel's own notebook, where the front end tells its name."""

import os
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import Any

Stamp = tuple[int, int] | None


def own_name(shell: Any) -> str:
    """Returns the name after which the workers' module is called. Colab and Kaggle do not tell it."""
    return PureWindowsPath(_told(shell) or "notebook.ipynb").name  # This splits at both kinds of slash.


def saved_path(shell: Any) -> Path | None:
    """Returns None also if the notebook has been renamed, or is on another machine."""
    told = _told(shell)
    if told is None:
        return None
    path = Path(told) if os.path.isabs(told) else Path(shell.starting_dir, own_name(shell))
    return path if os.path.isfile(path) else None


def saved_stamp(shell: Any) -> Stamp:
    """Returns a value that differs once the notebook has been saved again."""
    path = saved_path(shell)
    with suppress(OSError):
        if path:
            status = path.stat()
            return status.st_mtime_ns, status.st_size
    return None


def _told(shell: Any) -> str | None:
    for told in (shell.user_ns.get("__vsc_ipynb_file__"), shell.user_ns.get("__session__")):
        if isinstance(told, str) and told.endswith(".ipynb"):
            return told
    return None
