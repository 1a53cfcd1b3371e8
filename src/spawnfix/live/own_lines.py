"""The lines by which a notebook installs, loads and calls spawnfix. They are no part of its program."""

import re

from spawnfix.documents.magics import Magic
from spawnfix.documents.syntax import parse

_REQUIREMENT = re.compile(r""" +("[^"]*spawnfix[^"]*"|'[^']*spawnfix[^']*'|\S*spawnfix\S*)""")
_INSTALL = re.compile(r"[%!]?pip3? install\b(?P<arguments>[^#;&|]*)")


def without_own_lines(source: str) -> str:
    """Leaves those that are indented, since their block may have nothing else."""
    if "spawnfix" not in source:
        return source
    for magic in reversed(parse(source, ipython=True).magics):
        if magic.start == 0 or source[magic.start - 1] == "\n":
            rest = _rest_of(magic, source[magic.start : magic.end])
            below = source[magic.end :] if rest else source[magic.end :].removeprefix("\n")
            source = source[: magic.start] + rest + below
    return source


def _rest_of(magic: Magic, line: str) -> str:
    """Returns what a line does besides."""
    loads = magic.name in ("load_ext", "reload_ext", "unload_ext") and magic.argument.split()[:1] == ["spawnfix"]
    if loads or magic.name == "spawnfix":
        return ""
    install = _INSTALL.match(line)
    if install is None or "spawnfix" not in install["arguments"]:
        return line
    others = _REQUIREMENT.sub("", install["arguments"])
    if all(word.startswith("-") for word in others.split()) and line[install.end() :][:1] in ("", "#"):
        return ""
    return line[: install.start("arguments")] + others + line[install.end() :]


def is_own_cell(source: str) -> bool:
    """Tells whether a cell has nothing else but blank lines and comments."""
    lines = map(str.strip, without_own_lines(source).split("\n"))
    return all(not line or line.startswith("#") for line in lines)
