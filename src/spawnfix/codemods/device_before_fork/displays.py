"""Lines that start a device only to show it, such as `print(torch.cuda.get_device_name(0))`."""

import ast

from spawnfix.codemods.device_before_fork.cure import Cure
from spawnfix.cures.remedy import Fix
from spawnfix.editing.statements import remove
from spawnfix.libraries import xla
from spawnfix.libraries.devices import CUDA_PROBE, CUDA_QUESTIONS
from spawnfix.old import program_of, qualified_name
from spawnfix.processes.launches import Launch
from spawnfix.syntax.nodes import block_of, function_of, parent, statement_of, walk

_QUESTIONS = CUDA_QUESTIONS | xla.DEVICE_GETTERS | xla.DEVICE_COUNTERS | {f"{xla.XM}.xla_device_hw"}
_HARMLESS = {"print", "len", "str", "round", "range", CUDA_PROBE, "torch.cuda.device_count", f"{xla.XM}.master_print"}


def display_cure(call: ast.Call, launch: Launch) -> Cure | None:
    display = display_around(call)
    if display is None or not _asks(display) or program_of(call) is not program_of(launch.call):
        return None
    if function_of(call) and launch.reaches(call):
        return None
    # Neighbours go together, so that a block which they empty gets its `pass`.
    doomed = [s for s in block_of(display) if is_display(s) and _asks(s) and _is_sure(s, launch)]
    if display in doomed:
        # On a TPU the parent's devices are not the workers'. A GPU's name is output that its author may want to keep.
        sentence = "The fix removes the code, which only shows the devices."
        return Cure(
            sentence, Fix("Stop showing the devices", lambda: remove(doomed), safe=launch.launcher.family == "xla")
        )
    sentence = "The fix removes the code, which seems only to show the devices."
    return Cure(sentence, Fix("Stop showing the devices", lambda: remove([display]), safe=False))


def display_around(node: ast.AST) -> ast.stmt | None:
    """The outermost statement around the node that does nothing but show values."""
    found, statement = None, statement_of(node)
    while is_display(statement):
        found, outer = statement, parent(statement)
        if not isinstance(outer, ast.stmt):
            break
        statement = outer
    return found


def is_display(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(value=value):
            return _has_no_effect(value)
        case ast.If(test=head) | ast.For(iter=head, target=ast.Name()):
            return _has_no_effect(head) and all(map(is_display, (*statement.body, *statement.orelse)))
    return False


def _has_no_effect(value: ast.expr) -> bool:
    for node in walk(value):
        match node:
            case ast.Call(func=ast.Attribute(value=ast.Constant(), attr="format")):
                continue
            case ast.Call() if qualified_name(node.func) not in _QUESTIONS | _HARMLESS:
                return False
            case ast.NamedExpr() | ast.Yield() | ast.YieldFrom() | ast.Await() | ast.keyword(arg="file"):
                return False
    return True


def _asks(statement: ast.stmt) -> bool:
    return any(isinstance(node, ast.Call) and qualified_name(node.func) in _QUESTIONS for node in walk(statement))


def _is_sure(display: ast.stmt, launch: Launch) -> bool:
    """Whether none of the program's own values is shown with the devices, and nothing else can call the code."""
    names = [node for node in walk(display) if isinstance(node, ast.Name)]
    counters = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    shows_more = any(name.id not in counters and not qualified_name(name) for name in names)
    return not shows_more and function_of(display) in (None, function_of(launch.call))
