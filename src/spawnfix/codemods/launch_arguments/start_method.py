"""`mp.spawn` takes a start method, and does not use it."""

import ast

from spawnfix.codemods.rule import Problem
from spawnfix.cures.fork_policy import strategy_allows_fork
from spawnfix.cures.remedy import Blocker, Fix, Remedy
from spawnfix.cures.threads import thread_guard
from spawnfix.documents.edits import Edit
from spawnfix.editing.calls import realign, remove_arguments
from spawnfix.editing.imports import refer_to
from spawnfix.editing.statements import replace
from spawnfix.processes.device_starts import possible_device_starts
from spawnfix.processes.launches import Launch
from spawnfix.program import Program
from spawnfix.settings import Platform
from spawnfix.syntax.nodes import argument, span, where


def ignored_start_method(program: Program, launch: Launch) -> Problem | None:
    row = launch.launcher
    given = argument(launch.call, *row.ignored_method) if row.ignored_method else None
    method = program.constant(given)
    if given is None or method not in ("fork", "forkserver"):
        return None
    fault = f"`{row.label}` ignores `{method}`: it warns `This method only supports start_method=spawn`, and spawns."
    remedy = _remedy(program, launch, given, wants_fork=method == "fork")
    return Problem(given, f"{fault} {remedy.sentence}", remedy.fix, (launch,))


def _remedy(program: Program, launch: Launch, given: ast.expr, *, wants_fork: bool) -> Remedy:
    twin = launch.launcher.forking_twin
    drop = Fix("Drop the start method", lambda: remove_arguments(launch.call, [given]))
    if not wants_fork or twin is None or not strategy_allows_fork(program):
        return Remedy("The fix drops the argument.", drop)
    if blocker := _fork_blocker(program, launch):
        return Remedy(f"The fix drops the argument, since {blocker.clause}.", drop)
    name = twin.rpartition(".")[2]
    fix = Fix(f"Fork with {name}", lambda: _really_fork(program, launch, twin))
    return Remedy(f"The fix calls `{name}`, which forks.", fix)


def _fork_blocker(program: Program, launch: Launch) -> Blocker | None:
    if program.target.platform is not Platform.LINUX:
        return Blocker(f"torch cannot fork safely on {program.target.name}")
    for start in possible_device_starts(launch):
        return Blocker(f"a fork would fail once {start.runtime} has started ({where(start.node)})")
    return None


def _really_fork(program: Program, launch: Launch, twin: str) -> list[Edit]:
    called = launch.call.func
    name, imports = refer_to(twin, called, statement=f"import {twin.rpartition('.')[0]}")
    first, last = span(called)
    realigned = realign(launch.call, len(name) - last + first)
    return [*imports, replace(called, name), *realigned, *thread_guard(program, launch)]
