"""The `spawnfix` command."""

import atexit
import gc
import io
import sys

from spawnfix.cli import console
from spawnfix.cli.request import Action, plain_request


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    arguments = sys.argv[1:]
    # Not a subcommand of typer's, which would take every path for one. Some editors add --stdio.
    if arguments in (["server"], ["server", "--stdio"]):
        from spawnfix.cli.serving import start_server

        start_server()
        return
    # Collecting at Python's usual pace, and once more at exit, finds little: each job collects its own trees.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # Starting typer takes longer than checking a notebook.
    if request := plain_request(arguments):
        with console.exit_on_error(fixing=request.action is Action.FIX):
            from spawnfix.cli.command import execute

            raise SystemExit(execute(request))

    from spawnfix.cli.options import app

    # typer has no option whose value may be left out.
    if arguments[-1:] == ["--explain"] and "--" not in arguments:
        arguments.append("")
    app(arguments, prog_name="spawnfix")
