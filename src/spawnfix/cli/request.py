"""What one command line asks for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any


class UsageError(Exception):
    """The command line makes no sense."""


class Action(StrEnum):
    REPORT = "report"
    DIFF = "diff"
    PATCH = "patch"
    FIX = "fix"


class OutputFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    SARIF = "sarif"
    GITHUB = "github"


@dataclass(frozen=True, slots=True)
class Request:
    paths: tuple[Path, ...]
    stdin: bool
    stdin_filename: Path | None
    action: Action
    output_format: OutputFormat
    statistics: bool
    exclude: tuple[str, ...]
    overrides: Mapping[str, Any]


def plain_request(arguments: Sequence[str]) -> Request | None:
    """The request of a command line with only paths and at most one action; None for any other."""
    flags = [argument for argument in arguments if not argument or argument.startswith("-")]
    if flags not in ([], ["--diff"], ["--fix"], ["--patch"]):
        return None
    return Request(
        paths=tuple(Path(argument) for argument in arguments if argument not in flags) or (Path(),),
        stdin=False,
        stdin_filename=None,
        action=Action(flags[0].removeprefix("--")) if flags else Action.REPORT,
        output_format=OutputFormat.TEXT,
        statistics=False,
        exclude=(),
        overrides={},
    )
