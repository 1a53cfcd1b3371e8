"""Chooses the cure for a call that starts a device, and gives the harmless equivalents."""

import ast

from spawnfix.codemods.device_before_fork.cure import BY_HAND, Cure
from spawnfix.codemods.device_before_fork.displays import display_cure
from spawnfix.codemods.device_before_fork.unnumbered import unnumbered_cure
from spawnfix.codemods.device_before_fork.variables import idle_count_cure, repeat_cure
from spawnfix.cures.remedy import Fix
from spawnfix.cures.xla import (
    answer_in_parent,
    is_shared_with_workers,
    may_run_under_torchrun,
    only_in_workers,
    value_in_parent,
)
from spawnfix.documents.edits import Edit
from spawnfix.editing.expressions import operand, substitute
from spawnfix.editing.imports import refer_to
from spawnfix.editing.statements import edit, remove, replace
from spawnfix.libraries import xla
from spawnfix.libraries.devices import CUDA_PROBE, CUDA_QUESTIONS
from spawnfix.old import program_of, qualified_name
from spawnfix.processes.launches import Launch
from spawnfix.syntax.nodes import parent, source_of, span, statement_of, text, walk

_IDLE_IN_PARENT = {"torch_xla.sync", *(f"{xla.XM}.{name}" for name in ("mark_step", "rendezvous", "wait_device_ops"))}
_SAME_IN_WORKERS = {*xla.DEVICE_GETTERS, f"{xla.XR}.global_device_count", f"{xla.XR}.global_runtime_device_count"}
_SAME_IN_CUDA_WORKERS = CUDA_QUESTIONS - {"torch.cuda.current_device", "torch.cuda.mem_get_info"}


def cuda_cure(call: ast.Call, launch: Launch) -> Cure | None:
    if cure := display_cure(call, launch):
        return cure
    calls = [node for node in walk(statement_of(call)) if isinstance(node, ast.Call)]
    question = next((other for other in calls if qualified_name(other.func) in _SAME_IN_CUDA_WORKERS), None)
    can_move = question and launch.launcher.family != "loader" and launch.workers
    moved = repeat_cure(question, launch) if question and can_move else None
    if moved and moved.fix:
        return moved
    if qualified_name(call.func) != CUDA_PROBE:
        return moved
    fix = Fix("Count the devices instead", lambda: _count_devices(call))
    return Cure("The fix asks `device_count()`, which does not start it.", fix)


def _count_devices(probe: ast.Call) -> list[Edit]:
    if isinstance(probe.func, ast.Attribute):
        name, imports = f"{text(probe.func.value)}.device_count", list[Edit]()
    else:
        name, imports = refer_to("torch.cuda.device_count", probe)
    source, (first, last) = source_of(probe), span(probe)
    if isinstance(parent(probe), ast.FormattedValue) and source.text[first - 1 : last + 2] == f"{{{text(probe)}=}}":
        return [*imports, edit(source, first - 1, last + 1, f"{text(probe)}={{{name}() > 0")]  # the label stays
    return [*imports, substitute(probe, f"{name}() > 0")]


def xla_cure(call: ast.Call, launch: Launch) -> Cure:
    name, is_shared = qualified_name(call.func), is_shared_with_workers(call)
    if name.endswith(("spawn", "launch")):
        return Cure("It runs its worker in this process: run it after the last launch, or on all devices.")
    if is_shared and may_run_under_torchrun(call):
        return Cure(BY_HAND)
    if cure := display_cure(call, launch):
        return cure
    if value := value_in_parent(call):
        sentence = f"The fix gives the parent {value}, which is what it got there."
        return Cure(sentence, Fix(f"Use {value} in the parent", lambda: answer_in_parent(call)))
    if plain := _plain_twin(call, name):
        fix = Fix(f"Use {plain} in the parent", lambda: _call_instead(call, plain, is_shared))
        return Cure(f"The fix has the parent call `{plain}`.", fix)
    if name in _IDLE_IN_PARENT and isinstance(parent(call), ast.Expr):
        return Cure("The fix leaves it to the workers.", Fix("Skip it in the parent", lambda: _skip(call, is_shared)))
    if program_of(call) is not program_of(launch.call):
        return Cure(BY_HAND)
    attempts = [
        repeat_cure(call, launch) if name in _SAME_IN_WORKERS else None,
        unnumbered_cure(call, launch) if name in xla.DEVICE_GETTERS else idle_count_cure(call, launch),
    ]
    return max(filter(None, attempts), key=lambda cure: cure.fix is not None, default=Cure(BY_HAND))


def _plain_twin(call: ast.Call, name: str) -> str | None:
    if name == f"{xla.XM}.master_print" and all(keyword.arg == "flush" for keyword in call.keywords):
        return "print"
    return "torch.save" if name == f"{xla.XM}.save" and len(call.args) == 2 and not call.keywords else None


def _call_instead(call: ast.Call, plain: str, is_shared: bool) -> list[Edit]:
    name, imports = refer_to(plain, call) if "." in plain else (plain, [])
    return [*imports, *(only_in_workers(call.func, text(call.func), name) if is_shared else [replace(call.func, name)])]


def _skip(call: ast.Call, is_shared: bool) -> list[Edit]:
    return only_in_workers(call, operand(call), "None") if is_shared else remove([statement_of(call)])
