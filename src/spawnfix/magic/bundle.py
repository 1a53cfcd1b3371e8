"""Several cells as one, and back: front ends take only one next cell, and a cell magic must open its cell."""

import ast
import re
from collections.abc import Iterable

from spawnfix.documents.lines import margin_of
from spawnfix.documents.magics import cell_header
from spawnfix.documents.syntax import parse

ONLY_NOW = "for this kernel only"
"""The title of a cell that has no place in the notebook."""

_TITLE = re.compile(r"^# ==== (.+) ====$", re.MULTILINE)
_RUN_MAGIC = "get_ipython().run_cell_magic"


def join(parts: Iterable[tuple[str, str]]) -> str:
    """Each part is a title and a cell's source."""
    return "\n\n".join(f"# ==== {title} ====\n{_anywhere(source)}" for title, source in parts)


def split(source: str) -> list[tuple[str, str]]:
    """Empty for a cell that `join` did not make."""
    before, *rest = _TITLE.split(source)
    if before.strip() or not all(map(_is_title, rest[::2])):
        return []
    return [(title, _as_cell(text.strip("\n"))) for title, text in zip(rest[::2], rest[1::2], strict=True)]


def _is_title(title: str) -> bool:
    """Users draw such rules too."""
    return title.endswith((", corrected", ", unchanged", ", new", ONLY_NOW))


def _anywhere(source: str) -> str:
    """The same code, in a form that need not stand alone or first in its cell."""
    if header := cell_header(source, 0):
        _, magic = header
        body = source[magic.body_start :].removesuffix("\n") + "\n"
        return f"{_RUN_MAGIC}({magic.name!r}, {magic.argument!r}, {_literal(body)})"
    for line_magic in reversed(parse(source, ipython=True).magics):
        if line_magic.name != "?" and source[line_magic.start].isalpha():  # `cd data` works only on its own
            source = f"{source[: line_magic.start]}%{source[line_magic.start :]}"
    margin = margin_of(source)
    return "\n".join(line.removeprefix(margin) for line in source.split("\n")).strip("\n")


def _literal(text: str) -> str:
    """Readable where possible. IPython strips prompts from a cell, even inside its strings."""
    is_plain = text.replace("\n", "").replace("\t", "").isprintable()
    if not is_plain or _TITLE.search(text) or re.search(r"^\s*(>>>|\.\.\.:|In \[)", text, re.MULTILINE):
        return repr(text)
    return "'''\\\n" + text.replace("\\", "\\\\").replace("'''", r"\'\'\'") + "'''"


def _as_cell(text: str) -> str:
    tree = parse(text, ipython=False).tree if text.startswith(_RUN_MAGIC) else None
    match tree.body if tree else None:
        case [ast.Expr(ast.Call(args=[ast.Constant(str(name)), ast.Constant(str(line)), ast.Constant(str(body))]))]:
            return f"%%{name} {line}".rstrip() + "\n" + body.removesuffix("\n")
    return text
