"""The line of `%spawnfix`: its arguments, and the settings that follow from them."""

import argparse
import os
import shlex
from pathlib import Path
from typing import Any, NoReturn

from IPython.core.error import UsageError

from spawnfix.config import ConfigError, Configs, parse_options
from spawnfix.magic.history import History
from spawnfix.magic.page import Page
from spawnfix.output.terminal import printable
from spawnfix.settings import Platform, Strategy

_SETTINGS = ("unsafe-fixes", "strategy", "select", "ignore", "platform", "python-version")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{printable(message)}. See %spawnfix --help")


def _parser() -> _Parser:
    parser = _Parser(prog="%spawnfix", add_help=False, allow_abbrev=False)
    parser.add_argument("paths", nargs="*", metavar="PATH", help="files or folders; default: the cells run so far")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--diff", action="store_true", help="show the findings and a diff, which is the default")
    mode.add_argument("--fix", action="store_true", help="hand over corrected cells; with a PATH, write the fixes")
    parser.add_argument("--unsafe-fixes", action="store_true", default=None, help="include fixes that rest on a guess")
    parser.add_argument("--strategy", metavar="NAME", help=f"one of {', '.join(Strategy)}")
    parser.add_argument("--select", metavar="RULES", help="only these rules, separated by commas")
    parser.add_argument("--ignore", metavar="RULES", help="all rules but these")
    parser.add_argument("--platform", metavar="NAME", help=f"with a PATH: one of {', '.join(Platform)}")
    parser.add_argument("--python-version", metavar="X.Y", help="with a PATH: the Python that will run the files")
    parser.add_argument("-h", "--help", action="store_true", help="show this text")
    return parser


def execute(shell: Any, history: History, line: str) -> None:
    from spawnfix.magic import answers

    parser, page = _parser(), Page()
    given = parser.parse_intermixed_args(_words(line))
    options = {key: getattr(given, key.replace("-", "_")) for key in _SETTINGS}
    if (given.platform or given.python_version) and not (given.paths or given.help):
        parser.error("--platform and --python-version need a PATH, because cells are checked for this kernel")
    try:
        configs = Configs(parse_options(options, where="--"))
        if given.help:
            page.cell("%spawnfix", parser.format_help().rstrip())
        elif given.paths:
            paths = [Path(os.path.expanduser(path)) for path in given.paths]
            answers.about_files(page, paths, configs, fix=given.fix)
        else:
            answers.about_cells(page, shell, history, configs, fix=given.fix)
    except ConfigError as error:
        raise UsageError(printable(error)) from None
    except FileNotFoundError:
        raise UsageError("the kernel's current folder no longer exists. Choose another with %cd") from None
    page.show(shell)


def _words(line: str) -> list[str]:
    """A backslash is part of a Windows path, and `#` starts a comment only as a word of its own."""
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split, lexer.commenters, lexer.escape = True, "", "" if os.name == "nt" else "\\"
    try:
        return list(iter(lambda: None if (word := lexer.get_token()) == "#" else word, None))
    except ValueError as error:
        raise UsageError(f"cannot read the arguments: {str(error).lower()}") from None
