"""A parent that has filled torch's OpenMP pool, before forked children that wait for it."""

import ast
from collections.abc import Iterator
from functools import partial

from spawnfix.codemods.rule import Problem
from spawnfix.cures.remedy import Fix
from spawnfix.cures.threads import thread_guard
from spawnfix.libraries.devices import RANDOM_FILLS, THREAD_VARIABLES, THREADED_FILLS, THREADED_SIZE
from spawnfix.processes.launches import Launch
from spawnfix.processes.sides import modules_of_children, modules_of_parent
from spawnfix.program import Program
from spawnfix.syntax.module import Module
from spawnfix.syntax.nodes import argument, parent, where


def stuck_threads(program: Program, launch: Launch) -> Iterator[Problem]:
    if launch.launcher.prepares_children or launch.runtime == "XLA":
        return
    if not program.may_reach(*(name.removeprefix("torch.") for name in (*THREADED_FILLS, *RANDOM_FILLS))):
        return
    in_children = modules_of_children(launch)
    if not any(map(launch.children_run, _threaded_calls(program, in_children))):
        return
    in_parent = modules_of_parent(launch, "torch", *THREAD_VARIABLES)
    if any(_sets_threads(program, module) for module in (*in_parent, *in_children)):
        return
    for call in _threaded_calls(program, in_parent):
        if any(route.is_evident and not program.is_switched_off(route) for route in launch.routes_before(call)):
            message = (
                f"The parent starts torch's threads at {where(call)}, so on several cores a forked child "
                "hangs in its first large operation. The fix keeps each child to one thread."
            )
            fix = Fix("Use one thread in the children", partial(thread_guard, program, launch))
            yield Problem(launch.call, message, fix, (launch,))
            return


def _sets_threads(program: Program, module: Module) -> bool:
    if program.calls_to("torch.set_num_threads", module=module):
        return True
    return any(program.environment_writes(variable, module) for variable in THREAD_VARIABLES)


def _threaded_calls(program: Program, modules: list[Module]) -> list[ast.Call]:
    """Returns the calls that fill a large tensor on the CPU, or make one for a matrix product."""
    calls = []
    for module in modules:
        calls += program.calls_to(*THREADED_FILLS, module=module)
        calls += filter(_is_matrix_factor, program.calls_to(*RANDOM_FILLS, module=module))
    return [call for call in calls if not argument(call, "device") and _size(program, call) >= THREADED_SIZE]


def _is_matrix_factor(call: ast.Call) -> bool:
    product = parent(call)
    return isinstance(product, ast.BinOp) and isinstance(product.op, ast.MatMult)


def _size(program: Program, call: ast.Call) -> int:
    """Returns how many elements the call makes, or 0 if its shape is not written out."""
    shape = call.args
    if shape and isinstance(shape[0], ast.Tuple | ast.List):
        shape = shape[0].elts
    size = 1
    for dimension in shape:
        length = program.constant(dimension)
        if type(length) is not int:
            return 0
        size *= length
    return size
