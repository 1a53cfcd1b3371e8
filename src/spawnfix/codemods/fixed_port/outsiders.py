"""Signs that something outside a launch counts on its port, and would not learn of another."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from spawnfix.codemods.fixed_port.headcount import World
from spawnfix.codemods.fixed_port.port_uses import other_uses
from spawnfix.codemods.fixed_port.rendezvous import JOINERS, PORT, Origin, Rendezvous, origins_in, rank_of
from spawnfix.cures.remedy import Blocker
from spawnfix.documents.shell import Command, parse_commands
from spawnfix.program import Program
from spawnfix.syntax.module import Module
from spawnfix.syntax.nodes import arguments, called_name, source_of, span, walk, where

_SHOW = frozenset({"print", "pprint", "debug", "info", "warning", "error", "log"})
_CONNECT = ("TCPStore", "connect", "create_connection")
_PORT_TOOLS = frozenset({"lsof", "fuser", "netstat", "ss", "grep", "kill", "pkill", "xargs", "echo"})
"""These commands look at who holds a port, or clear it."""
_RUNNERS = re.compile(r"python[\d.]*|bash|sh|run|torchrun|srun|mpirun|ssh")


def sign_of_outsider(meetings: list[Rendezvous], world: World, ports: frozenset[str]) -> Blocker | None:
    """Returns the first reason to think that more than the launch's own children rely on these ports."""
    search = _Search(meetings, world, ports)
    for cause in search.signs():
        return Blocker(cause, is_doubt=True)
    return None


def starts_program(command: Command) -> bool:
    """Tells whether a command may run code of the user's, which then gets the parent's environment."""
    return bool(_RUNNERS.fullmatch(command.name) or _files_named(command))


def _files_named(command: Command) -> list[str]:
    return [word.value for word in command.words if word.value.endswith((".py", ".sh"))]


class _Search:
    """Where the group is shown to be full, nobody else can join it, so only other uses of the port count."""

    def __init__(self, meetings: list[Rendezvous], world: World, ports: frozenset[str]) -> None:
        self._meetings = meetings
        self._program = meetings[0].program
        self._call = meetings[0].launch.call
        self._is_full = world is World.FULL
        self._ports = ports
        self._number = re.compile(rf"(?<![\w.])(?:{'|'.join(sorted(ports))})(?!\w)")
        self._origins: list[Origin] = []
        for meeting in meetings:
            self._origins += [*meeting.childrens_ports, *meeting.set_in_parent(PORT)]
        self._folder = (self._program.main.path or self._program.document.path).parent

    def signs(self) -> Iterator[str]:
        yield from self._commands()
        yield from self._other_uses()
        yield from self._connections()
        if not self._is_full:
            yield from self._parents_joins()
            yield from self._neighbours()

    def _where(self, node: ast.AST) -> str:
        return where(node)

    def _other_uses(self) -> Iterator[str]:
        for call in other_uses(self._meetings, self._origins):
            if not (self._is_full and called_name(call) in _SHOW) and not self._only_inspects(call):
                yield f"The port also serves for something else ({self._where(call)})"

    def _only_inspects(self, call: ast.Call) -> bool:
        """Tells whether a call runs nothing but commands such as `lsof`."""
        first, last = span(call)
        names = []
        for written in self._program.shell_lines():
            if written.source is source_of(call) and first < written.line.end and written.line.start < last:
                names += [command.name for command in written.line.commands]
        return bool(names) and _PORT_TOOLS.issuperset(names)

    def _connections(self) -> Iterator[str]:
        for word in _CONNECT:
            for call in self._program.index.calls[word]:
                if self._is_given_port(call):
                    yield f"The program also connects to this port ({self._where(call)})"

    def _is_given_port(self, call: ast.Call) -> bool:
        for argument in arguments(call):
            for node in walk(argument):
                if isinstance(node, ast.Constant | ast.Name) and str(self._program.constant(node)) in self._ports:
                    return True
        return False

    def _commands(self) -> Iterator[str]:
        for command in _commands_of(self._program):
            if command.name in _PORT_TOOLS or self._runs_only_this(command):
                continue
            if self._names_port(command) and not (self._is_full and _is_launcher(command)):
                yield "The program runs a command that names this port"
            for name in _files_named(command):
                if self._started_file_uses_port(name):
                    yield f"The program starts {PurePosixPath(name).name}, which may meet on this port"

    def _names_port(self, command: Command) -> bool:
        return any(self._number.search(word.value) for word in command.words)

    def _runs_only_this(self, command: Command) -> bool:
        own = self._program.main.path
        return own is not None and [PurePosixPath(name).name for name in _files_named(command)] == [own.name]

    def _started_file_uses_port(self, name: str) -> bool:
        path = self._folder / name
        module = self._program.project.module_at(path) if path.suffix == ".py" else None
        if module is None:
            return not self._is_full  # A shell script, or one that is out of sight, can start a rank.
        if self._is_full:
            return bool(self._number.search(module.text)) and any(module.index.calls[word] for word in _CONNECT)
        return self._needs_other_ranks(module) or (not _joins(module) and bool(self._number.search(module.text)))

    def _parents_joins(self) -> Iterator[str]:
        """A parent that calls the worker of its own `Process` objects gets the new port as they do."""
        program = self._program
        for module in program.modules_naming(*JOINERS):
            for join in _joins(module):
                if program.evident_routes(join) and not self._follows_children(join):
                    yield f"The parent joins a group too ({self._where(join)})"

    def _follows_children(self, join: ast.Call) -> bool:
        program, launch = self._program, self._meetings[0].launch
        if not launch.launcher.is_one_process or not launch.children_run(join):
            return False
        for origin in origins_in(program, program.main, PORT):
            if origin not in self._origins and program.routes(origin.node):
                return False
        return True

    def _neighbours(self) -> Iterator[str]:
        project = self._program.project
        paths = [self._folder / name for name in sorted(project.files.names(self._folder))]
        paths += [module.path for module in project.written if module.path]
        for path in paths:
            if path.suffix == ".py" and self._script_joins(path):
                yield f"{path.name} joins a group on this port"
            elif path.suffix == ".sh" and self._shell_file_joins(path):
                yield f"{path.name} starts another script with this port"

    def _script_joins(self, path: Path) -> bool:
        program = self._program
        module = program.project.module_at(path)
        if module is None or module is program.main or module in self._meetings[0].child_modules:
            return False
        if not module.mentions(*JOINERS, "TCPStore"):
            return False
        if not self._number.search(module.text) and not self._imports_port(module):
            return False
        return self._needs_other_ranks(module)

    def _imports_port(self, module: Module) -> bool:
        """Tells whether a script can take the port from a module that holds it, such as shared settings."""
        if "port" not in module.text.lower().replace("import", ""):
            return False
        return any(self._number.search(other.text) for other in self._program.project.imports_of(module))

    def _needs_other_ranks(self, script: Module) -> bool:
        """Tells whether a script joins a group, and does not simply launch one of its own."""
        joins = _joins(script)
        if not joins:
            return bool(script.index.calls["TCPStore"])
        if not any(launch.launcher.forms_group for launch in self._program.entry_for(script).launch_calls()):
            return True
        return any(isinstance(rank_of(join), ast.BinOp | ast.Constant) for join in joins)

    def _shell_file_joins(self, path: Path) -> bool:
        document = self._program.project.files.script(path)
        if document is None:
            return False
        commands = parse_commands(document.cells[0].source)
        if not any(map(self._names_port, commands)):
            return False
        return any(_files_named(command) and not self._runs_only_this(command) for command in commands)


def _commands_of(program: Program) -> list[Command]:
    """Returns the commands of the program, and of the notebook whose cell writes it."""
    lines = list(program.shell_lines())
    if program.notebook:
        lines += program.document_entries[0].shell_lines()
    found = []
    for written in lines:
        found += written.line.commands
    return found


def _is_launcher(command: Command) -> bool:
    """Tells whether a command starts a whole group of its own."""
    return any(word.value == "torchrun" or word.value.startswith("torch.distributed.") for word in command.words)


def _joins(module: Module) -> list[ast.Call]:
    found = []
    for word in JOINERS:
        found += module.index.calls[word]
    return found
