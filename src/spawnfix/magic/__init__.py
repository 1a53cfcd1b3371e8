"""`%load_ext spawnfix`: the `%spawnfix` magic, and a hint under known errors."""

import os
from typing import Any

from spawnfix.documents.nesting import room_to_recurse
from spawnfix.magic.log import Log

_KEY = "spawnfix"


class Extension:
    """This follows one kernel's cells. The shell is untyped, because it differs between versions of IPython."""

    def __init__(self, shell: Any) -> None:
        self.shell = shell
        self.log = Log(shell)

    def magic(self, line: str) -> None:
        """Checks this notebook, or files, for what breaks when processes start. See `%spawnfix --help`."""
        # Loading the extension should not wait for typer and the engine.
        from spawnfix.magic import command

        with room_to_recurse():
            command.execute(self.shell, self.log, line)

    def before_cell(self, info: Any) -> None:
        self.log.note_start()

    def after_cell(self, result: Any) -> None:
        """Takes note of a cell. An event, unlike an exception handler, leaves the user's own handlers alone."""
        try:
            run = self.log.record(result)
            if run and run.error:
                from spawnfix.magic.hint import show_hint

                with room_to_recurse():
                    show_hint(run, self.shell, self.log)
        except Exception:
            # A fault of ours must not appear under every cell of the user's.
            if os.environ.get("SPAWNFIX_TRACEBACK"):
                raise


def load(shell: Any) -> None:
    """Registers the magic and the hint. Loading again keeps what is known about the cells."""
    unload(shell)
    if _KEY not in shell.meta:
        shell.meta[_KEY] = Extension(shell)
    extension = shell.meta[_KEY]
    shell.events.register("pre_run_cell", extension.before_cell)
    shell.events.register("post_run_cell", extension.after_cell)
    shell.register_magic_function(extension.magic, "line", "spawnfix")


def unload(shell: Any) -> None:
    magic = shell.magics_manager.magics["line"].pop("spawnfix", None)
    if magic and _KEY in shell.meta:
        shell.events.unregister("pre_run_cell", shell.meta[_KEY].before_cell)
        shell.events.unregister("post_run_cell", shell.meta[_KEY].after_cell)
