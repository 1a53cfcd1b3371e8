"""The flags, and which of them go together."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from spawnfix import __version__
from spawnfix.cli import console
from spawnfix.cli.request import Action, OutputFormat, Request, UsageError
from spawnfix.config import parse_options
from spawnfix.settings import ModuleStyle, Platform, Strategy

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)


@app.command(
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog="Exit status: 0 nothing is left to report; 1 findings remain or the diff is not empty; "
    "2 wrong usage, or a file could not be read or written.",
)
def spawnfix(
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="PATH", help="Notebooks, scripts, folders, or - for stdin. Default: this folder."),
    ] = None,
    diff: Annotated[bool, Option("--diff", help="Show the fixes cell by cell; write nothing.")] = False,
    fix: Annotated[bool, Option("--fix", help="Write the fixes in place.")] = False,
    patch: Annotated[bool, Option("--patch", help="Print the fixes as a patch for git apply; write nothing.")] = False,
    unsafe_fixes: Annotated[
        bool | None, Option("--unsafe-fixes/--no-unsafe-fixes", help="Also apply fixes that rest on a guess.")
    ] = None,
    strategy: Annotated[Strategy | None, Option(help="How to cure a worker that children cannot import.")] = None,
    module_style: Annotated[
        ModuleStyle | None, Option(help="Move code to a %%writefile cell (default), or to a file beside the notebook.")
    ] = None,
    platform: Annotated[
        Platform | None, Option(help="Where the code will run. auto: as the notebook suggests, else this machine.")
    ] = None,
    python_version: Annotated[str | None, Option(metavar="X.Y", help="The Python that will run the code.")] = None,
    select: Annotated[list[str] | None, Option(metavar="RULES", help="Only these rules, comma-separated.")] = None,
    ignore: Annotated[list[str] | None, Option(metavar="RULES", help="Not these rules, comma-separated.")] = None,
    exclude: Annotated[
        list[str] | None, Option(metavar="PATTERN", help="Leave out what matches, as in .gitignore. May be repeated.")
    ] = None,
    output_format: Annotated[OutputFormat, Option(help="How to print findings.")] = OutputFormat.TEXT,
    statistics: Annotated[bool, Option("--statistics", help="Count the findings by rule.")] = False,
    stdin_filename: Annotated[str | None, Option(metavar="PATH", help="Read stdin as if it were this file.")] = None,
    explain: Annotated[
        str | None,
        Option(
            metavar="[RULE|ERROR]",
            help="Explain a rule, or find the rule for an error text. Alone: read a piped traceback, or list rules.",
        ),
    ] = None,
    version: Annotated[bool, Option("--version", help="Print the version.")] = False,
) -> None:
    """Find and fix what breaks when notebooks and scripts start processes.

    Without --fix, nothing is written. Flags win over [tool.spawnfix] in the nearest pyproject.toml.

    "spawnfix server" starts the language server for editors, on stdin and stdout.
    """
    with console.exit_on_error(fixing=fix):
        if version:
            console.out(f"spawnfix {__version__}\n")
            return
        asked = {Action.DIFF: diff, Action.FIX: fix, Action.PATCH: patch}
        actions = [action for action in asked if asked[action]]
        if explain is not None:
            if actions:
                raise UsageError(f"--explain and --{actions[0]} cannot be used together")
            from spawnfix.cli.explain import explain_topic

            explain_topic(" ".join([explain, *(paths or [])]))
            return
        options = {
            "unsafe-fixes": unsafe_fixes,
            "strategy": strategy,
            "module-style": module_style,
            "platform": platform,
            "python-version": python_version,
            "select": select or None,
            "ignore": ignore or None,
        }
        request = Request(
            paths=tuple(Path(path) for path in paths or ["."]),
            stdin=_reads_stdin(paths or [], stdin_filename),
            stdin_filename=Path(stdin_filename) if stdin_filename else None,
            action=_action(actions, output_format),
            output_format=output_format,
            statistics=statistics,
            exclude=tuple(exclude or ()),
            overrides=parse_options(options, where="--"),
        )
        from spawnfix.cli.command import execute

        raise typer.Exit(execute(request))


def _reads_stdin(paths: list[str], filename: str | None) -> bool:
    if "" in paths:
        # An unset shell variable must not mean the whole folder.
        raise UsageError("an empty path was given")
    stdin = "-" in paths or filename is not None
    if stdin and paths not in ([], ["-"]):
        raise UsageError("stdin cannot be read together with other paths")
    return stdin


def _action(asked: list[Action], output_format: OutputFormat) -> Action:
    if len(asked) > 1:
        raise UsageError(f"--{asked[0]} and --{asked[1]} cannot be used together")
    action = asked[0] if asked else Action.REPORT
    if action in (Action.DIFF, Action.PATCH) and output_format is not OutputFormat.TEXT:
        raise UsageError(f"--{action} and --output-format {output_format} cannot be used together: both fill stdout")
    return action
