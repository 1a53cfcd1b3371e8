"""Where a program has shell code: in shell lines, shell cells, written shell scripts and `subprocess` calls.

Its lines are given as they are written. `command_launches` says which of them start Python code, and how.
"""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

from spawnfix.documents.bash.wrappers import SHELLS
from spawnfix.documents.magics import CellMagic
from spawnfix.documents.shell import SHELL_MAGICS, ShellLine, parse_lines, parse_magic, parse_pieces
from spawnfix.project.entry import Entry
from spawnfix.semantics.names import qualified_name
from spawnfix.semantics.values import origins
from spawnfix.syntax.facts import fact
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import Source, argument, children, parent, source_of, span, start, statement_of, walk

_SHELL_CELLS = frozenset({"bash", "sh", "shell", "system", "sx"})
_RUNNERS = ("run", "call", "check_call", "check_output", "Popen", "system", "popen", "getoutput")
_LITERAL = re.compile(r"""#.*|("{3}|'{3}|"|')((?s:\\.|.)*?)\1""")


@dataclass(frozen=True)
class WrittenLine:
    """A shell line, with the cell that holds it."""

    source: Source
    line: ShellLine
    is_in_strings: bool = False
    """Python puts it together from strings."""


def shell_bodies(entry: Entry) -> list[tuple[Source, int]]:
    """Returns the shell cells and `.sh` files of the entry's document, each with the offset of its code."""
    written = [script.sources[0] for script in entry.project.shell_scripts if entry.in_kernel]
    found = []
    for source in (*entry.main.sources, *written):
        magic = source.parsed.cell_magic
        if magic and (_is_for_shell(magic) or source in written):
            found.append((source, magic.body_start))
    return found


def _is_for_shell(magic: CellMagic) -> bool:
    if magic.name == "script":
        return any(word.rpartition("/")[2] in SHELLS for word in magic.argument.split())
    return magic.name in _SHELL_CELLS


@fact
def shell_lines(entry: Entry) -> list[WrittenLine]:
    """Returns every shell line that the entry's module runs or writes to a `.sh` file."""
    found = []
    for source, first in shell_bodies(entry):
        found += [WrittenLine(source, line) for line in parse_lines(source.text, first)]
    for source in entry.main.sources:
        for magic in source.parsed.magics:
            if magic.name in (*SHELL_MAGICS, "run") and (line := parse_magic(source.text, magic)):
                found.append(WrittenLine(source, line))
    for statement in command_statements(entry):
        if line := line_in_strings(statement):
            found.append(WrittenLine(source_of(statement), line, is_in_strings=True))
    return found


def runner_calls(entry: Entry) -> dict[ast.Call, ast.expr]:
    """Returns the calls that run a command, such as `os.system`, each with the command that it is given."""
    found = {}
    for word in _RUNNERS:
        for call in entry.main.index.calls[word]:
            is_runner = word == "system" or qualified_name(entry, call.func).startswith(("subprocess.", "os."))
            if is_runner and (command := argument(call, "args", 0)):
                found[call] = command
    return found


def command_statements(entry: Entry) -> list[ast.stmt]:
    """Returns the statements that write a string which goes into a command."""
    parts: list[ast.AST] = [*runner_calls(entry).values()]
    for magic in entry.main.index.calls["get_ipython"]:
        parts += magic.args
    seen = set(parts)
    found = set()
    for part in parts:
        for node in _nodes_behind(entry, part):
            if isinstance(node, ast.Name) and node not in seen:
                seen.add(node)
                parts.append(node)
            elif _is_string(node) and module_of(node) is entry.main:
                found.add(statement_of(node))
    return sorted(found, key=start)


def _nodes_behind(entry: Entry, value: ast.AST) -> Iterator[ast.AST]:
    for origin in origins(entry, value):
        if isinstance(parent(origin), ast.AugAssign):
            yield from walk(parent(origin))
        elif isinstance(origin, ast.expr):
            yield from walk(origin)


def _is_string(node: ast.AST) -> bool:
    return isinstance(node, ast.JoinedStr) or (isinstance(node, ast.Constant) and isinstance(node.value, str))


def line_in_strings(root: ast.AST) -> ShellLine | None:
    """Reads the string literals of an expression, or of a statement without its blocks, as one shell line."""
    return parse_pieces(source_of(root).text, string_spans(root))


def string_spans(root: ast.AST) -> list[tuple[int, int]]:
    """Returns where the text of each string literal stands, between its quotes."""
    code = source_of(root).text
    pieces = []
    pending = [root]
    for node in pending:
        if _is_string(node):
            pieces += [literal.span(2) for literal in _LITERAL.finditer(code, *span(node)) if literal[1]]
        else:
            pending += [child for child in children(node) if not isinstance(child, ast.stmt)]
    return sorted(pieces)
