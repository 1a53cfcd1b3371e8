"""The helper file that fixes copy beside a user's code. spawnfix reads its text, and never imports it."""

from pathlib import Path

MODULE = "spawnfix_support"
FILE = f"{MODULE}.py"


def is_helper(path: Path) -> bool:
    return path.name == FILE


def helper_text() -> str:
    from importlib.resources import files

    return files(__name__).joinpath(FILE).read_text("utf-8")


def version_in(text: str) -> int | None:
    """Returns the version that a copy of the helper states, or None if this is some other file."""
    for line in text.splitlines():
        name, _, number = line.partition(" = ")
        if name == "SPAWNFIX_SUPPORT_VERSION" and number.isdecimal():
            return int(number)
    return None
