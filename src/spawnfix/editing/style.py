"""The file's own way of writing, so that new code looks like the old."""

import keyword
import re

from spawnfix.analysis.program import Program, fact
from spawnfix.documents.syntax import parse
from spawnfix.editing.lines import indent_of
from spawnfix.semantics.names import BUILTINS


@fact
def indent_unit(program: Program) -> str:
    for statement in program.index.statements:
        body = getattr(statement, "body", None)
        if body and body[0].lineno > statement.lineno:
            outer, inner = indent_of(statement), indent_of(body[0])
            if len(inner) > len(outer):
                return inner[len(outer) :]
    return "    "


@fact
def quote(program: Program) -> str:
    code = re.sub(r'"""|#.*', "", program.text)
    return "'" if code.count("'") > code.count('"') else '"'


def literal(program: Program, value: str) -> str:
    """Any text as a string literal, in the program's quotes where they need no escape."""
    mark, written = quote(program), repr(value)
    return written if mark in value or written[0] == mark or "'" in value else mark + written[1:-1] + mark


def styled(program: Program, template: str) -> str:
    """Our own code, written with four spaces and double quotes, in the program's indent and quotes.

    Put a user's text in afterwards, not before.
    """
    unit = indent_unit(program)
    code = re.sub(r"(?m)^(?: {4})+", lambda found: unit * (len(found[0]) // 4), template)
    if quote(program) == '"':
        return code
    pattern = r'(?s:""".*?""")|#.*|"([^"\'\n]*)"|"[^"\n]*"'
    return re.sub(pattern, lambda found: found[0] if found[1] is None else f"'{found[1]}'", code)


@fact
def definition_gap(program: Program) -> str:
    """The line breaks between two top-level definitions."""
    gaps = re.findall(r"\S(\n{2,3})(?=def |class |@)", program.text)
    return max(sorted(set(gaps)), key=gaps.count) if gaps else "\n\n" if program.in_kernel else "\n\n\n"


def is_free(program: Program, name: str) -> bool:
    """Whether a new variable of this name can neither hide nor be hidden by anything in the program."""
    if name in _names_in_use(program) or name in BUILTINS or keyword.iskeyword(name):
        return False
    return not _may_be_in_unparsed_cell(program, name)


@fact
def _may_be_in_unparsed_cell(program: Program, name: str) -> bool:
    """A cell with a syntax error has no index, so any of its words may be a variable."""
    parsed = {source.cell for source in program.sources}
    word = re.compile(rf"\b{re.escape(name)}\b")
    for index, cell in enumerate(program.document.cells):
        if index in parsed or not cell.is_python or not word.search(cell.source):
            continue
        if parse(cell.source, ipython=program.document.is_notebook).tree is None:
            return True
    return False


def free_name(program: Program, wanted: str, taken: frozenset[str] = frozenset()) -> str:
    name, number = wanted, 1
    while not is_free(program, name) or name in taken:
        number += 1
        name = f"{wanted}_{number}"
    return name


@fact
def _names_in_use(program: Program) -> set[str]:
    index = program.index
    scopes = [index.globals, *index.inner.values()]
    return {
        *index.reads,
        *(name for s in scopes for name in (*s.bindings, *s.outer_writes)),
    }
