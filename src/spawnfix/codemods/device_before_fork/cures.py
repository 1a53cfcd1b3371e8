"""Harmless equivalents for calls that start a device, and the move of a device variable into the workers."""

import ast
from dataclasses import dataclass

from spawnfix.analysis import xla
from spawnfix.analysis.calling import called_until
from spawnfix.analysis.devices import DeviceStart
from spawnfix.analysis.flow import resolve
from spawnfix.analysis.launches import Launch, launches
from spawnfix.analysis.names import qualified
from spawnfix.analysis.program import Program
from spawnfix.analysis.scopes import scope_of
from spawnfix.analysis.tree import (
    Function,
    Position,
    ancestors,
    argument,
    end,
    function_of,
    is_main_guard,
    parent,
    program_of,
    start,
    statement_of,
    text,
    top_statement,
    where,
)
from spawnfix.codemods.rule import Fix
from spawnfix.documents.edits import Edit
from spawnfix.editing.expressions import operand, substitute
from spawnfix.editing.imports import refer_to
from spawnfix.editing.statements import insert_at_top, insert_before, remove, replace
from spawnfix.editing.xla import (
    answer_in_parent,
    is_shared_with_workers,
    may_run_under_torchrun,
    only_in_workers,
    value_in_parent,
)

_IDLE_IN_PARENT = {"torch_xla.sync", *(f"{xla.XM}.{name}" for name in ("mark_step", "rendezvous", "wait_device_ops"))}
_SAME_IN_WORKERS = {*xla.DEVICE_GETTERS, f"{xla.XR}.global_device_count", f"{xla.XR}.global_runtime_device_count"}
_BY_HAND = "Move it into the worker, or after the last launch."


@dataclass(frozen=True)
class Cure:
    sentence: str
    """What the fix does, or what the user can do."""
    fix: Fix | None = None


def cuda_probe_cure(started: DeviceStart) -> Cure:
    call = started.node
    assert isinstance(call, ast.Call)

    def steps() -> list[Edit]:
        if isinstance(call.func, ast.Attribute):
            return [substitute(call, f"{text(call.func.value)}.device_count() > 0")]
        name, imports = refer_to("torch.cuda.device_count", call)
        return [*imports, substitute(call, f"{name}() > 0")]

    return Cure("The fix asks `device_count()`, which does not start it.", Fix("Count the devices instead", steps))


def xla_cure(started: DeviceStart, launch: Launch) -> Cure:
    call = started.node
    assert isinstance(call, ast.Call)
    name, is_shared = qualified(call.func), is_shared_with_workers(call)
    if name.endswith(("spawn", "launch")):
        return Cure("It runs its worker in this process: run it after the last launch, or on all devices.")
    if is_shared and may_run_under_torchrun(call):
        return Cure(_BY_HAND)
    if value := value_in_parent(call):
        sentence = f"The fix gives the parent {value}, which is what it got there."
        return Cure(sentence, Fix(f"Use {value} in the parent", lambda: answer_in_parent(call)))
    if plain := _plain_twin(call, name):
        fix = Fix(f"Use {plain} in the parent", lambda: _call_instead(call, plain, is_shared))
        return Cure(f"The fix has the parent call `{plain}`.", fix)
    if name in _IDLE_IN_PARENT and isinstance(parent(call), ast.Expr):
        return Cure("The fix leaves it to the workers.", Fix("Skip it in the parent", lambda: _skip(call, is_shared)))
    if _only_shows(call) and name in xla.DEVICE_GETTERS | xla.DEVICE_COUNTERS:
        fix = Fix("Remove the line", lambda: remove([statement_of(call)]), safe=False)
        return Cure("The fix removes the line, which seems only to show the devices.", fix)
    is_movable = name in _SAME_IN_WORKERS and program_of(call) is program_of(launch.call)
    return _move(call) if is_movable else Cure(_BY_HAND)


def _plain_twin(call: ast.Call, name: str) -> str | None:
    if name == f"{xla.XM}.master_print" and all(keyword.arg == "flush" for keyword in call.keywords):
        return "print"
    return "torch.save" if name == f"{xla.XM}.save" and len(call.args) == 2 and not call.keywords else None


def _call_instead(call: ast.Call, plain: str, is_shared: bool) -> list[Edit]:
    name, imports = refer_to(plain, call) if "." in plain else (plain, [])
    return [*imports, *(only_in_workers(call.func, text(call.func), name) if is_shared else [replace(call.func, name)])]


def _skip(call: ast.Call, is_shared: bool) -> list[Edit]:
    return only_in_workers(call, operand(call), "None") if is_shared else remove([statement_of(call)])


def _only_shows(call: ast.Call) -> bool:
    statement = statement_of(call)
    if function_of(call) or not isinstance(statement, ast.Expr):
        return False
    callers = [outer for outer in ancestors(call) if isinstance(outer, ast.Call)]
    return all(qualified(outer.func) in ("print", "len", "str") for outer in callers)


def _move(call: ast.Call) -> Cure:
    """Each reader asks for itself, because on some TPUs two replicas are threads that share their globals."""
    statement, program = statement_of(call), program_of(call)
    match statement:
        case ast.Assign(targets=[ast.Name(id=variable)]) if _can_be_repeated(statement, call):
            bindings = program.index.globals.all(variable)
        case _:
            return Cure(_BY_HAND)
    reads = [read for read in program.index.reads.get(variable, ()) if any(b in bindings for b in resolve(read))]
    if other := next((b for b in bindings if b.statement is not statement), None):
        return Cure(f"`{variable}` is also set at {where(other.node)}. {_BY_HAND}")
    last = _last_launch(program)
    if blocker := next((read for read in reads if not _can_ask_itself(read, statement, last)), None):
        return Cure(f"The parent needs `{variable}` at {where(blocker)}. Move both into the worker.")
    readers = dict.fromkeys(function for read in reads if (function := _outermost_function(read)))
    later = sorted((read for read in reads if not _outermost_function(read)), key=start)

    def steps() -> list[Edit]:
        inserted = [step for function in readers for step in insert_at_top(function, text(statement))]
        return [*remove([statement]), *inserted, *(insert_before(_home(later[0]), text(statement)) if later else [])]

    return Cure(f"The fix sets `{variable}` where it is used.", Fix(f"Set {variable} where it is used", steps))


def _can_be_repeated(statement: ast.Assign, call: ast.Call) -> bool:
    calls = [node for node in ast.walk(statement.value) if isinstance(node, ast.Call) and node is not call]
    is_plain = all(qualified(other.func) == "torch.device" for other in calls) and not argument(call, "n", 0)
    return is_plain and _home(statement) is statement and "\n" not in text(statement)


def _home(node: ast.AST) -> ast.stmt:
    """The statement that holds the node, at the top level or directly under the main guard."""
    top = top_statement(node)
    inner = [s for s in (node, *ancestors(node)) if isinstance(s, ast.stmt) and parent(s) is top]
    return inner[0] if inner and is_main_guard(top) else top


def _last_launch(program: Program) -> Position:
    own = [launch for launch in launches(program) if launch.launcher.family == "xla"]
    return max(end(_home(run.at or launch.call)) for launch in own for run in launch.runs)


def _outermost_function(node: ast.AST) -> Function | None:
    """That whose body holds the node."""
    bodies = (parent(n) for n in reversed([node, *ancestors(node)]) if isinstance(n, ast.stmt))
    return next((owner for owner in bodies if isinstance(owner, Function)), None)


def _can_ask_itself(read: ast.Name, statement: ast.Assign, last_launch: Position) -> bool:
    program, function = program_of(read), _outermost_function(read)
    if function is None:
        return start(read) > last_launch and not function_of(read)
    scope = program.index.inner[function]
    needed = [name.id for name in ast.walk(statement) if isinstance(name, ast.Name)]
    if read.id in scope_of(read).declared or any(scope.all(name) for name in needed):
        return False
    return function not in called_until(program, last_launch)
