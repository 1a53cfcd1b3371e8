"""Several cells as one, and back: front ends take only one next cell, and a cell magic must open its cell."""

import ast
import re
from collections.abc import Iterable

from spawnfix.documents.lines import margin_of
from spawnfix.documents.magics import cell_header
from spawnfix.documents.syntax import parse

ONLY_NOW = "for this kernel only"
"""This is the title of a cell that has no place in the notebook."""

_TITLE = re.compile(r"^# ==== (.+) ====$", re.MULTILINE)
# IPython strips prompts from a cell, even inside its strings.
_PROMPT = re.compile(r"^\s*(>>>|\.\.\.:|In \[)", re.MULTILINE)
_RUN_MAGIC = "get_ipython().run_cell_magic"


def join(parts: Iterable[tuple[str, str]]) -> str:
    """Returns one cell that runs all the parts. Each is a title and a cell's source."""
    return "\n\n".join(f"# ==== {title} ====\n{_runnable_anywhere(source)}" for title, source in parts)


def split(source: str) -> list[tuple[str, str]]:
    """Returns the parts of a cell that `join` made, and nothing for any other."""
    preamble, *pieces = _TITLE.split(source)
    titles, texts = pieces[::2], pieces[1::2]
    if preamble.strip() or not all(_is_title(title) for title in titles):
        return []
    return [(title, _as_cell(text.strip("\n"))) for title, text in zip(titles, texts, strict=True)]


def _is_title(title: str) -> bool:
    """Returns whether spawnfix wrote this title. Users draw such rules too."""
    return title.endswith((", corrected", ", unchanged", ", new", ONLY_NOW))


def _runnable_anywhere(source: str) -> str:
    """Returns the same code, in a form that need not stand alone or first in its cell."""
    if header := cell_header(source, 0):
        _, magic = header
        body = source[magic.body_start :].removesuffix("\n") + "\n"
        return f"{_RUN_MAGIC}({magic.name!r}, {magic.argument!r}, {_literal(body)})"
    for line_magic in reversed(parse(source, ipython=True).magics):
        # Without its `%`, a magic such as `cd data` works only in a cell of its own.
        if line_magic.name != "?" and source[line_magic.start].isalpha():
            source = f"{source[: line_magic.start]}%{source[line_magic.start :]}"
    margin = margin_of(source)
    return "\n".join(line.removeprefix(margin) for line in source.split("\n")).strip("\n")


def _literal(text: str) -> str:
    """Returns a string literal of the text, on several lines where that is safe."""
    is_plain = text.replace("\n", "").replace("\t", "").isprintable()
    if not is_plain or _TITLE.search(text) or _PROMPT.search(text):
        return repr(text)
    return "'''\\\n" + text.replace("\\", "\\\\").replace("'''", r"\'\'\'") + "'''"


def _as_cell(text: str) -> str:
    """Turns the call that stands for a cell magic back into its cell."""
    if not text.startswith(_RUN_MAGIC):
        return text
    tree = parse(text, ipython=False).tree
    if tree is None:
        return text
    match tree.body:
        case [ast.Expr(ast.Call(args=[ast.Constant(str(name)), ast.Constant(str(line)), ast.Constant(str(body))]))]:
            return f"%%{name} {line}".rstrip() + "\n" + body.removesuffix("\n")
    return text
