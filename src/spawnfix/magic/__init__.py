"""`%load_ext spawnfix`: the `%spawnfix` magic, and a hint under known errors."""

import os
from typing import Any

from spawnfix.documents.nesting import room_to_recurse
from spawnfix.magic import kernel
from spawnfix.magic.hint import hint_for
from spawnfix.magic.history import History
from spawnfix.magic.page import Page

_KEY = "spawnfix"


class Extension:
    """This follows one kernel's cells. The shell is untyped, because it differs between versions of IPython."""

    def __init__(self, shell: Any) -> None:
        self.shell = shell
        self.history = History()
        with room_to_recurse():
            for run in kernel.earlier_runs(shell):
                self.history.add(run)

    def magic(self, line: str) -> None:
        """Checks the cells run so far, or files, for what breaks when processes start. See `%spawnfix --help`."""
        # Loading the extension should not wait for typer and the engine.
        from spawnfix.magic import command

        with room_to_recurse():
            command.execute(self.shell, self.history, line)

    def after_cell(self, result: Any) -> None:
        """Takes note of a cell. An event, unlike an exception handler, leaves the user's own handlers alone."""
        try:
            with room_to_recurse():
                self._note(result)
        except Exception:
            # A fault of ours must not appear under every cell of the user's.
            if os.environ.get("SPAWNFIX_TRACEBACK"):
                raise

    def _note(self, result: Any) -> None:
        run = kernel.finished_run(self.shell, result)
        if run is None:
            return
        self.history.add(run)
        if hint := hint_for(run, self.shell, self.history):
            page = Page()
            page.say(hint)
            page.show(self.shell)


def load(shell: Any) -> None:
    """Registers the magic and the hint. Loading again keeps what is known about the cells."""
    unload(shell)
    if _KEY not in shell.meta:
        shell.meta[_KEY] = Extension(shell)
    extension = shell.meta[_KEY]
    shell.events.register("post_run_cell", extension.after_cell)
    shell.register_magic_function(extension.magic, "line", "spawnfix")


def unload(shell: Any) -> None:
    magic = shell.magics_manager.magics["line"].pop("spawnfix", None)
    if magic and _KEY in shell.meta:
        shell.events.unregister("post_run_cell", shell.meta[_KEY].after_cell)
