"""The torchrun strategy: the module becomes a script, and torchrun starts its ranks."""

import ast
import re
from collections.abc import Iterator

from spawnfix.codemods.worker_in_main import machinery
from spawnfix.codemods.worker_in_main.blockers import BlockedError, Reason
from spawnfix.codemods.worker_in_main.library_state import settings_snippet
from spawnfix.codemods.worker_in_main.module import Addition, Move, move_steps
from spawnfix.codemods.worker_in_main.module_text import Extras
from spawnfix.codemods.worker_in_main.stranded import variables_sent
from spawnfix.codemods.worker_in_main.travel import locks_sent
from spawnfix.cures.remedy import Fix
from spawnfix.documents.edits import Edit, Step
from spawnfix.editing.calls import remove_arguments
from spawnfix.editing.imports import refer_to
from spawnfix.editing.indentation import indented
from spawnfix.editing.lines import indent_of, stands_alone
from spawnfix.editing.statements import replace
from spawnfix.editing.style import free_name, indent_unit, literal, styled
from spawnfix.old import constant, origins, program_of, qualified_name
from spawnfix.processes.folders import folder_changes
from spawnfix.processes.launches import Launch
from spawnfix.processes.markers import torchrun_name
from spawnfix.syntax.conditions import UNKNOWN
from spawnfix.syntax.nodes import (
    argument,
    called_name,
    function_of,
    has_unpacking,
    inside,
    name_of,
    parent,
    statement_of,
    text,
)

_RANK_VARIABLES = ("RANK", "LOCAL_RANK", "WORLD_SIZE")
_ADDRESS_VARIABLES = ("MASTER_ADDR", "MASTER_PORT")
_OPTIONS = (("join", 3), ("daemon", 4), ("start_method", 5))


def needs_torchrun(launch: Launch) -> bool:
    """Whether the worker cannot do without a variable that only torchrun would set."""
    if launch.launcher.family != "torch":
        return False
    code = "\n".join({program_of(node).text for node in (launch.call, *launch.workers)})
    for node in launch.nodes():
        match node:
            case ast.Subscript(slice=ast.Constant(value=str(name)), ctx=ast.Load()) if (
                qualified_name(node.value) == "os.environ"
            ):
                needed = [name]
            case ast.Call(args=[ast.Constant(value=str(name))], keywords=[]) if _is_converted_lookup(node):
                needed = [name]
            case ast.Call() if qualified_name(node.func) == "torch.distributed.init_process_group":
                is_told = has_unpacking(node) or argument(node, "rank", 4) or argument(node, "store")
                needed = (
                    []
                    if is_told or constant(argument(node, "init_method", 1)) not in (UNKNOWN, None, "env://")
                    else ["RANK"]
                )
            case _:
                continue
        if any(name in _RANK_VARIABLES and not _is_set(code, name) for name in needed):
            return True
    return False


def _is_converted_lookup(call: ast.Call) -> bool:
    """As in `int(os.getenv("RANK"))`, which fails on None."""
    outer = parent(call)
    is_number = isinstance(outer, ast.Call) and qualified_name(outer.func) == "int"
    return is_number and qualified_name(call.func) in ("os.getenv", "os.environ.get")


def _is_set(code: str, name: str) -> bool:
    """Set, or at least tested for, anywhere."""
    quoted = rf"""["']{name}["']"""
    return bool(
        re.search(
            rf"{quoted}\s*(\]\s*=(?!=)|:|in\b|not\b)|(setdefault|putenv)\({quoted}|\b{name}\s*=\s*str|env +{name}\b",
            code,
        )
    )


def check_torchrun(launch: Launch) -> None:
    call = launch.call
    join = argument(call, "join", 3)
    if launch.launcher.family != "torch" or has_unpacking(call) or launch.is_indirect:
        raise BlockedError(Reason.FORM, call, detail="is not a plain `mp.spawn`, which is what torchrun replaces")
    if not isinstance(parent(call), ast.Expr) or (join is not None and constant(join) is not True):
        raise BlockedError(Reason.FORM, call, detail="goes on while its ranks run, and torchrun waits for them")
    held = [value for run in launch.runs for value in (run.sent, *(v for _, v in variables_sent(run)))]
    made = {called_name(item) for value in held for item in value.possible if isinstance(item, ast.Call)}
    if (
        any(locks_sent(launch))
        or made & {"Pipe", "Manager", "RawArray", "RawValue"}
        or program_of(call).mentions("share_memory", "Manager(")
    ):
        raise BlockedError(Reason.FORM, call, detail="shares a queue or memory with its ranks, which torchrun's cannot")
    for node in launch.nodes():
        is_update = isinstance(node, ast.Call) and qualified_name(node.func) in ("os.environ.update", "os.putenv")
        if is_update and "MASTER_" in text(node):
            raise BlockedError(Reason.FORM, node, detail="sets an address in a way that would override torchrun's")


def torchrun_fix(move: Move, converted: list[Launch], *, safe: bool) -> Fix:
    changed = [node for launch in converted for node in _own_addresses(launch)]
    moved = tuple(statement for statement in move.moved if not any(inside(node, statement) for node in changed))
    return Fix("Launch a script with torchrun", lambda: _steps(move, converted), safe, moved)


def _steps(move: Move, converted: list[Launch]) -> Iterator[Step]:
    notebook = move.notebook
    edits = [_yield_to_torchrun(node) for launch in converted for node in _own_addresses(launch)]
    if entry := _plain_entry(move, converted):
        extras = Extras([machinery.Snippet(("os",), "")], ending=entry)
        return move_steps(move, Addition(extras, [], [*edits, *_shell_line(converted[0], move.names[move.modules[0]])]))
    known = torchrun_name(notebook)
    function = known or free_name(notebook, "torchrun")
    for launch in converted:
        options = [value for option in _OPTIONS if (value := argument(launch.call, *option))]
        edits += [replace(launch.call.func, function), *remove_arguments(launch.call, options)]
    extras = Extras() if known else Extras([machinery.TORCHRUN], {"torchrun": function})
    return move_steps(move, Addition(extras, [] if known else [function], edits))


def _plain_entry(move: Move, converted: list[Launch]) -> str | None:
    """The call under the script's guard, where it needs nothing from the running notebook."""
    launch, notebook = converted[0], move.notebook
    statement = statement_of(launch.call)
    is_simple = len(converted) == len(move.modules) == 1 and not move.sharing and not move.modules[0].existing
    if not is_simple or function_of(statement) or not stands_alone(statement) or settings_snippet(converted):
        return None
    if folder_changes(notebook) or notebook.mentions("sys.path") or "os" in move.modules[0].values:
        return None
    worker, values = argument(launch.call, "fn", 0), argument(launch.call, "args", 1) or ast.Tuple([])
    if not (isinstance(worker, ast.Name) and [*map(name_of, launch.workers)] == [worker.id]):
        return None
    if not (isinstance(values, ast.Tuple) and all(isinstance(value, ast.Constant) for value in values.elts)):
        return None
    if launch.count is not None and not isinstance(launch.count, ast.Constant | ast.Name):
        return None
    rank = f"int(os.environ[{literal(notebook, 'LOCAL_RANK')}])"
    guard = styled(notebook, 'if __name__ == "__main__":')
    return f"{guard}\n{indent_unit(notebook)}{worker.id}({', '.join([rank, *map(text, values.elts)])})"


def _shell_line(launch: Launch, module: str) -> list[Edit]:
    statement, count = statement_of(launch.call), launch.count
    ranks = "1" if count is None else f"{{{count.id}}}" if isinstance(count, ast.Name) else text(count)
    python, imports = refer_to("sys.executable", statement)
    options = f"--standalone --local-addr 127.0.0.1 --nproc_per_node={ranks}"
    stop = styled(
        program_of(statement), 'if _exit_code:\n    raise RuntimeError("torchrun failed; see its output above")'
    )
    code = f'!"{{{python}}}" -m torch.distributed.run {options} {module}.py\n{stop}'
    return [*imports, replace(statement, indented(code, indent_of(statement)).lstrip())]


def _own_addresses(launch: Launch) -> Iterator[ast.AST]:
    """Where the worker names an address of its own, at which it would wait for half an hour."""
    for node in launch.nodes():
        match node:
            case ast.Assign(targets=[ast.Subscript(slice=ast.Constant(value=name)) as target]):
                if name in _ADDRESS_VARIABLES and qualified_name(target.value) == "os.environ":
                    yield node
            case ast.Call() if qualified_name(node.func) == "torch.distributed.init_process_group":
                url = argument(node, "init_method", 1)
                if url is not None and any("tcp://" in text(origin) for origin in origins(url)):
                    yield url


def _yield_to_torchrun(node: ast.AST) -> Edit:
    match node:
        case ast.Assign(targets=[ast.Subscript() as target]):
            return replace(node, f"{text(target.value)}.setdefault({text(target.slice)}, {text(node.value)})")
    return replace(node, literal(program_of(node), "env://"))
