"""The command's flags, and which of them go together."""

import sys
from pathlib import Path

import typer

from spawnfix import __version__, flags
from spawnfix.cli import console
from spawnfix.flags import Action, OutputFormat, UsageError

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)


@app.command(
    cls=flags.TextCommand,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog="Exit status: 0 nothing is left to report; 1 findings remain or the diff is not empty; "
    "2 wrong usage, or a file could not be read or written.",
)
def spawnfix(
    paths: flags.PathsArgument = None,
    diff: flags.DiffFlag = False,
    fix: flags.FixFlag = False,
    patch: flags.PatchFlag = False,
    launches: flags.LaunchesFlag = False,
    unsafe_fixes: flags.UnsafeFixesFlag = None,
    strategy: flags.StrategyFlag = None,
    module_style: flags.ModuleStyleFlag = None,
    platform: flags.PlatformFlag = None,
    python_version: flags.PythonVersionFlag = None,
    select: flags.SelectFlag = None,
    ignore: flags.IgnoreFlag = None,
    exclude: flags.ExcludeFlag = None,
    output_format: flags.OutputFormatFlag = "text",
    statistics: flags.StatisticsFlag = False,
    stdin_filename: flags.StdinFilenameFlag = None,
    error: flags.ErrorFlag = None,
    send: flags.SendFlag = None,
    explain: flags.ExplainFlag = None,
    version: flags.VersionFlag = False,
) -> None:
    """Find and fix what breaks when notebooks and scripts start processes.

    A PATH is a notebook, a script or a folder. The default is this folder, and - is stdin. Without --fix, nothing is
    written. Flags win over [tool.spawnfix] in the nearest pyproject.toml.

    "spawnfix server" starts the language server for editors, on stdin and stdout.
    """
    paths = list(paths or [])
    with console.exit_on_error(fixing=fix):
        if version:
            console.out(f"spawnfix {__version__}\n")
            return
        if explain is not None:
            flags.expect_at_most_one(explain=True, diff=diff, fix=fix, patch=patch, launches=launches)
            flags.expect_at_most_one(explain=True, error=error is not None, send=bool(send))
            _explain(" ".join([explain, *paths]))
            return

        from spawnfix.cli.command import Request, execute

        action = flags.chosen_action(diff=diff, fix=fix, patch=patch, launches=launches)
        flags.expect_at_most_one(launches=launches, statistics=statistics)
        chosen_format = flags.chosen_format(output_format)
        _expect_format_to_fit(chosen_format, action, lists_launches=launches)
        reads_stdin = _reads_stdin(paths, stdin_filename)
        if reads_stdin and error == "-":
            raise UsageError("stdin cannot hold both the code and the error")
        request = Request(
            paths=tuple(Path(path) for path in paths or ["."]),
            reads_stdin=reads_stdin,
            stdin_filename=Path(stdin_filename) if stdin_filename else None,
            action=action,
            output_format=chosen_format,
            lists_launches=launches,
            statistics=statistics,
            exclude=tuple(exclude or ()),
            overrides=flags.chosen_settings(
                unsafe_fixes=unsafe_fixes,
                strategy=strategy,
                module_style=module_style,
                platform=platform,
                python_version=python_version,
                select=select,
                ignore=ignore,
                error=None if error is None else console.read_error_text(error),
                send=send,
            ),
        )
        raise typer.Exit(execute(request))


def _explain(topic: str) -> None:
    from spawnfix.explain import explain

    stdin_is_piped = sys.stdin is not None and not sys.stdin.isatty()
    if topic == "-" or (not topic and stdin_is_piped):
        topic = console.read_error_text("-")
    explanation = explain(topic, command="spawnfix PATH --diff")
    console.out(explanation.page + explanation.remarks)


def _reads_stdin(paths: list[str], filename: str | None) -> bool:
    if "" in paths:
        # An unset shell variable must not mean the whole folder.
        raise UsageError("an empty path was given")
    reads_stdin = "-" in paths or filename is not None
    if reads_stdin and paths not in ([], ["-"]):
        raise UsageError("stdin cannot be read together with other paths")
    return reads_stdin


def _expect_format_to_fit(output_format: OutputFormat, action: Action, *, lists_launches: bool) -> None:
    refusal = f"and --output-format {output_format} cannot be used together"
    if action in (Action.DIFF, Action.PATCH) and output_format is not OutputFormat.TEXT:
        raise UsageError(f"--{action} {refusal}: both fill stdout")
    if lists_launches and output_format not in (OutputFormat.TEXT, OutputFormat.JSON):
        raise UsageError(f"--launches {refusal}: launches are listed as text or json")
