"""`mp.spawn` takes a start method, and does not use it."""

import ast

from spawnfix.codemods.rule import Problem
from spawnfix.cures.forking import thread_guard
from spawnfix.cures.remedy import Fix
from spawnfix.documents.edits import Edit
from spawnfix.editing.calls import realign, remove_arguments
from spawnfix.editing.imports import refer_to
from spawnfix.editing.statements import replace
from spawnfix.libraries.launchers import SPAWN
from spawnfix.old import constant, program_of
from spawnfix.processes.device_starts import possible_device_starts
from spawnfix.processes.launches import Launch
from spawnfix.settings import Platform, Strategy
from spawnfix.syntax.nodes import argument, span, where


def ignored_start_method(launch: Launch) -> Problem | None:
    given = argument(launch.call, "start_method", 5) if launch.launcher is SPAWN else None
    method = constant(given)
    if given is None or method not in ("fork", "forkserver"):
        return None
    fault = f"`mp.spawn` ignores `{method}`: it warns `This method only supports start_method=spawn`, and spawns."
    program = program_of(given)
    reason = ""
    if method == "fork" and program.in_kernel and program.settings.strategy in (Strategy.AUTO, Strategy.FORK):
        if program.target.platform is not Platform.LINUX:
            reason = f", since torch cannot fork safely on {program.target.name}"
        elif poisons := possible_device_starts(launch):
            reason = (
                f", since a fork would fail once {poisons[0].runtime} has started ({where(poisons[0].node, given)})"
            )
        else:
            fix = Fix("Fork with start_processes", lambda: _really_fork(launch))
            return Problem(given, f"{fault} The fix calls `start_processes`, which forks.", fix)
    fix = Fix("Drop the start method", lambda: remove_arguments(launch.call, [given]))
    return Problem(given, f"{fault} The fix drops the argument{reason}.", fix)


def _really_fork(launch: Launch) -> list[Edit]:
    called: ast.expr = launch.call.func
    name, imports = refer_to("torch.multiprocessing.start_processes", called, statement="import torch.multiprocessing")
    first, last = span(called)
    return [*imports, replace(called, name), *realign(launch.call, len(name) - last + first), *thread_guard(launch)]
