"""Parses a cell's text, IPython's syntax included, into a tree whose positions are those of the text."""

import ast
import re
import sys
import warnings
from bisect import bisect_right
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any, Literal

from spawnfix.documents.damage import other_format
from spawnfix.documents.lines import margin_of
from spawnfix.documents.magics import PYTHON_CELL_MAGICS, CellMagic, Magic, MagicCall, cell_header, names_read
from spawnfix.documents.masking import CELL_MARKER, Mask, blank, cover, find_masks
from spawnfix.documents.nesting import MAX_DEPTH, too_deep

__all__ = ["CellMagic", "Magic", "MagicCall", "ParseError", "Parsed", "parse", "parse_shell_script"]

MAX_CHARACTERS = 10_000_000

_LONE_CD = re.compile(r"\s*+(cd +(/[\w/.-]+) *+)\s*+")
_FIRST_PROMPT = r"(?m)^[ \t]*(?:>>>(?: |$)|In \[\d+\]: )"
_PROMPT = r"[ \t]*(?:>>>(?: |$)|In \[\d+\]: |\.{3,}: ?|\.\.\.(?: |$))"
_NEWER_SYNTAX = {
    (3, 12): r"""^\s*(?:type +\w+ *[=\[]|(?:async +)?def +\w+ *\[|class +\w+ *\[)|\b(?i:r?fr?)["'].*\{""",
    (3, 13): r"^\s*(?:type|def|class) +\w+ *\[.*=",
    (3, 14): r"""\b(?i:r?tr?)["']|^\s*except\*? +[\w.]+ *,""",
    (3, 15): r"^\s*lazy +(?:import|from)\b",
}


@dataclass(frozen=True, slots=True)
class ParseError:
    line: int
    message: str


@dataclass(frozen=True, slots=True)
class Parsed:
    tree: ast.Module | None
    python: str
    """This is the source with IPython's syntax masked. It has as many characters, and the same line breaks.

    The tree's columns count UTF-8 bytes of this text. It keeps the margin of a cell that is indented as a whole.
    """
    magics: tuple[Magic, ...] = ()
    cell_magic: CellMagic | None = None
    error: ParseError | None = None


def parse(source: str, *, ipython: bool) -> Parsed:
    """Reads a notebook's cell, or with `ipython=False` a script. Each call builds a new tree."""
    if len(source) > MAX_CHARACTERS:
        return Parsed(None, source, error=ParseError(1, f"the code is longer than {MAX_CHARACTERS:,} characters"))
    if ipython:
        return _parse_cell(source)
    parsed = _parse_python(source)
    if parsed.error and CELL_MARKER.search(source):
        return _parse_masked(source, {})
    return parsed


def parse_shell_script(source: str) -> Parsed:
    """Reads a `.sh` file as a `%%bash` cell without its first line: it has a body for the shell, and no Python."""
    from spawnfix.documents.bash.tree import ShellSyntaxError, parse_shell

    if cause := other_format(source[:1024].encode(errors="surrogateescape")):
        return Parsed(None, blank(source), error=ParseError(1, cause))
    try:
        parse_shell(source)
    except ShellSyntaxError as error:
        return Parsed(None, blank(source), error=ParseError(error.line, str(error)))
    return Parsed(ast.Module([], []), blank(source), cell_magic=CellMagic("bash", "", 0))


def _parse_cell(source: str) -> Parsed:
    pieces: list[str] = []
    position, cell_magic = 0, None
    while "%" in source and (header := cell_header(source, position)):
        start, cell_magic = header
        pieces += source[position:start], blank(source[start : cell_magic.body_start])
        position = cell_magic.body_start
        if cell_magic.name not in PYTHON_CELL_MAGICS:
            break
    if cell_magic is None:
        return _parse_ipython(source)
    head, body = "".join(pieces), source[position:]
    if cell_magic.name in PYTHON_CELL_MAGICS:
        parsed = _parse_ipython(head + body)
    elif cell_magic.target and cell_magic.target.endswith(".py"):
        parsed = _parse_python(head + body)
    else:
        parsed = Parsed(ast.Module([], []), head + blank(body))
    return replace(parsed, cell_magic=cell_magic)


def _parse_ipython(source: str) -> Parsed:
    # Alone in a cell, `cd /content` changes folder, although it also reads as a division.
    if lone := _LONE_CD.fullmatch(source):
        return _parse_covered(source, [Mask(Magic(*lone.span(1), "cd", lone[2]), "expression")], {})
    parsed = _parse_python(source)
    if parsed.error:
        parsed = _parse_masked(source, {})
    if parsed.error and re.search(_FIRST_PROMPT, source):
        pasted = _parse_pasted(source)
        if not pasted.error:
            return pasted
    return parsed


def _parse_pasted(source: str) -> Parsed:
    """Parses code that was pasted from a console together with its prompts."""
    lines = source.split("\n")
    margins = {}
    for row, line in enumerate(lines):
        if prompt := re.match(_PROMPT, line):
            margins[row] = prompt.end()
            lines[row] = blank(prompt[0]) + line[prompt.end() :]
    return _parse_masked("\n".join(lines), margins)


def _parse_masked(source: str, margins: dict[int, int]) -> Parsed:
    return _parse_covered(source, list(find_masks(source, _parses)), margins)


def _parse_covered(source: str, masks: list[Mask], margins: dict[int, int]) -> Parsed:
    """Parses without what stands before the code of a line, then moves the columns back.

    `margins` gives, by row from 0, how many leading characters are no part of the code.
    """
    python = cover(source, masks)
    lines = python.split("\n")
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    code = lines.copy()
    for mask in masks:
        if mask.role == "before statement":
            row = bisect_right(starts, mask.magic.start) - 1
            code[row] = code[row][: mask.magic.start - starts[row]] + code[row][mask.magic.end - starts[row] :]
    for row, margin in margins.items():
        code[row] = code[row][margin:]
    if indent := margin_of("\n".join(code)):
        code = [line.removeprefix(indent) for line in code]
    parsed = _parse_python("\n".join(code))
    if parsed.tree:
        if code != lines:
            shifts = [len(line) - len(kept) for line, kept in zip(lines, code, strict=True)]
            _shift(parsed.tree, shifts)
        fillers = [mask.magic for mask in masks if mask.role == "expression"]
        _plant(parsed.tree, fillers, lines, starts)
    return replace(parsed, python=python, magics=tuple(mask.magic for mask in masks))


def _shift(tree: ast.Module, shifts: list[int]) -> None:
    """Moves the nodes of each row to the right by that row's number of columns."""
    node: Any
    for node in ast.walk(tree):
        # A stray carriage return is a line to the parser only, and can lead past the last row.
        if hasattr(node, "col_offset") and node.end_lineno <= len(shifts):
            node.col_offset += shifts[node.lineno - 1]
            node.end_col_offset += shifts[node.end_lineno - 1]


def _plant(tree: ast.Module, magics: list[Magic], lines: list[str], starts: list[int]) -> None:
    """Puts a MagicCall in the place of each filler, which is always the value of a statement."""
    places = {}
    for magic in magics:
        row = bisect_right(starts, magic.start) - 1
        before = lines[row][: magic.start - starts[row]]
        places[row + 1, len(before.encode())] = magic
    stack: list[ast.AST] = [tree]
    while stack and places:
        node = stack.pop()
        if not isinstance(node, ast.Expr | ast.Assign | ast.AnnAssign):
            stack += [child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr)]
        elif node.value is not None:
            place = (node.value.lineno, node.value.col_offset)
            if place in places:
                node.value = _magic_call(places.pop(place), node.value)


def _magic_call(magic: Magic, filler: ast.expr) -> MagicCall:
    function = ast.copy_location(ast.Name("get_ipython", ast.Load()), filler)
    call = MagicCall(function, [], [])
    for name in names_read(magic):
        call.args.append(ast.copy_location(ast.Name(name, ast.Load()), filler))
    call.magic = magic
    return ast.copy_location(call, filler)


def _parse_python(text: str) -> Parsed:
    try:
        tree = _compile(text, "exec")
    except SyntaxError as error:
        return Parsed(None, text, error=_explain(error, text))
    except (RecursionError, MemoryError):
        return Parsed(None, text, error=ParseError(1, "the code is nested or chained too deeply for Python's parser"))
    except ValueError as error:
        offset = error.start if isinstance(error, UnicodeEncodeError) else _null_offset(text)
        message = f"the character {text[offset]!a} cannot stand in Python code"
        return Parsed(None, text, error=ParseError(text.count("\n", 0, offset) + 1, message))
    assert isinstance(tree, ast.Module)
    if len(text) > MAX_DEPTH and (excess := too_deep(tree)):
        return Parsed(None, text, error=ParseError(*excess))
    return Parsed(tree, text)


def _compile(text: str, mode: Literal["exec", "eval"]) -> ast.AST:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(text, "<cell>", mode)


def _parses(text: str, mode: Literal["exec", "eval"]) -> bool:
    try:
        _compile(text, mode)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def _null_offset(text: str) -> int:
    return max(text.find("\0"), 0)


def _explain(error: SyntaxError, text: str) -> ParseError:
    lines = text.split("\n")
    # Python names no line for a null character.
    number = error.lineno or text.count("\n", 0, _null_offset(text)) + 1
    number = min(number, len(lines))
    if _may_be_newer_syntax(lines[number - 1][:1000]):
        running = f"Python {sys.version_info.major}.{sys.version_info.minor}"
        return ParseError(number, f"{error.msg} (the syntax may be newer than {running}, which runs spawnfix)")
    return ParseError(number, error.msg)


def _may_be_newer_syntax(line: str) -> bool:
    # Most errors are a magic that is about to be masked; those need no closer look.
    if line.lstrip().startswith(("!", "%")):
        return False
    return any(sys.version_info < version and re.search(pattern, line) for version, pattern in _NEWER_SYNTAX.items())
