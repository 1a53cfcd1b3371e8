"""The `spawnfix` command."""

import atexit
import gc
import io
import sys


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    arguments = sys.argv[1:]
    # As a subcommand of typer's, this would make every path a subcommand too. Some editors add --stdio.
    if arguments in (["server"], ["server", "--stdio"]):
        from spawnfix.cli.serving import start_server

        start_server()
        return
    # Collecting at Python's usual pace, and once more at exit, finds little: each job collects its own trees.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)

    from spawnfix.cli.app import app
    from spawnfix.flags import with_explain_value

    app(with_explain_value(arguments), prog_name="spawnfix")
