"""What one command line asks for."""

from collections.abc import Mapping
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
