"""The edits that make a script's option take the local rank from either launcher."""

import ast
import re

from spawnfix.codemods.legacy_launcher.rank_options import FLAGS
from spawnfix.documents.edits import Edit
from spawnfix.editing.calls import set_argument
from spawnfix.editing.imports import refer_to
from spawnfix.editing.lines import line_end, line_start
from spawnfix.editing.statements import edit, replace
from spawnfix.editing.style import literal
from spawnfix.program import Program
from spawnfix.semantics.parsers import flags_of
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import argument, source_of, span, text

_LONG_LINE = 110


def accept_both_spellings(option: ast.Call) -> list[Edit]:
    written = next(value for value in option.args if isinstance(value, ast.Constant) and value.value in FLAGS)
    after = span(written)[1]
    edits = []
    for flag in FLAGS:
        if flag not in flags_of(option):
            in_same_quotes = re.sub("--local.rank", flag, text(written))
            edits.append(edit(source_of(option), after, after, f", {in_same_quotes}"))
    return edits


def take_rank_from_either(script: Program, option: ast.Call) -> list[Edit]:
    environ, edits = refer_to("os.environ", option)
    edits += accept_both_spellings(option)
    variable = literal(module_of(option), "LOCAL_RANK")
    default = argument(option, "default")
    if default is None or script.constant(default) is None:
        value = f"{environ}.get({variable})"  # argparse gives a default that is text to `type`.
    elif _is_number(default):
        value = f"int({environ}.get({variable}, {text(default)}))"
    else:
        value = f"{environ}.get({variable}, {text(default)})"
    required = argument(option, "required")
    if required and script.constant(required) is True:
        edits.append(replace(required, f"{variable} not in {environ}"))
    on_same_line = [*edits, *set_argument(option, "default", None, value)]
    if _makes_line_too_long(option, on_same_line):
        return [*edits, _default_on_next_line(option, value)]
    return on_same_line


def _is_number(value: ast.expr) -> bool:
    if isinstance(value, ast.UnaryOp):
        value = value.operand
    return isinstance(value, ast.Constant) and type(value.value) is int


def _makes_line_too_long(option: ast.Call, edits: list[Edit]) -> bool:
    if "\n" in text(option):
        return False
    first, last = line_start(option), line_end(option)
    growth = 0
    for change in edits:
        if change.cell == source_of(option).cell and first < change.start <= last:
            growth += len(change.text) - (change.end - change.start)
    return last - first <= _LONG_LINE < last - first + growth


def _default_on_next_line(option: ast.Call, value: str) -> Edit:
    given: list[ast.AST] = sorted([*option.args, *option.keywords], key=span)
    first = last = span(given[-1])[1]
    for keyword in option.keywords:
        if keyword.arg == "default":
            first, last = span(given[given.index(keyword) - 1])[1], span(keyword)[1]
    indent = " " * (span(option.args[0])[0] - line_start(option))
    return edit(source_of(option), first, last, f",\n{indent}default={value}")
