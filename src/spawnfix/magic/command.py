"""Reads the line of `%spawnfix`, and carries it out."""

import os
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Protocol, runtime_checkable

import typer
from IPython.core.error import UsageError

from spawnfix import flags
from spawnfix.config import ConfigError, Configs
from spawnfix.disk.error_text import read_error_file
from spawnfix.magic.cells import report_on_cells
from spawnfix.magic.files import report_on_files
from spawnfix.magic.history import History
from spawnfix.magic.page import Page
from spawnfix.output.terminal import printable

_app = typer.Typer(add_completion=False, rich_markup_mode=None)


@dataclass(frozen=True)
class _Request:
    paths: list[Path]
    fix: bool
    lists_launches: bool
    overrides: Mapping[str, Any]


@runtime_checkable
class _ParserError(Protocol):
    """This is what typer raises for a wrong flag. The class differs between the versions that hosts ship."""

    def format_message(self) -> str: ...


def execute(shell: Any, history: History, line: str) -> None:
    page = Page()
    try:
        request = _parse(line)
        if isinstance(request, str):
            page.cell("%spawnfix", request)
        elif request.paths:
            configs = Configs(request.overrides)
            report_on_files(page, request.paths, configs, fix=request.fix, lists_launches=request.lists_launches)
        else:
            configs = Configs(request.overrides)
            report_on_cells(page, shell, history, configs, fix=request.fix, lists_launches=request.lists_launches)
    except flags.UsageError as error:
        raise UsageError(f"{printable(error)}. See %spawnfix --help") from None
    except ConfigError as error:
        raise UsageError(printable(error)) from None
    except FileNotFoundError:
        raise UsageError("the kernel's current folder no longer exists. Choose another with %cd") from None
    page.show(shell)


def _parse(line: str) -> _Request | str:
    """Returns what the line asks for, or the help text if it asks for that."""
    # Calling the app itself would replace the kernel's `sys.excepthook`.
    command = typer.main.get_command(_app)
    try:
        request: _Request | str = command.main(_words(line), prog_name="%spawnfix", standalone_mode=False)
    except Exception as error:
        if isinstance(error, _ParserError):
            raise flags.UsageError(error.format_message().removesuffix(".")) from None
        raise
    return request


@_app.command(cls=flags.TextCommand, add_help_option=False)
def _spawnfix(
    context: typer.Context,
    paths: flags.PathsArgument = None,
    diff: flags.DiffFlag = False,
    fix: flags.FixFlag = False,
    launches: flags.LaunchesFlag = False,
    unsafe_fixes: flags.UnsafeFixesFlag = None,
    strategy: flags.StrategyFlag = None,
    select: flags.SelectFlag = None,
    ignore: flags.IgnoreFlag = None,
    platform: flags.PlatformFlag = None,
    python_version: flags.PythonVersionFlag = None,
    error: flags.ErrorFlag = None,
    send: flags.SendFlag = None,
    wants_help: Annotated[bool, typer.Option("-h", "--help", help="Show this text.")] = False,
) -> _Request | str:
    """Show the findings and a diff, for the cells run so far or for each PATH.

    Without a PATH, --fix writes nothing: it hands over corrected cells. --platform and --python-version need a PATH.
    """
    if wants_help:
        return context.get_help()
    action = flags.chosen_action(diff=diff, fix=fix, launches=launches)
    if (platform or python_version) and not paths:
        raise flags.UsageError("--platform and --python-version need a PATH, because cells are checked for this kernel")
    if launches and fix and not paths:
        raise flags.UsageError("--launches with --fix needs a PATH, because corrected cells count once they have run")
    if error == "-":
        raise flags.UsageError("a kernel has no stdin to read the error from. Its own errors count without --error")
    return _Request(
        paths=[Path(os.path.expanduser(path)) for path in paths or []],
        fix=action is flags.Action.FIX,
        lists_launches=launches,
        overrides=flags.chosen_settings(
            unsafe_fixes=unsafe_fixes,
            strategy=strategy,
            platform=platform,
            python_version=python_version,
            select=select,
            ignore=ignore,
            error=None if error is None else read_error_file(os.path.expanduser(error)),
            send=send,
        ),
    )


def _words(line: str) -> list[str]:
    """Splits the line as a shell does, except that `#` starts a comment only as a word of its own."""
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split = True
    lexer.commenters = ""
    if os.name == "nt":
        lexer.escape = ""  # A backslash is part of a path there.
    words = []
    try:
        for word in lexer:
            if word == "#":
                break
            words.append(word)
    except ValueError as error:
        raise UsageError(f"cannot read the arguments: {str(error).lower()}") from None
    return words
