"""The torchrun strategy: the module becomes a script, and torchrun starts its ranks."""

import ast
from collections.abc import Iterator

from spawnfix.codemods.worker_in_main import machinery
from spawnfix.codemods.worker_in_main.library_settings import settings_snippet
from spawnfix.codemods.worker_in_main.module_text import Extras
from spawnfix.codemods.worker_in_main.move import Move
from spawnfix.codemods.worker_in_main.move_edits import Addition, move_steps
from spawnfix.cures.remedy import Fix
from spawnfix.cures.rendezvous import address_edits
from spawnfix.documents.edits import Edit, Step
from spawnfix.editing.calls import remove_arguments
from spawnfix.editing.imports import refer_to
from spawnfix.editing.indentation import indented
from spawnfix.editing.lines import indent_of, stands_alone
from spawnfix.editing.statements import edited, replace
from spawnfix.editing.style import free_name, indent_unit, literal, styled
from spawnfix.processes.folders import folder_changes
from spawnfix.processes.launches import Launch
from spawnfix.processes.markers import torchrun_name
from spawnfix.program import Program
from spawnfix.syntax.nodes import argument, function_of, name_of, span, statement_of, text

_DROPPED_OPTIONS = (("join", 3), ("daemon", 4), ("start_method", 5))
_STOP_ON_FAILURE = 'if _exit_code:\n    raise RuntimeError("torchrun failed; see its output above")'


def torchrun_fix(program: Program, move: Move, launches: list[Launch], *, safe: bool) -> Fix:
    """Returns the move, with torchrun in the place of these of its launches."""
    addresses = []
    for launch in launches:
        addresses += address_edits(program, launch)
    unchanged = []
    for statement in move.moved:
        if edited(statement, *span(statement), addresses) == text(statement):
            unchanged.append(statement)

    def steps() -> Iterator[Step]:
        edits = list(addresses)
        if len(launches) == 1 and (worker_call := _self_contained_call(program, move, launches[0])):
            addition = _as_shell_line(program, launches[0], move.names[move.modules[0]], worker_call, edits)
        else:
            addition = _as_function(program, launches, edits)
        return move_steps(program, move, addition)

    return Fix("Launch a script with torchrun", steps, safe, tuple(unchanged))


def _as_function(program: Program, launches: list[Launch], edits: list[Edit]) -> Addition:
    """Returns the form in which the module's `torchrun` function sends the worker and its arguments to the ranks."""
    existing = torchrun_name(program)
    function = existing or free_name(program.main, "torchrun")
    for launch in launches:
        options = [argument(launch.call, name, position) for name, position in _DROPPED_OPTIONS]
        edits = [*edits, replace(launch.call.func, function), *remove_arguments(launch.call, [*filter(None, options)])]
    if existing:
        return Addition(edits=tuple(edits))
    return Addition(Extras([machinery.TORCHRUN], {"torchrun": function}), (function,), tuple(edits))


def _self_contained_call(program: Program, move: Move, launch: Launch) -> str | None:
    """Returns the call of the worker for the script's guard, if that needs nothing from the running notebook."""
    if _needs_running_notebook(program, move, launch):
        return None
    statement = statement_of(launch.call)
    if function_of(statement) or not stands_alone(statement):
        return None
    if launch.count is not None and not isinstance(launch.count, ast.Constant | ast.Name):
        return None
    worker = argument(launch.call, "fn", 0)
    if not isinstance(worker, ast.Name) or [name_of(code) for code in launch.workers] != [worker.id]:
        return None
    given = argument(launch.call, "args", 1) or ast.Tuple([])
    if not isinstance(given, ast.Tuple) or not all(isinstance(value, ast.Constant) for value in given.elts):
        return None
    rank = f"int(os.environ[{literal(program.main, 'LOCAL_RANK')}])"
    return f"{worker.id}({', '.join([rank, *map(text, given.elts)])})"


def _needs_running_notebook(program: Program, move: Move, launch: Launch) -> bool:
    """Tells whether the script needs the notebook's values, settings, other modules, folder or search path."""
    module = move.modules[0]
    if len(move.modules) > 1 or module.existing or module.values:
        return True
    if settings_snippet(program, [launch]) or folder_changes(program):
        return True
    paths = [*program.index.attributes["path"], *program.index.reads["path"]]
    return any(program.qualified_name(node) == "sys.path" for node in paths)


def _as_shell_line(program: Program, launch: Launch, module: str, worker_call: str, edits: list[Edit]) -> Addition:
    """Returns the form of torch's manual: a script with a guard, and one `!` line that starts it."""
    notebook, statement = program.main, statement_of(launch.call)
    match launch.count:
        case None:
            ranks = "1"
        case ast.Name(id=name):
            ranks = f"{{{name}}}"
        case count:
            ranks = text(count)
    python, imports = refer_to("sys.executable", statement)
    options = f"--standalone --local-addr 127.0.0.1 --nproc_per_node={ranks}"
    code = f'!"{{{python}}}" -m torch.distributed.run {options} {module}.py\n{styled(notebook, _STOP_ON_FAILURE)}'
    shell_line = replace(statement, indented(code, indent_of(statement)).lstrip())
    guard = styled(notebook, 'if __name__ == "__main__":')
    extras = Extras([machinery.Snippet(("os",), "")], ending=f"{guard}\n{indent_unit(notebook)}{worker_call}")
    return Addition(extras, edits=(*edits, *imports, shell_line))
