"""The torchrun strategy: a script and the one line that starts it, or else the helper's `torchrun` function."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from spawnfix.codemods.worker_in_main.by_value import hidden_names
from spawnfix.codemods.worker_in_main.launch_gaps import LaunchGaps
from spawnfix.codemods.worker_in_main.module_text import Extras
from spawnfix.codemods.worker_in_main.move import Move, move_to_script
from spawnfix.codemods.worker_in_main.move_edits import move_fix
from spawnfix.cures.helper import CLOUDPICKLE_NOTE, helper_steps, inherit_edits, refer_to_helper
from spawnfix.cures.remedy import BlockedError, Fix
from spawnfix.cures.rendezvous import address_edits
from spawnfix.documents.edits import Edit, Step
from spawnfix.editing.calls import remove_arguments
from spawnfix.editing.imports import refer_to
from spawnfix.editing.indentation import indented
from spawnfix.editing.lines import indent_of, line_start, stands_alone
from spawnfix.editing.statements import edit, replace
from spawnfix.editing.style import indent_unit, literal, styled
from spawnfix.processes.folders import folder_changes
from spawnfix.processes.launches import Launch
from spawnfix.program import Program
from spawnfix.syntax.nodes import argument, function_of, name_of, source_of, span, statement_of, text

_DROPPED_OPTIONS = (("join", 3), ("daemon", 4), ("start_method", 5))
_STOP_ON_FAILURE = 'if _exit_code:\n    raise RuntimeError("torchrun failed; see its output above")'
_TITLE = "Launch a script with torchrun"


@dataclass(frozen=True)
class Script:
    """The worker as a script of its own, as torch's manual has it."""

    move: Move
    call: str
    """The script calls the worker so."""
    command_line: list[str]
    """These variables of the notebook follow the script's name."""


def as_script(program: Program, faulty: LaunchGaps) -> Script | None:
    """Returns the script, if the worker needs nothing from the running notebook but a few numbers."""
    launch = faulty.launch
    if not _is_plain_line(launch) or _needs_search_path(program):
        return None
    with suppress(BlockedError):
        move = move_to_script(program, faulty)
        if len(move.modules) == 1 and not move.modules[0].existing and not move.handover.passed:
            return _with_arguments(program, move, launch)
    return None


def _is_plain_line(launch: Launch) -> bool:
    statement, worker = statement_of(launch.call), argument(launch.call, "fn", 0)
    if function_of(statement) or not stands_alone(statement):
        return False
    # A shell line cannot expand an expression that holds braces, quotes or a line break.
    if launch.count is not None and not set(text(launch.count)).isdisjoint("{}'\"\n$:!"):
        return False
    return isinstance(worker, ast.Name) and [name_of(code) for code in launch.workers] == [worker.id]


def _needs_search_path(program: Program) -> bool:
    paths = [*program.index.attributes["path"], *program.index.reads["path"]]
    return bool(folder_changes(program)) or any(program.qualified_name(node) == "sys.path" for node in paths)


def _with_arguments(program: Program, move: Move, launch: Launch) -> Script | None:
    given = argument(launch.call, "args", 1) or ast.Tuple([])
    if not isinstance(given, ast.Tuple | ast.List):
        return None
    written = [_from_environment(program, "LOCAL_RANK")]
    command_line: list[str] = []
    for value in given.elts:
        if isinstance(value, ast.Constant):
            written.append(text(value))
        elif launch.count is not None and ast.dump(value) == ast.dump(launch.count):
            written.append(_from_environment(program, "WORLD_SIZE"))
        elif isinstance(value, ast.Name) and (kind := _kind_of_number(program, value)):
            command_line.append(value.id)
            written.append(f"{kind}(sys.argv[{len(command_line)}])")
        else:
            return None
    return Script(move, f"{name_of(launch.workers[0])}({', '.join(written)})", command_line)


def _from_environment(program: Program, variable: str) -> str:
    return f"int(os.environ[{literal(program.main, variable)}])"


def _kind_of_number(program: Program, value: ast.Name) -> str | None:
    found = program.values(value)
    kinds = {type(each.value) if isinstance(each, ast.Constant) else object for each in found.origins}
    if found.is_complete and kinds in ({int}, {float}):
        return kinds.pop().__name__
    return None


def script_fix(program: Program, script: Script, *, safe: bool) -> Fix:
    launch = script.move.launches[0]
    guard = styled(program.main, 'if __name__ == "__main__":')
    imports = ["import os", *(["import sys"] if script.command_line else [])]
    extras = Extras(imports, ending=f"{guard}\n{indent_unit(program.main)}{script.call}")

    def edits() -> list[Edit]:
        return [*address_edits(program, launch), *_shell_line(program, script, launch)]

    return move_fix(program, script.move, safe=safe, title=_TITLE, extras=extras, more_edits=edits)


def _shell_line(program: Program, script: Script, launch: Launch) -> list[Edit]:
    statement = statement_of(launch.call)
    ranks = "1" if launch.count is None else text(launch.count)
    if not isinstance(launch.count, ast.Constant | None):
        ranks = f"{{{ranks}}}"
    python, imports = refer_to("sys.executable", statement)
    words = [f'!"{{{python}}}" -m torch.distributed.run --standalone --local-addr 127.0.0.1 --nproc_per_node={ranks}']
    words += [f"{script.move.names[script.move.modules[0]]}.py", *(f"{{{name}}}" for name in script.command_line)]
    code = f"{' '.join(words)}\n{styled(program.main, _STOP_ON_FAILURE)}"
    # IPython sees a `!` only at the start of a logical line.
    line = edit(source_of(statement), line_start(statement), span(statement)[1], indented(code, indent_of(statement)))
    return [*imports, line]


def helper_fix(program: Program, group: list[LaunchGaps], *, safe: bool) -> Fix:
    """Returns the fix by which the helper sends the worker and all that it needs to torchrun's ranks."""
    launches = [faulty.launch for faulty in group]

    def steps() -> Iterator[Step]:
        function, first, imports = refer_to_helper(program, "torchrun", launches)
        yield from helper_steps(program, first)
        yield from imports
        if names := [name for faulty in group for name in (*faulty.states, *hidden_names(program, faulty))]:
            yield from inherit_edits(program, launches, names)
        for launch in launches:
            options = [argument(launch.call, name, position) for name, position in _DROPPED_OPTIONS]
            yield from (replace(launch.call.func, function), *remove_arguments(launch.call, [*filter(None, options)]))
            yield from address_edits(program, launch)

    return Fix("Launch the worker with torchrun", steps, safe, note="" if program.target.host else CLOUDPICKLE_NOTE)
