"""The flags, declared once for the `spawnfix` command and the `%spawnfix` magic."""

from enum import StrEnum
from typing import Annotated, Any

from typer import Argument, Option
from typer.core import TyperCommand

from spawnfix.config import ConfigError, parse_choice, parse_names, parse_options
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


class TextCommand(TyperCommand):
    """typer reads this command's line, but hands each value over as the text that was typed.

    `config.parse_options` checks the values, as it does those of pyproject.toml. To convert them, even those that were
    not given, typer would load pydantic, which takes longer than checking a notebook.
    """

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        values, _, _ = self.make_parser(ctx).parse_args(list(args))
        asks_for_help = not values.keys() <= {parameter.name for parameter in self.params}
        if asks_for_help:
            return super().parse_args(ctx, args)
        for name, value in values.items():
            # Some versions of typer have a marker of their own for a value that was not given.
            if isinstance(value, bool | str | list | tuple):
                ctx.params[name] = value
        return []


def _choice(choices: type[StrEnum], description: str) -> Any:
    return Option(metavar=f"[{'|'.join(choices)}]", help=description)


# Each command describes PATH in its own text, because typer would list it with its Python type.
PathsArgument = Annotated[list[str] | None, Argument(metavar="PATH", hidden=True)]
DiffFlag = Annotated[bool, Option("--diff", help="Show the fixes cell by cell; write nothing.")]
FixFlag = Annotated[bool, Option("--fix", help="Write the fixes in place.")]
PatchFlag = Annotated[bool, Option("--patch", help="Print the fixes as a patch for git apply; write nothing.")]
LaunchesFlag = Annotated[bool, Option("--launches", help="List every launch and its verdict in place of the findings.")]
UnsafeFixesFlag = Annotated[
    bool | None, Option("--unsafe-fixes/--no-unsafe-fixes", help="Also apply fixes that rest on a guess.")
]
StrategyFlag = Annotated[str | None, _choice(Strategy, "How to cure a worker that children cannot import.")]
ModuleStyleFlag = Annotated[
    str | None, _choice(ModuleStyle, "Move code to a %%writefile cell (default), or to a file beside the notebook.")
]
PlatformFlag = Annotated[
    str | None, _choice(Platform, "Where the code will run. auto: as the notebook suggests, else this machine.")
]
PythonVersionFlag = Annotated[str | None, Option(metavar="X.Y", help="The Python that will run the code.")]
SelectFlag = Annotated[list[str] | None, Option(metavar="RULES", help="Only these rules, comma-separated.")]
IgnoreFlag = Annotated[list[str] | None, Option(metavar="RULES", help="Not these rules, comma-separated.")]
ExcludeFlag = Annotated[
    list[str] | None, Option(metavar="PATTERN", help="Leave out what matches, as in .gitignore. May be repeated.")
]
OutputFormatFlag = Annotated[str, _choice(OutputFormat, "How to print findings or launches.")]
StatisticsFlag = Annotated[bool, Option("--statistics", help="Count the findings by rule.")]
StdinFilenameFlag = Annotated[str | None, Option(metavar="PATH", help="Read stdin as if it were this file.")]
ErrorFlag = Annotated[
    str | None, Option(metavar="FILE", help="What a failed run printed. It shows launches inside other libraries.")
]
SendFlag = Annotated[
    list[str] | None, Option(metavar="NAMES", help="What a library's children need, if the run printed no error.")
]
ExplainFlag = Annotated[
    str | None,
    Option(
        metavar="[RULE|ERROR]",
        help="Explain a rule, or find the rule for an error text. Alone: read a piped traceback, or list rules.",
    ),
]
VersionFlag = Annotated[bool, Option("--version", help="Print the version.")]


def with_explain_value(words: list[str]) -> list[str]:
    """Gives a bare `--explain` an empty value, since typer has no option whose value may be left out."""
    return [*words, ""] if words[-1:] == ["--explain"] and "--" not in words else words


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


def chosen_format(name: str) -> OutputFormat:
    try:
        return parse_choice(OutputFormat, name)
    except ConfigError as error:
        raise UsageError(f"--output-format: {error}") from None


def expect_at_most_one(**is_given: bool) -> None:
    """Raises a usage error if two of these flags were given."""
    given = [name for name in is_given if is_given[name]]
    if len(given) > 1:
        raise UsageError(f"--{given[0]} and --{given[1]} cannot be used together")


def chosen_settings(
    *,
    unsafe_fixes: bool | None = None,
    strategy: str | None = None,
    module_style: str | None = None,
    platform: str | None = None,
    python_version: str | None = None,
    select: list[str] | None = None,
    ignore: list[str] | None = None,
    error: str | None = None,
    send: list[str] | None = None,
) -> dict[str, Any]:
    """Returns the fields of `Settings` that the flags override. `error` is the text, and not its file."""
    options = {
        "unsafe-fixes": unsafe_fixes,
        "strategy": strategy,
        "module-style": module_style,
        "platform": platform,
        "python-version": python_version,
        "select": select or None,
        "ignore": ignore or None,
    }
    return parse_options(options, where="--") | {"error": error, "send": parse_names(send or (), where="--")}
