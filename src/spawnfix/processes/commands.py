"""The commands that a program runs: in shell lines, shell cells, written shell scripts and `subprocess` calls."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from spawnfix.documents.shell import SHELL_MAGICS, Command, ShellLine, Word, parse_lines, parse_magic, parse_pieces
from spawnfix.documents.syntax import MagicCall
from spawnfix.project.entry import Entry
from spawnfix.semantics.names import qualified_name
from spawnfix.semantics.values import origins
from spawnfix.syntax.excerpts import Excerpt
from spawnfix.syntax.facts import fact
from spawnfix.syntax.module import Module, module_of
from spawnfix.syntax.nodes import Source, argument, children, parent, source_of, span, start, statement_of, walk

_SHELL_CELLS = frozenset({"bash", "sh", "shell", "script", "system", "sx"})
_RUNNERS = ("run", "call", "check_call", "check_output", "Popen", "system", "popen", "getoutput")
_LITERAL = re.compile(r"""#.*|("{3}|'{3}|"|')((?s:\\.|.)*?)\1""")
_PLAIN_SCRIPT = re.compile(r"[\w./-]+\.py")
_PLAIN_FOLDER = re.compile(r"[\w.][\w./-]*")


@dataclass(frozen=True)
class WrittenLine:
    """A shell line, with the cell that holds it."""

    source: Source
    line: ShellLine
    is_in_strings: bool = False
    """Python puts it together from strings."""


@dataclass(frozen=True)
class ToolUse:
    """One command that starts a tool, such as `torchrun` or the module after `python -m`."""

    written: WrittenLine
    node: Excerpt
    """This is the tool's name."""
    arguments: tuple[Word, ...]

    @property
    def source(self) -> Source:
        return self.written.source

    @property
    def own_arguments(self) -> tuple[Word, ...]:
        """These arguments stand before the first Python file, and so are for the tool itself."""
        for position, word in enumerate(self.arguments):
            if word.value.endswith(".py"):
                return self.arguments[:position]
        return self.arguments


@fact
def shell_lines(entry: Entry) -> list[WrittenLine]:
    """Returns every shell line that the entry's module runs or writes to a `.sh` file."""
    found = []
    for source in entry.main.sources:
        cell_magic = source.parsed.cell_magic
        if cell_magic and cell_magic.name in _SHELL_CELLS:
            found += _body_lines(source)
        for magic in source.parsed.magics:
            if magic.name in (*SHELL_MAGICS, "run") and (line := parse_magic(source.text, magic)):
                found.append(WrittenLine(source, line))
    if entry.in_kernel:
        for script in entry.project.shell_scripts:
            found += _body_lines(script.sources[0])
    for statement in _command_statements(entry):
        if line := line_in_strings(statement):
            found.append(WrittenLine(source_of(statement), line, is_in_strings=True))
    return found


def _body_lines(source: Source) -> list[WrittenLine]:
    assert source.parsed.cell_magic
    return [WrittenLine(source, line) for line in parse_lines(source.text, source.parsed.cell_magic.body_start)]


def runner_calls(entry: Entry) -> dict[ast.Call, ast.expr]:
    """Returns the calls that run a command, such as `os.system`, each with the command that it is given."""
    found = {}
    for word in _RUNNERS:
        for call in entry.main.index.calls[word]:
            is_runner = word == "system" or qualified_name(entry, call.func).startswith(("subprocess.", "os."))
            if is_runner and (command := argument(call, "args", 0)):
                found[call] = command
    return found


def _command_statements(entry: Entry) -> list[ast.stmt]:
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
    code = source_of(root).text
    pieces = []
    pending = [root]
    for node in pending:
        if _is_string(node):
            pieces += [literal.span(2) for literal in _LITERAL.finditer(code, *span(node)) if literal[1]]
        else:
            pending += [child for child in children(node) if not isinstance(child, ast.stmt)]
    return parse_pieces(code, sorted(pieces))


def module_uses(entry: Entry, module: str) -> list[ToolUse]:
    """Returns the commands that hold `-m module`."""
    found = []
    for written, command in _commands_naming(entry, module):
        words = command.words
        for position, word in enumerate(words):
            follows_flag = position > 0 and words[position - 1].value == "-m"
            if word.value == f"-m{module}" or (word.value == module and follows_flag):
                found.append(_use(written, module, word, words[position + 1 :]))
    return found


def tool_uses(entry: Entry, tool: str) -> list[ToolUse]:
    """Returns the commands that run the program of this name."""
    found = []
    for written, command in _commands_naming(entry, tool):
        if command.name == tool:
            found.append(_use(written, tool, command.invocation[0], command.invocation[1:]))
    return found


def _use(written: WrittenLine, name: str, word: Word, arguments: tuple[Word, ...]) -> ToolUse:
    first = written.source.text.rindex(name, word.start, word.end)
    return ToolUse(written, Excerpt(written.source, first, first + len(name)), arguments)


def _commands_naming(entry: Entry, name: str) -> Iterator[tuple[WrittenLine, Command]]:
    """Yields the commands that spell a name out, also those in quotes, as after `bash -c`."""
    if not any(name in cell.source for cell in entry.main.document.cells):
        return
    lines = list(shell_lines(entry))
    for written in lines:
        code = written.source.text
        for command in written.line.commands:
            naming = [word for word in command.words if name in code[word.start : word.end]]
            if not naming or command.name in ("echo", "printf"):
                continue
            yield written, command
            for word in naming:
                quoted = _LITERAL.search(code, word.start, word.end)
                if quoted and quoted[1] and quoted[2] != name and (inner := parse_pieces(code, [quoted.span(2)])):
                    lines.append(WrittenLine(written.source, inner, is_in_strings=True))


def script_of(entry: Entry, use: ToolUse) -> Module | None:
    """Returns the first Python file among the arguments, if the document writes it or it lies beside the document."""
    rest = use.arguments[len(use.own_arguments) :]
    if not rest or not _PLAIN_SCRIPT.fullmatch(rest[0].value):
        return None
    named = PurePosixPath(rest[0].value)
    for script in reversed(entry.project.written):
        if script.path and script.path.name == named.name and script.all_sources[0].cell < use.source.cell:
            return script
    folder = _folder_of(entry, use)
    if folder is None or named.is_absolute():
        return None
    found = entry.project.module_at(entry.main.document.path.parent / folder / named)
    return found if found and found.sources else None


def _folder_of(entry: Entry, use: ToolUse) -> PurePosixPath | None:
    """Returns where a command runs, seen from the document's folder, if all that leads there is written out."""
    index = entry.main.index
    if index.calls["chdir"] or index.keywords["cwd"]:
        return None
    moves: list[Command] = []
    for call in sorted(index.calls["get_ipython"], key=start):
        if isinstance(call, MagicCall) and call.magic.name in ("cd", "pushd") and start(call) < start(use.node):
            line = parse_magic(source_of(call).text, call.magic)
            if line is None or not isinstance(parent(statement_of(call)), ast.Module):
                return None
            moves += line.commands
    for written in shell_lines(entry):
        if written is not use.written and _may_share_shell(written, use.written) and _moves_in(written.line):
            return None
    moves += [move for move in _moves_in(use.written.line) if move.start < span(use.node)[0]]
    folders = []
    for move in moves:
        words = [word.value for word in move.words if word.value != "-q"]
        if len(words) != 2 or words[0] != "cd" or not _PLAIN_FOLDER.fullmatch(words[1]):
            return None
        folders.append(words[1])
    return PurePosixPath(*folders)


def _moves_in(line: ShellLine) -> list[Command]:
    return [command for command in line.commands if command.name in ("cd", "pushd")]


def _may_share_shell(earlier: WrittenLine, later: WrittenLine) -> bool:
    if earlier.is_in_strings and later.is_in_strings:
        return True
    if earlier.source is not later.source or earlier.line.start > later.line.start:
        return False
    return earlier.line.end >= later.line.end or not later.source.parsed.magics
