"""The commands in which a program runs `python -m some.module`: in shell lines, shell cells and subprocess calls."""

import ast
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from spawnfix.documents.syntax import parse
from spawnfix.old import origins, program_for_module, program_of, qualified_name
from spawnfix.program import Program
from spawnfix.syntax.nodes import Source, argument, source_of, span, statement_of

_LINE_MAGICS = frozenset({"!", "system", "sx", "sc", "run"})
_CELL_MAGICS = frozenset({"bash", "sh", "shell", "script", "system", "sx"})
_RUNNERS = ("run", "call", "check_call", "check_output", "Popen", "system", "popen", "getoutput")
_END = re.compile(r"(?<!\\)\n|&&|[;|]|$")


@dataclass(frozen=True)
class Command:
    node: ast.AST
    """Stands for the module's name. Shell text has no node of its own, so this one is made up."""
    end: int
    """The offset at which the module's arguments end."""

    @property
    def source(self) -> Source:
        return source_of(self.node)

    @property
    def arguments(self) -> str:
        return self.source.text[span(self.node)[1] : self.end]


def module_commands(program: Program, module: str) -> Iterator[Command]:
    pattern = re.compile(rf"""(?<![\w-])-m(?:\s|\\\n|["']\s*,\s*["'])*({re.escape(module)})(?![\w.])""")
    for source, first, last in _shell_texts(program, module):
        for found in pattern.finditer(source.text, first, last):
            line = source.text[source.text.rfind("\n", 0, found.start()) + 1 : found.start()]
            if not re.search(r"(?:^|[\s!])(?:#|echo\b[^;&|]*$)", line):
                stop = _END.search(source.text, found.end(), last)
                yield Command(_node_at(program, source, *found.span(1)), stop.start() if stop else last)
    for statement in dict.fromkeys(_command_statements(program, module)):
        source, (first, last) = source_of(statement), span(statement)
        for found in pattern.finditer(source.text, first, last):
            yield Command(_node_at(program, source, *found.span(1)), last)


def tool_commands(program: Program, tool: str) -> Iterator[Command]:
    """The shell commands that begin with this program's name, perhaps after some variables."""
    pattern = re.compile(rf"(?m)(?:^|[!;&])[ \t]*(?:\w+=\S*[ \t]+)*({re.escape(tool)})(?=\s)")
    for source, first, last in _shell_texts(program, tool):
        for found in pattern.finditer(source.text, first, last):
            if "#" not in source.text[source.text.rfind("\n", 0, found.start(1)) + 1 : found.start(1)]:
                stop = _END.search(source.text, found.end(), last)
                yield Command(_node_at(program, source, *found.span(1)), stop.start() if stop else last)


def script_of(program: Program, command: Command) -> Program | None:
    """The first Python file among the arguments, if the document writes it or it lies beside the document."""
    named = re.search(r"(?<![\w./{}$-])[\w./-]+\.py\b", command.arguments)
    if named is None:
        return None
    written = [
        script
        for script in program.project.written_programs
        if script.path and script.path.name == PurePosixPath(named[0]).name
        if script.sources[0].cell < command.source.cell
    ]
    folder = _folder_of(program, command)
    is_here = folder is not None and not PurePosixPath(named[0]).is_absolute()
    path = os.path.normpath(program.document.path.parent / (folder or "") / named[0])
    on_disk = program.project.module_at(Path(path)) if is_here else None
    on_disk = on_disk and program_for_module(on_disk)
    return written[-1] if written else on_disk


def _folder_of(program: Program, command: Command) -> PurePosixPath | None:
    """Where the command runs, from the document's folder; None unless all that leads there is written out."""
    if re.search(r"\b(?:chdir\b|cwd=|pushd\b)", program.text):
        return None
    source, first = command.source, span(command.node)[0]
    before = [s.text for s in program.sources if s.cell < source.cell] + [source.text[:first]]
    *lines, own = "\n".join(before).replace("\\\n", " ").split("\n")
    is_shell = source.parsed.cell_magic is not None
    steps = [line for line in lines if re.match(r"\s*%cd\b|cd\s", line)]
    if any(not step.startswith("%") for step in steps) or (not program.in_kernel and "cd " in program.text):
        return None  # indented, or perhaps of a shell that has ended
    if is_shell and re.search(r"\bcd\s", source.text[:first].removesuffix(own)):
        return None
    folders = [name for line in (*steps, own) for name in re.findall(r"\bcd\b\s*(?:-q\s+)?([^\s;&]*)", line)]
    return PurePosixPath(*folders) if all(re.fullmatch(r"[\w.][\w./-]*", name) for name in folders) else None


def _shell_texts(program: Program, word: str) -> Iterator[tuple[Source, int, int]]:
    for source in program.sources:
        magic = source.parsed.cell_magic
        if magic and magic.name in _CELL_MAGICS:
            yield source, magic.body_start, len(source.text)
        yield from ((source, m.start, m.end) for m in source.parsed.magics if m.name in _LINE_MAGICS)
    for index, cell in enumerate(program.document.cells if program.in_kernel else ()):
        if cell.is_python and word in cell.source and ".sh" in cell.source:
            parsed = parse(cell.source, ipython=True)
            if (magic := parsed.cell_magic) and (magic.target or "").endswith(".sh"):
                yield Source(program.document.path, index, cell.source, True), magic.body_start, len(cell.source)


def _command_statements(program: Program, word: str) -> Iterator[ast.stmt]:
    """The statements that write a string with this word which goes into a command."""
    given: list[ast.AST] = [
        value
        for runner in _RUNNERS
        for call in program.index.calls.get(runner, ())
        if runner == "system" or qualified_name(call.func).startswith(("subprocess.", "os."))
        if (value := argument(call, "args", 0))
    ]
    given += [name for call in program.index.calls.get("get_ipython", ()) for name in call.args]
    seen = set(given)
    for part in given:
        for node in (node for origin in origins(part) if isinstance(origin, ast.expr) for node in ast.walk(origin)):
            if isinstance(node, ast.Name) and node not in seen:
                seen.add(node)
                given.append(node)
            elif isinstance(node, ast.Constant) and word in str(node.value) and program_of(node) is program:
                yield statement_of(node)


def _node_at(program: Program, source: Source, first: int, last: int) -> ast.AST:
    line = source.text.count("\n", 0, first) + 1
    masked, opening = source.parsed.python, source.line_starts[line - 1]
    node: Any = ast.Pass(lineno=line, end_lineno=line)
    node.col_offset, node.end_col_offset = (len(masked[opening:place].encode()) for place in (first, last))
    node.source, node.scope, node.parent = source, program.index.globals, source.parsed.tree
    vars(source.parsed.tree).setdefault("module", program.main)
    made: ast.AST = node
    return made
