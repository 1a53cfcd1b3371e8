"""Finds IPython's syntax in a cell, and covers it with Python of the same length."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from spawnfix.documents.magics import PYTHON_CELL_MAGICS, Magic

CELL_MARKER = re.compile(r"^[ \t]*# ?(?:%%|Databricks notebook source|COMMAND -{5}|In\[[\d ]*\]|<codecell>)", re.M)

_INDENT = re.compile(r"[ \t\f]*")
_CONTINUED_LINE = re.compile(r"(?:.*\\\n)*.*")
_TOKEN = re.compile(
    r'''"""(?>[^"\\]+|\\[\s\S]|"(?!""))*+(?:""")?|"(?>[^"\\\n]+|\\[\s\S])*+"?'''
    r"""|'''(?>[^'\\]+|\\[\s\S]|'(?!''))*+(?:''')?|'(?>[^'\\\n]+|\\[\s\S])*+'?"""
    r"|#.*|\\\n|[-+*/%&|^@<>=!:]=|[=\n()\[\]{}]"
)
_ESCAPE = re.compile(r"[!%](?!=)|[?,;]|/(?![/=])")
_ASSIGNED_ESCAPE = re.compile(r"[ \t]*(?=!(?!=)|%[^\W\d])")
_HELP = re.compile(r"(%{0,2}(?!\d)[\w*]+(?:\.[\w*]+|\[-?\d+\])*)\?\??[ \t]*$", re.M)
_AUTOMAGIC = re.compile(
    r"(?:alias|autoreload|cat|cd|conda|cp|env|history|less|ll|load|load_ext|ls|mamba|man|matplotlib|micromamba|mkdir"
    r"|more|mv|pip|popd|pushd|pylab|reload_ext|reset|rm|rmdir|run|set_env|store|sx|system|tensorboard|time|timeit|uv"
    r"|who|whos)[ \t]+(?!(?:and|if|in|is|not|or)\b)(?=[\w'\"$~{]|[-/.*][^=(\[{\n]*$|--?\w[\w-]*[ =]\S)",
    re.M,
)
_TIMER = re.compile(
    r"%?(?:time(?: +--no-raise-error)?|timeit(?: +-[tcqo]*(?:[nrp] *\d+|v +\w+)?(?<!-))*"
    r"|prun(?: +-(?:[rq]+|[lsTD] *\S+))*|memit) +(?=\S)"
)

Parses = Callable[[str, Literal["exec", "eval"]], bool]


@dataclass(frozen=True, slots=True)
class Mask:
    magic: Magic
    role: Literal["expression", "before statement", "before value"]
    """A timer such as `%time` is masked only up to the code that it runs."""

    def filler(self, source: str) -> str:
        """Returns the Python that takes the magic's place."""
        text = source[self.magic.start : self.magic.end]
        if self.role == "before value":
            return blank(text)
        if self.role == "before statement":
            return "0;" + blank(text[2:])
        if "\n" in text:
            return f"[{blank(text[1:-1])}]"
        return "_" * len(text)


def blank(text: str) -> str:
    """Returns as many spaces, with the same line breaks."""
    return "\n".join(" " * len(line) for line in text.split("\n"))


def cover(source: str, masks: list[Mask]) -> str:
    """Returns the source with each mask's filler in place."""
    pieces: list[str] = []
    position = 0
    for mask in masks:
        pieces += source[position : mask.magic.start], mask.filler(source)
        position = mask.magic.end
    return "".join(pieces) + source[position:]


def find_masks(source: str, parses: Parses) -> Iterator[Mask]:
    """Looks where IPython does: at the start of each logical line, and after its first `=`."""
    position = 0
    while position < len(source):
        start = _match_end(_INDENT, source, position)
        mask = _line_mask(source, start, parses)
        if mask is None:
            position, assigned = _skip_python(source, start)
            if not assigned:
                continue
            mask = _escaped(source, position, "eval", parses)
        yield mask
        position = max(mask.magic.end, _match_end(_CONTINUED_LINE, source, mask.magic.start)) + 1


def _match_end(pattern: re.Pattern[str], source: str, start: int) -> int:
    match = pattern.match(source, start)
    if match is None:
        return start
    return match.end()


def _skip_python(source: str, start: int) -> tuple[int, bool]:
    """Returns where the next logical line starts; or, with True, where a magic whose result is assigned does."""
    depth, seen_assignment = 0, False
    for token in _TOKEN.finditer(source, start):
        text = token[0]
        if text == "\n" and not depth:
            return token.end(), False
        if text in ("(", "[", "{"):
            depth += 1
        elif text in (")", "]", "}"):
            depth = max(depth - 1, 0)
        elif text == "=" and not depth and not seen_assignment:
            seen_assignment = True
            if escape := _ASSIGNED_ESCAPE.match(source, token.end()):
                return escape.end(), True
    return len(source), False


def _line_mask(source: str, start: int, parses: Parses) -> Mask | None:
    """Returns the mask for the line whose code starts here, or None if it is Python."""
    if asked := _HELP.match(source, start):
        return Mask(Magic(start, asked.end(), "?", asked[1]), "expression")
    if _ESCAPE.match(source, start):
        return _escaped(source, start, "exec", parses)
    if _AUTOMAGIC.match(source, start):
        line = source[start : _match_end(_CONTINUED_LINE, source, start)]
        if not parses(line, "exec"):
            return _escaped(source, start, "exec", parses)
    return None


def _escaped(source: str, start: int, mode: Literal["exec", "eval"], parses: Parses) -> Mask:
    """Returns the mask for a magic that starts here. `mode` says whether it is a statement or a value."""
    text = source[start : _match_end(_CONTINUED_LINE, source, start)].removesuffix("\n")
    end = start + len(text)
    line = text.replace("\\\n", " ")
    if line.startswith(("!!", "??")):
        line = line[1:]
    if line[0] in "!?,;/":
        return Mask(Magic(start, end, line[0], line[1:].strip()), "expression")

    name, argument, *_ = [*line.lstrip("%").split(maxsplit=1), "", ""]
    timer = _TIMER.match(text)
    if timer and not text.startswith("#", timer.end()) and parses(text[timer.end() :], mode):
        magic = Magic(start, start + timer.end(), name, argument.strip())
        if mode == "exec":
            return Mask(magic, "before statement")
        return Mask(magic, "before value")
    if line.startswith("%%") and name not in PYTHON_CELL_MAGICS:
        end = _in_script_cell(source, start, end) or end
    return Mask(Magic(start, end, name, argument.strip()), "expression")


def _in_script_cell(source: str, start: int, end: int) -> int | None:
    """Returns where the body of a `%%bash` or the like ends, if it opens a cell of a percent-format script."""
    above = start
    while above and source[above - 1].isspace():
        above -= 1
    if not CELL_MARKER.match(source, source.rfind("\n", 0, above) + 1):
        return None
    body = source[end:]
    if marker := CELL_MARKER.search(source, end):
        body = source[end : marker.start()]
    return end + len(body.rstrip())
