"""Reads the line of `%spawnfix`."""

import io
import os
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Protocol, runtime_checkable

import typer

from spawnfix import flags
from spawnfix.disk.error_text import read_error_file

_app = typer.Typer(add_completion=False, rich_markup_mode=None)
_EXPLAIN = re.compile(r"\s*--explain(?:[=\s]|$)(.*)", re.DOTALL)


@dataclass(frozen=True)
class Request:
    paths: list[Path]
    fix: bool
    lists_launches: bool
    options: Mapping[str, Any]
    """These are the flags as plain values, which `flags.chosen_settings` takes."""

    @property
    def overrides(self) -> dict[str, Any]:
        return flags.chosen_settings(**self.options)


@dataclass(frozen=True)
class Explain:
    topic: str


@dataclass(frozen=True)
class Help:
    text: str


@runtime_checkable
class _ParserError(Protocol):
    """This is what typer raises for a wrong flag. The class differs between the versions that hosts ship."""

    def format_message(self) -> str: ...


def parse(line: str) -> Request | Explain | Help:
    if match := _EXPLAIN.fullmatch(line):
        # People paste an error as it is, with quotes that a shell would trip over.
        return Explain(_topic(match[1].strip()))
    # Calling the app itself would replace the kernel's `sys.excepthook`.
    command = typer.main.get_command(_app)
    words = flags.with_explain_value(_words(line))
    try:
        request: Request | Help = command.main(words, prog_name="%spawnfix", standalone_mode=False)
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
    fix: Annotated[bool, typer.Option("--fix", help="Hand the fix over, or write it to each PATH.")] = False,
    launches: flags.LaunchesFlag = False,
    unsafe_fixes: flags.UnsafeFixesFlag = None,
    strategy: flags.StrategyFlag = None,
    select: flags.SelectFlag = None,
    ignore: flags.IgnoreFlag = None,
    platform: flags.PlatformFlag = None,
    python_version: flags.PythonVersionFlag = None,
    error: flags.ErrorFlag = None,
    send: flags.SendFlag = None,
    explain: Annotated[
        str | None, typer.Option(metavar="[RULE|ERROR]", help="Explain a rule or an error. Alone: the last error.")
    ] = None,
    wants_help: Annotated[bool, typer.Option("-h", "--help", help="Show this text.")] = False,
) -> Request | Help:
    """Show the findings and a diff, for this notebook or for each PATH: a notebook, a script or a folder.

    --fix never writes over a notebook that may be open. For this one it opens a dialog (JupyterLab, with spawnfix's
    extension), downloads a fixed copy (Colab), or shows the lines to paste.
    --platform and --python-version need a PATH.
    """
    if wants_help:
        return Help(context.get_help())
    if explain is not None:
        raise flags.UsageError("--explain takes no other flag")
    action = flags.chosen_action(diff=diff, fix=fix, launches=launches)
    if (platform or python_version) and not paths:
        raise flags.UsageError("--platform and --python-version need a PATH, because cells are checked for this kernel")
    if launches and fix and not paths:
        raise flags.UsageError("--launches with --fix needs a PATH, because a fix counts once it stands in the cells")
    if error == "-":
        raise flags.UsageError("a kernel has no stdin to read the error from. Its own errors count without --error")
    return Request(
        paths=[Path(os.path.expanduser(path)) for path in paths or []],
        fix=action is flags.Action.FIX,
        lists_launches=launches,
        options={
            "unsafe_fixes": unsafe_fixes,
            "strategy": strategy,
            "platform": platform,
            "python_version": python_version,
            "select": select,
            "ignore": ignore,
            "error": None if error is None else read_error_file(os.path.expanduser(error)),
            "send": send,
        },
    )


def _topic(text: str) -> str:
    """A `#` may be part of an error, so it starts a comment only after quotes or a single word."""
    if match := re.fullmatch(r"""(["'])(.*)\1\s*(?:#.*)?""", text):
        return match[2]
    return re.sub(r"^([\w-]*)\s*#(?!\d).*", r"\1", text)


def _words(line: str) -> list[str]:
    """Splits the line as a shell does: `#` starts a comment where it starts a word, and not inside a file's name."""
    rest = io.StringIO(line)
    lexer = shlex.shlex(rest, posix=True)
    lexer.whitespace_split = True
    lexer.commenters = ""
    if os.name == "nt":
        lexer.escape = ""  # A backslash is part of a path there.
    words = []
    try:
        while not line[rest.tell() :].lstrip().startswith("#") and (word := lexer.get_token()) is not None:
            words.append(word)
    except ValueError as error:
        raise flags.UsageError(f"cannot read the arguments: {str(error).lower()}") from None
    return words
