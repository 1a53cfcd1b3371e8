"""The `spawnfix` command."""

import io
import sys

from spawnfix.cli.options import app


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
    # typer has no option whose value may be left out.
    if arguments[-1:] == ["--explain"] and "--" not in arguments:
        arguments.append("")
    app(arguments, prog_name="spawnfix")
