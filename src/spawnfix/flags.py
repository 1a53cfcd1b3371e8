"""The flags, declared once for the `spawnfix` command and the `%spawnfix` magic."""

from enum import StrEnum
from typing import Annotated, Any

from typer import Argument, Option

from spawnfix.config import parse_options
from spawnfix.settings import ModuleStyle, Platform, Strategy


class UsageError(Exception):
    """The flags make no sense. The message says why."""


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


PathsArgument = Annotated[list[str] | None, Argument(metavar="PATH", help="Notebooks, scripts or folders.")]
DiffFlag = Annotated[bool, Option("--diff", help="Show the fixes cell by cell; write nothing.")]
FixFlag = Annotated[bool, Option("--fix", help="Write the fixes in place.")]
PatchFlag = Annotated[bool, Option("--patch", help="Print the fixes as a patch for git apply; write nothing.")]
LaunchesFlag = Annotated[bool, Option("--launches", help="List every launch and its verdict in place of the findings.")]
UnsafeFixesFlag = Annotated[
    bool | None, Option("--unsafe-fixes/--no-unsafe-fixes", help="Also apply fixes that rest on a guess.")
]
StrategyFlag = Annotated[Strategy | None, Option(help="How to cure a worker that children cannot import.")]
ModuleStyleFlag = Annotated[
    ModuleStyle | None, Option(help="Move code to a %%writefile cell (default), or to a file beside the notebook.")
]
PlatformFlag = Annotated[
    Platform | None, Option(help="Where the code will run. auto: as the notebook suggests, else this machine.")
]
PythonVersionFlag = Annotated[str | None, Option(metavar="X.Y", help="The Python that will run the code.")]
SelectFlag = Annotated[list[str] | None, Option(metavar="RULES", help="Only these rules, comma-separated.")]
IgnoreFlag = Annotated[list[str] | None, Option(metavar="RULES", help="Not these rules, comma-separated.")]
ExcludeFlag = Annotated[
    list[str] | None, Option(metavar="PATTERN", help="Leave out what matches, as in .gitignore. May be repeated.")
]
OutputFormatFlag = Annotated[OutputFormat, Option(help="How to print findings or launches.")]
StatisticsFlag = Annotated[bool, Option("--statistics", help="Count the findings by rule.")]
StdinFilenameFlag = Annotated[str | None, Option(metavar="PATH", help="Read stdin as if it were this file.")]
ExplainFlag = Annotated[
    str | None,
    Option(
        metavar="[RULE|ERROR]",
        help="Explain a rule, or find the rule for an error text. Alone: read a piped traceback, or list rules.",
    ),
]
VersionFlag = Annotated[bool, Option("--version", help="Print the version.")]


def chosen_action(*, diff: bool, fix: bool, patch: bool = False, launches: bool) -> Action:
    """Returns what is to be done with the fixes. A list of launches leaves no room for a diff or a patch."""
    expect_at_most_one(diff=diff, fix=fix, patch=patch)
    expect_at_most_one(launches=launches, diff=diff, patch=patch)
    if diff:
        return Action.DIFF
    if patch:
        return Action.PATCH
    if fix:
        return Action.FIX
    return Action.REPORT


def expect_at_most_one(**is_given: bool) -> None:
    """Raises a usage error if two of these flags were given."""
    given = [name for name in is_given if is_given[name]]
    if len(given) > 1:
        raise UsageError(f"--{given[0]} and --{given[1]} cannot be used together")


def chosen_settings(
    *,
    unsafe_fixes: bool | None,
    strategy: Strategy | None,
    module_style: ModuleStyle | None = None,
    platform: Platform | None,
    python_version: str | None,
    select: list[str] | None,
    ignore: list[str] | None,
) -> dict[str, Any]:
    """Returns the fields of `Settings` that the flags override."""
    options = {
        "unsafe-fixes": unsafe_fixes,
        "strategy": strategy,
        "module-style": module_style,
        "platform": platform,
        "python-version": python_version,
        "select": select or None,
        "ignore": ignore or None,
    }
    return parse_options(options, where="--")
