"""The lines by which a notebook installs, loads and calls spawnfix. They are no part of its program."""

import re

_OWN_LINE = re.compile(
    r"^(?:%spawnfix\b.*"
    r"|%(?:re|un)?load_ext +spawnfix *(?:#.*)?"
    r"|[%!]pip install(?: +-\S+)* +\S*spawnfix\S*(?: +-\S+)* *)$\n?",
    re.MULTILINE,
)


def without_own_lines(source: str) -> str:
    return _OWN_LINE.sub("", source)


def is_own_cell(source: str) -> bool:
    """Tells whether a cell has nothing else but blank lines and comments."""
    lines = map(str.strip, without_own_lines(source).split("\n"))
    return all(not line or line.startswith("#") for line in lines)
