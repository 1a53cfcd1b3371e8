"""Finds the file's own way of writing, so that new code looks like the old."""

import ast
import keyword
import re
from collections.abc import Iterable

from spawnfix.documents.syntax import parse
from spawnfix.editing.lines import indent_of
from spawnfix.syntax.facts import fact
from spawnfix.syntax.module import Module
from spawnfix.syntax.nodes import children
from spawnfix.syntax.scopes import BUILTINS

_TEMPLATE_INDENT = re.compile(r"^(?: {4})+", re.MULTILINE)
# Docstrings, comments and strings that hold an apostrophe are matched only to be passed over.
_TEMPLATE_TEXT = re.compile(r'(?s:""".*?""")|#.*|"(?P<plain>[^"\'\n]*)"|"[^"\n]*"')
_GAP_BEFORE_DEFINITION = re.compile(r"\S(\n{2,3})(?=def |class |@)")


@fact
def indent_unit(module: Module) -> str:
    return first_indent(module.index.statements) or "    "


def first_indent(statements: Iterable[ast.stmt]) -> str | None:
    """Returns what the first indented block adds to the indent of its head."""
    for head in statements:
        for child in children(head):
            if not isinstance(child, ast.stmt):
                continue
            outer, inner = indent_of(head), indent_of(child)
            if inner != outer and inner.startswith(outer):
                return inner.removeprefix(outer)
    return None


@fact
def quote(module: Module) -> str:
    """Returns the quotation mark that the program uses more, apart from docstrings and comments."""
    code = re.sub(r'"""|#.*', "", module.text)
    if code.count("'") > code.count('"'):
        return "'"
    return '"'


def literal(module: Module, value: str) -> str:
    """Returns any text as a string literal, in the program's quotes where they need no escape."""
    mark, written = quote(module), repr(value)
    if mark in value or "'" in value:
        return written
    return mark + written[1:-1] + mark


def styled(module: Module, template: str) -> str:
    """Returns our own code, written with four spaces and double quotes, in the program's indent and quotes.

    Put a user's text in afterwards, not before.
    """
    unit = indent_unit(module)
    code = _TEMPLATE_INDENT.sub(lambda found: unit * (len(found[0]) // 4), template)
    if quote(module) == '"':
        return code
    return _TEMPLATE_TEXT.sub(_in_single_quotes, code)


def _in_single_quotes(found: re.Match[str]) -> str:
    if found["plain"] is None:
        return found[0]
    return f"'{found['plain']}'"


@fact
def definition_gap(module: Module) -> str:
    """Returns the line breaks that the program most often has between two top-level definitions."""
    gaps: list[str] = _GAP_BEFORE_DEFINITION.findall(module.text)
    if gaps:
        return max(sorted(set(gaps)), key=gaps.count)
    if module.document.is_notebook:
        return "\n\n"
    return "\n\n\n"


def is_free(module: Module, name: str) -> bool:
    """Says whether a new variable of this name can neither hide nor be hidden by anything in the module."""
    if name in _names_in_use(module) or name in BUILTINS or keyword.iskeyword(name):
        return False
    return not _may_be_in_unparsed_cell(module, name)


@fact
def _may_be_in_unparsed_cell(module: Module, name: str) -> bool:
    """A cell with a syntax error has no index, so any of its words may be a variable."""
    parsed = {source.cell for source in module.sources}
    word = re.compile(rf"\b{re.escape(name)}\b")
    for index, cell in enumerate(module.document.cells):
        if index in parsed or not cell.is_python or not word.search(cell.source):
            continue
        if parse(cell.source, ipython=module.document.is_notebook).tree is None:
            return True
    return False


def free_name(module: Module, wanted: str, taken: frozenset[str] = frozenset()) -> str:
    """Returns the wanted name, with a number after it if it is in use or `taken`."""
    name, number = wanted, 1
    while not is_free(module, name) or name in taken:
        number += 1
        name = f"{wanted}_{number}"
    return name


@fact
def _names_in_use(module: Module) -> frozenset[str]:
    index = module.index
    names = set(index.reads)
    for scope in [index.globals, *index.inner.values()]:
        names.update(scope.bindings, scope.outer_writes)
    return frozenset(names)
