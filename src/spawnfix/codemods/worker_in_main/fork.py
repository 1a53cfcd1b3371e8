"""The fork strategy: the children copy the notebook, so nothing moves."""

import ast

from spawnfix.codemods.worker_in_main import blockers
from spawnfix.cures.fork_policy import platform_allows_fork
from spawnfix.cures.forking import thread_guard
from spawnfix.cures.remedy import Blocker, Fix
from spawnfix.documents.edits import Edit
from spawnfix.editing.calls import realign, set_argument
from spawnfix.editing.imports import refer_to
from spawnfix.editing.statements import replace
from spawnfix.editing.style import literal
from spawnfix.libraries.launchers import Parameter
from spawnfix.processes.device_starts import possible_device_starts
from spawnfix.processes.launches import Launch
from spawnfix.program import Program
from spawnfix.syntax.nodes import has_unpacking, text

_LONGEST_QUOTE = 60


def fork_blocker(program: Program, launch: Launch) -> Blocker | None:
    """Returns why a fork is unsafe, or why this launch cannot be told to fork."""
    if not platform_allows_fork(program, launch):
        return blockers.no_fork_on(program.target.name)
    if blocker := _runtime_blocker(program, launch) or _form_blocker(launch):
        return blocker
    for other in _switched_along(program, launch):
        if blocker := _runtime_blocker(program, other):
            return blocker
    return None


def _runtime_blocker(program: Program, launch: Launch) -> Blocker | None:
    for started in possible_device_starts(launch):
        # A started XLA runtime breaks a spawning launch too, and device-before-fork deals with it.
        if started.runtime != "XLA":
            written = text(started.node.func if isinstance(started.node, ast.Call) else started.node)
            name = " ".join(written.split())[-_LONGEST_QUOTE:]
            return blockers.runtime_started(name, started.node, started.runtime)
    return None


def _form_blocker(launch: Launch) -> Blocker | None:
    row, call = launch.launcher, launch.call
    if row.spawns_with and launch.argument(row.spawns_with):
        return blockers.unfit_launch(call, f"has `{row.spawns_with[0]}`, which rules a fork out")
    if launch.start_method.literal:
        return None
    can_be_told = row.method_argument or row.forking_twin or row.context_modules
    if launch.subclass or launch.is_indirect or not can_be_told:
        return blockers.unfit_launch(call, "has no argument for the start method")
    if row.method_argument and has_unpacking(call):
        return blockers.unfit_launch(call, "unpacks its arguments, so the start method may be among them")
    return None


def _switched_along(program: Program, launch: Launch) -> list[Launch]:
    """Returns the other launches that take their start method from the same string."""
    chosen = launch.start_method.literal
    if chosen is None:
        return []
    return [other for other in program.launches() if other is not launch and other.start_method.literal is chosen]


def fork_fix(program: Program, launch: Launch) -> Fix:
    def steps() -> list[Edit]:
        edits = _switch_to_fork(program, launch)
        for forking in (launch, *_switched_along(program, launch)):
            edits += thread_guard(program, forking)
        return edits

    return Fix("Fork the children", steps)


def _switch_to_fork(program: Program, launch: Launch) -> list[Edit]:
    call, row = launch.call, launch.launcher
    fork = literal(program.main, "fork")
    if chosen := launch.start_method.literal:
        return [replace(chosen, fork)]
    if row.forking_twin:
        twin, imports = _spelled_alike(program, call.func, row.forking_twin)
        shift = len(twin) - len(text(call.func))
        return [*imports, replace(call.func, twin), *realign(call, shift), *_set(call, row.ignored_method, fork, shift)]
    if row.method_argument and row.method_takes == "name":
        return _set(call, row.method_argument, fork)

    is_torch = program.qualified_name(call.func).startswith("torch.")
    module = "torch.multiprocessing" if is_torch else "multiprocessing"
    get_context, imports = _spelled_alike(program, call.func, f"{module}.get_context")
    context = f"{get_context}({fork})"
    if not row.context_modules:
        return [*imports, *_set(call, row.method_argument, context)]
    given = launch.argument(row.method_argument)
    if given and program.constant(given) is not None:
        return [*imports, replace(given, context)]
    return [*imports, replace(call.func, f"{context}.{row.label}")]


def _set(call: ast.Call, parameter: Parameter | None, value: str, shift: int = 0) -> list[Edit]:
    assert parameter and parameter[0]
    return set_argument(call, parameter[0], parameter[1], value, shift=shift)


def _spelled_alike(program: Program, launcher: ast.expr, dotted: str) -> tuple[str, list[Edit]]:
    """Returns how to name a function, through the same module as the launcher if that has it, and the import needed."""
    module, _, name = dotted.rpartition(".")
    if isinstance(launcher, ast.Attribute) and program.qualified_name(launcher.value) == module:
        return f"{text(launcher.value)}.{name}", []
    return refer_to(dotted, launcher, statement=f"from {module} import {name}")
