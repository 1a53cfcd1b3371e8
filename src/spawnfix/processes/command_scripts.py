"""The user's files that shell commands name, and above all the scripts that they start."""

import ast
import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from spawnfix.documents.bash.values import HOLE, OWN_FOLDER, START
from spawnfix.documents.shell import parse_magic
from spawnfix.documents.syntax import MagicCall
from spawnfix.processes.command_launches import CommandLaunch, Invocation, command_launches, python_commands
from spawnfix.processes.commands import shell_lines
from spawnfix.project.entry import Entry
from spawnfix.syntax.facts import fact
from spawnfix.syntax.module import Module
from spawnfix.syntax.nodes import parent, source_of, start, statement_of

_PLAIN_FOLDER = re.compile(r"[\w.][\w./-]*")
_MOST_LEVELS = 5


def started_scripts(entry: Entry) -> list[Module]:
    """Returns the user's own Python files that the entry's shell commands start, with those that its cells write."""
    found = []
    for launch in (*command_launches(entry), *python_commands(entry)):
        found += [_script(entry, launch, invocation) for invocation in launch.invocations]
    return list(dict.fromkeys(filter(None, found)))


@fact
def scripts_of(entry: Entry, launch: CommandLaunch) -> list[Module]:
    """Returns the scripts that a command starts, or none unless all of them are found."""
    found = [_script(entry, launch, invocation) for invocation in launch.invocations]
    return list(dict.fromkeys(filter(None, found))) if all(found) else []


def text_of_file(entry: Entry, launch: CommandLaunch, invocation: Invocation, name: str) -> str | None:
    """Returns the text of a file that a command names, such as its configuration."""
    for source in reversed(entry.project.sources):
        magic = source.parsed.cell_magic
        if magic and magic.target and PurePosixPath(magic.target).name == PurePosixPath(name).name:
            return source.text[magic.body_start :]
    files = entry.project.files
    for path in _places(entry, launch, invocation, name):
        if path.name in files.names(path.parent) and (document := files.script(path)) and document.cells:
            return document.cells[0].source
    return None


def _script(entry: Entry, launch: CommandLaunch, invocation: Invocation) -> Module | None:
    if invocation.script is None or invocation.option("no_python"):
        return None
    names = [invocation.script.text]
    if invocation.option("m") or invocation.option("module"):
        stem = names[0].replace(".", "/")
        names = [f"{root}{stem}{end}" for root in ("", "src/") for end in (".py", "/__main__.py")]
    for name in names:
        if name.endswith(".py") and (
            found := _written(entry, launch, name) or _stored(entry, launch, invocation, name)
        ):
            return found
    return None


def _written(entry: Entry, launch: CommandLaunch, name: str) -> Module | None:
    source = launch.shell.source
    runs_later = source.parsed.cell_magic is not None and source.parsed.cell_magic.target is not None
    for script in reversed(entry.project.written):
        is_there = runs_later or script.all_sources[0].cell < source.cell
        if is_there and script.path and script.path.name == PurePosixPath(name).name:
            return script
    return None


def _stored(entry: Entry, launch: CommandLaunch, invocation: Invocation, name: str) -> Module | None:
    for path in _places(entry, launch, invocation, name):
        if found := entry.project.module_at(path):
            return found if found.sources else None
    return None


def _places(entry: Entry, launch: CommandLaunch, invocation: Invocation, name: str) -> Iterator[Path]:
    """Yields where a file may be, the likeliest place first. An absolute path is one of another machine."""
    path = name if name.startswith(("/", "~")) else f"{invocation.call.folder}/{name}"
    if HOLE in path or "\0" in path:
        return
    home = entry.main.document.path.parent
    for head, folders in ((OWN_FOLDER, [home]), (START, _start_folders(entry, launch))):
        if path.startswith(f"{head}/"):
            for folder in folders:
                yield Path(os.path.normpath(f"{folder}/{path.removeprefix(head)}"))


@fact
def _start_folders(entry: Entry, launch: CommandLaunch) -> list[Path]:
    home = entry.main.document.path.parent
    if entry.main.document.is_shell:
        return _up_to_root(entry, home)
    folder = _kernels_folder(entry, launch)
    return [] if folder is None else [home / folder]


def _up_to_root(entry: Entry, folder: Path) -> list[Path]:
    """A shell script is run from its own folder, or from one above it in the same repository."""
    upwards = [Path(os.path.normpath(folder.joinpath(*[".."] * level))) for level in range(_MOST_LEVELS + 1)]
    for level, above in enumerate(upwards):
        if ".git" in entry.project.files.names(above):
            return upwards[: level + 1]
    return [above for above in upwards if above == folder or above in folder.parents]


def _kernels_folder(entry: Entry, launch: CommandLaunch) -> PurePosixPath | None:
    """Returns where Python starts a shell, seen from the document's folder, if all that leads there is written out."""
    index = entry.main.index
    if index.calls["chdir"] or index.keywords["cwd"] or (launch.is_in_strings and _other_string_moves(entry, launch)):
        return None
    folders = []
    for call in sorted(index.calls["get_ipython"], key=start):
        if isinstance(call, MagicCall) and call.magic.name in ("cd", "pushd") and start(call) < start(launch.node):
            line = parse_magic(source_of(call).text, call.magic)
            if line is None or not isinstance(parent(statement_of(call)), ast.Module):
                return None
            words = [word.value for command in line.commands for word in command.words if word.value != "-q"]
            if len(words) != 2 or words[0] != "cd" or not _PLAIN_FOLDER.fullmatch(words[1]):
                return None
            folders.append(words[1])
    return PurePosixPath(*folders)


def _other_string_moves(entry: Entry, launch: CommandLaunch) -> bool:
    shell = launch.shell
    for written in shell_lines(entry):
        is_own = written.source is shell.source and shell.start <= written.line.start < shell.end
        if written.is_in_strings and not is_own and any(each.name in ("cd", "pushd") for each in written.line.commands):
            return True
    return False
