"""Environment variables that Kaggle sets for one process, and that a launch under PJRT must not see."""

import ast
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from spawnfix.codemods.rule import Problem
from spawnfix.cures.remedy import Fix
from spawnfix.documents.edits import Edit
from spawnfix.editing.calls import add_argument
from spawnfix.editing.imports import refer_to
from spawnfix.editing.statements import edit, insert_before
from spawnfix.editing.style import styled
from spawnfix.processes.launches import Launch
from spawnfix.processes.xla_usage import xla_imports
from spawnfix.program import Program
from spawnfix.syntax.conditions import conditions
from spawnfix.syntax.literals import string_literals
from spawnfix.syntax.nodes import ancestors, called_name, function_of, start, top_statement

if TYPE_CHECKING:
    from spawnfix.processes.command_launches import CommandLaunch
    from spawnfix.processes.shell_calls import ShellText

_ADDRESSES = "TPU_PROCESS_ADDRESSES"
_BOUNDS = "TPU_PROCESS_BOUNDS"
_INPUT_FOLDER = "/kaggle/input"
_REASON = "Kaggle sets it for one process"
_MESSAGE = (
    f"Kaggle sets `{_ADDRESSES}` for one process, so this fails with `Expected 4 worker addresses, got 1`. "
    "The fix unsets it."
)


def kaggle_variables(program: Program) -> Iterator[Problem]:
    yield from _pops_without_default(program)
    if not is_on_kaggle(program) or _sets_up_processes(program):
        return
    from spawnfix.codemods.xla_xrt_setup.tpu_commands import tpu_commands

    launches = tuple(launch for launch in program.launches() if _starts_on_tpu(program, launch))
    commands = [command for command in tpu_commands(program) if not _shell_unsets(command)]
    in_python: list[ast.Call] = [launch.call for launch in launches[:1]]
    in_python += [command.shell.magic for command in commands if command.shell.magic]
    fix = Fix(f"Unset {_ADDRESSES}", partial(_unset_addresses, program, in_python))
    if launches:
        yield Problem(launches[0].call, _MESSAGE, fix, launches)
    for command in commands:
        in_shell = Fix(fix.title, partial(_unset_in_shell, command.shell))
        yield Problem(command.node, _MESSAGE, fix if command.shell.magic else in_shell)


def _pops_without_default(program: Program) -> Iterator[Problem]:
    for name in (_ADDRESSES, "CLOUD_TPU_TASK_ID"):
        for call in program.environment_removals(name):
            if not isinstance(call, ast.Call) or called_name(call) != "pop" or call.args[1:] or call.keywords:
                continue
            is_guarded = conditions(call) or any(isinstance(outer, ast.Try) for outer in ancestors(call))
            if not is_guarded and program.constant(call.args[0]) == name:
                fix = Fix("Give pop a default", partial(add_argument, call, "None"))
                yield Problem(call, f"This raises `KeyError: '{name}'` where it is unset. The fix adds a default.", fix)


def is_on_kaggle(program: Program) -> bool:
    if program.target.host:
        return program.target.host == "kaggle"
    if not program.in_kernel or not program.main.mentions(_INPUT_FOLDER):
        return False
    # A notebook without metadata shows where it ran only by the paths that it uses.
    paths = list(string_literals(program.main).values())
    for source in program.main.sources:
        paths += [magic.argument for magic in source.parsed.magics]
    return any(_INPUT_FOLDER in path for path in paths)


def _sets_up_processes(program: Program) -> bool:
    """Tells whether the document removes Kaggle's variables itself, or lays out a pod by hand."""
    for name in (_ADDRESSES, _BOUNDS):
        for module in program.project.own_modules:
            if program.environment_removals(name, module) or program.environment_writes(name, module):
                return True
    return False


def _starts_on_tpu(program: Program, launch: Launch) -> bool:
    has_tpu = program.document.hints.accelerator == "tpu" or bool(xla_imports(program.main))
    return launch.launcher.runtime == "XLA" or (launch.launcher.finds_tpu and has_tpu)


def _shell_unsets(command: "CommandLaunch") -> bool:
    return _ADDRESSES in command.shell.text or _BOUNDS in command.shell.text


def _unset_in_shell(shell: "ShellText") -> list[Edit]:
    first = shell.start
    if shell.text.startswith("#!"):
        first += shell.text.index("\n") + 1
    return [edit(shell.source, first, first, f"unset {_ADDRESSES}  # {_REASON}\n")]


def _unset_addresses(program: Program, launches: list[ast.Call]) -> list[Edit]:
    """Unsets the variable once, and outside any function, so that the later launches are served too."""
    launch = min(launches, key=start)
    top = top_statement(launch)
    environ, imports = refer_to("os.environ", top)
    line = environ + styled(program.main, f'.pop("{_ADDRESSES}", None)  # {_REASON}')
    if function_of(launch):
        line += "\n"
    return [*imports, *insert_before(top, line)]
