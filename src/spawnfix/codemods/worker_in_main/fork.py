"""The fork strategy: the children copy the notebook, so nothing moves."""

import ast
import dataclasses

from spawnfix.codemods.worker_in_main.blockers import BlockedError, Reason
from spawnfix.cures.forking import thread_guard
from spawnfix.cures.remedy import Fix
from spawnfix.documents.edits import Edit
from spawnfix.editing.calls import realign, set_argument
from spawnfix.editing.imports import refer_to
from spawnfix.editing.statements import replace
from spawnfix.editing.style import literal
from spawnfix.libraries import launchers
from spawnfix.old import constant, launches, program_of, qualified_name
from spawnfix.processes.device_starts import possible_device_starts
from spawnfix.processes.launches import Launch
from spawnfix.settings import Platform
from spawnfix.syntax.nodes import argument, has_unpacking, text


def plan_fork(launch: Launch) -> Fix:
    """Raises BlockedError where a fork is unsafe, or this launch cannot be told to fork."""
    program = program_of(launch.call)
    # TPU hosts run Linux, whatever the machine on which the notebook is being fixed.
    is_tpu = launch.launcher.family == "xla" and program.settings.platform is Platform.AUTO
    if program.target.platform is not Platform.LINUX and not is_tpu:
        raise BlockedError(Reason.PLATFORM, launch.call, detail=program.target.name)
    _check_unpoisoned(launch)
    if argument(launch.call, "max_tasks_per_child"):
        raise BlockedError(Reason.FORM, launch.call, detail="has `max_tasks_per_child`, which rules a fork out")
    if launch.subclass or launch.is_indirect or launch.launcher.family == "map":
        if launch.start_method.literal is None:
            raise BlockedError(Reason.FORM, launch.call, detail="has no argument for the start method")
    elif has_unpacking(launch.call) and launch.launcher.method_argument and not launch.start_method.literal:
        raise BlockedError(
            Reason.FORM, launch.call, detail="unpacks its arguments, so the start method may be among them"
        )
    others = _sharing_the_choice(launch)
    for other in others:
        _check_unpoisoned(other)
    affected = [launch, *others]
    return Fix("Fork the children", lambda: [*_switch(launch), *(e for each in affected for e in thread_guard(each))])


def _check_unpoisoned(launch: Launch) -> None:
    # A started XLA runtime breaks a spawning launch too; device-before-fork deals with it.
    for poison in (found for found in possible_device_starts(launch) if found.runtime != "XLA"):
        written = text(poison.node.func if isinstance(poison.node, ast.Call) else poison.node)
        raise BlockedError(Reason.POISONED, poison.node, " ".join(written.split())[-60:], poison.runtime)


def _sharing_the_choice(launch: Launch) -> list[Launch]:
    chosen = launch.start_method.literal
    others = launches(program_of(launch.call))
    return [other for other in others if chosen and other is not launch and other.start_method.literal is chosen]


def _switch(launch: Launch) -> list[Edit]:
    call, launcher = launch.call, launch.launcher
    fork = literal(program_of(call), "fork")
    if chosen := launch.start_method.literal:
        return [replace(chosen, fork)]
    if launcher is launchers.SPAWN:
        name, edits = _sibling(call.func, "torch.multiprocessing", "start_processes")
        shift = len(name) - len(text(call.func))
        moved = realign(call, shift)
        added = set_argument(call, "start_method", 5, fork)
        if moved and shift > 0:
            added = [dataclasses.replace(edit, text=edit.text.replace("\n", "\n" + " " * shift, 1)) for edit in added]
        return [*edits, replace(call.func, name), *moved, *added]
    if launcher.family in ("torch", "xla", "loader"):
        assert launcher.method_argument and launcher.method_argument[0]
        return set_argument(call, launcher.method_argument[0], launcher.method_argument[1], fork)
    module = "torch.multiprocessing" if qualified_name(call.func).startswith("torch.") else "multiprocessing"
    getter, edits = _sibling(call.func, module, "get_context")
    if launcher.family == "executor":
        return edits + set_argument(call, "mp_context", 1, f"{getter}({fork})")
    if (given := launch.argument(launcher.method_argument)) and constant(given) is not None:
        return [*edits, replace(given, f"{getter}({fork})")]
    return [*edits, replace(call.func, f"{getter}({fork}).{launcher.label}")]


def _sibling(func: ast.expr, module: str, name: str) -> tuple[str, list[Edit]]:
    """Another function of the launcher's module, spelled as the launcher is."""
    if isinstance(func, ast.Attribute) and qualified_name(func.value) == module:
        return f"{text(func.value)}.{name}", []
    return refer_to(f"{module}.{name}", func, statement=f"from {module} import {name}")
