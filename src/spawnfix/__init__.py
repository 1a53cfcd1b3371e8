"""Finds and fixes what breaks when notebooks and scripts start processes."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

    from spawnfix.api import FileChange, Finding, Launch, Result, SpawnfixError, check, fix

__version__ = "0.1.0"
__all__ = ["FileChange", "Finding", "Launch", "Result", "SpawnfixError", "check", "fix"]


def __getattr__(name: str) -> object:
    # The API is imported late, so that the command does not pay for it at start-up.
    if name in __all__:
        from spawnfix import api

        return getattr(api, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def load_ipython_extension(shell: "InteractiveShell") -> None:
    """IPython calls this for `%load_ext spawnfix`."""
    from spawnfix.magic import load

    load(shell)


def unload_ipython_extension(shell: "InteractiveShell") -> None:
    """IPython calls this for `%unload_ext spawnfix`."""
    from spawnfix.magic import unload

    unload(shell)
