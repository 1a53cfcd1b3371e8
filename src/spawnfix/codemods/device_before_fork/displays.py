"""Lines that start a device only to show it, such as `print(torch.cuda.get_device_name(0))`."""

import ast
from functools import partial

from spawnfix.cures.remedy import Fix, Remedy
from spawnfix.editing.statements import remove
from spawnfix.libraries import xla
from spawnfix.libraries.devices import CUDA_PROBE, CUDA_QUESTIONS
from spawnfix.processes.launches import Launch
from spawnfix.processes.sides import may_reach_children
from spawnfix.program import Program
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import block_of, function_of, parent, statement_of, walk

_QUESTIONS = CUDA_QUESTIONS | xla.DEVICE_GETTERS | xla.DEVICE_COUNTERS | {f"{xla.XM}.xla_device_hw"}
_HARMLESS = _QUESTIONS | {CUDA_PROBE, "torch.cuda.device_count", f"{xla.XM}.master_print"}
_TITLE = "Stop showing the devices"


def display_cure(program: Program, launch: Launch, call: ast.Call) -> Remedy | None:
    display = display_around(program, call)
    if display is None or not _asks_device(program, display) or module_of(call) is not program.main:
        return None
    if function_of(call) and may_reach_children(launch, call):
        return None
    if not _shows_only_devices(program, launch, display):
        fix = Fix(_TITLE, partial(remove, [display]), safe=False)
        return Remedy("The fix removes the code, which seems only to show the devices.", fix)
    # Neighbours go together, so that a block which they empty gets its `pass`.
    doomed = [statement for statement in block_of(display) if _shows_only_devices(program, launch, statement)]
    # On a TPU the parent's devices are not the workers'. A GPU's name is output that its author may want to keep.
    fix = Fix(_TITLE, partial(remove, doomed), safe=launch.runtime == "XLA")
    return Remedy("The fix removes the code, which only shows the devices.", fix)


def display_around(program: Program, node: ast.AST) -> ast.stmt | None:
    """Returns the outermost statement around the node that does nothing but show values."""
    found = None
    outer: ast.AST = statement_of(node)
    while isinstance(outer, ast.stmt) and _is_display(program, outer):
        found, outer = outer, parent(outer)
    return found


def _is_display(program: Program, statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(value=value):
            return program.only_shows(value, _HARMLESS)
        case ast.If(test=head) | ast.For(iter=head, target=ast.Name()):
            blocks = [*statement.body, *statement.orelse]
            return program.only_shows(head, _HARMLESS) and all(_is_display(program, inner) for inner in blocks)
    return False


def _asks_device(program: Program, statement: ast.stmt) -> bool:
    calls = [node for node in walk(statement) if isinstance(node, ast.Call)]
    return any(program.qualified_name(call.func) in _QUESTIONS for call in calls)


def _shows_only_devices(program: Program, launch: Launch, statement: ast.stmt) -> bool:
    """Tells whether a statement shows the devices and none of the program's values, and has no other callers."""
    if not _is_display(program, statement) or not _asks_device(program, statement):
        return False
    names = [node for node in walk(statement) if isinstance(node, ast.Name)]
    counters = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    if any(name.id not in counters and not program.qualified_name(name) for name in names):
        return False
    return function_of(statement) in (None, function_of(launch.call))
