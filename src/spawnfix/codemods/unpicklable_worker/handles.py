"""What is sent holds something that no pickler can send: a file, a connection, a thread lock, a running test."""

import ast
from collections.abc import Iterator

from spawnfix.codemods.rule import Problem
from spawnfix.codemods.unpicklable_worker.exactness import captured_with
from spawnfix.cures.forking import fork_blocker, fork_fix
from spawnfix.cures.remedy import Remedy
from spawnfix.processes.dropped import is_dropped_before
from spawnfix.processes.inheriting import goes_by_value
from spawnfix.processes.launches import Run
from spawnfix.processes.pickling import local_code, running_tests_sent, started_processes_sent, what_cannot_travel
from spawnfix.program import Program
from spawnfix.semantics.contents import Item
from spawnfix.settings import Strategy
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import parent, reading_order, start, where

_ADVICE = "Make it in the child, or leave it out in `__getstate__`."


def handles_sent(program: Program, runs: list[Run]) -> Iterator[Problem]:
    """Yields one problem for each call that sends such a thing."""
    by_call: dict[ast.Call, list[tuple[Run, ast.AST, str]]] = {}
    for run in runs:
        found = _first_handle(program, run)
        if found and (run.launch.is_own or not program.expects_error(found[0])):
            by_call.setdefault(run.send.call, []).append((run, *found))
    for call, senders in by_call.items():
        run, node, what = senders[0]
        launch = run.launch
        if program.in_kernel and program.gaps(launch):
            continue  # worker-in-main has to choose a cure for this launch in any case.
        who = f"`{launch.launcher.label}`"
        if launch.start_method.is_default and not run.send.is_queued:
            who = f"On {program.target.name}, {who}"
        remedy = _remedy(program, run)
        message = f"{who} pickles {what} ({where(node)}), which fails with `cannot pickle`. {remedy.sentence}"
        yield Problem(call, message, remedy.fix, (launch,))


def _first_handle(program: Program, run: Run) -> tuple[ast.AST, str] | None:
    for mention in running_tests_sent(run):
        return mention, "a running test case"
    for process in started_processes_sent(run):
        is_replaced = isinstance(holder := parent(process), ast.Assign) and isinstance(holder.targets[0], ast.Attribute)
        if process in run.sent.certain and not is_replaced and not run.send.is_queued:
            return process, "a process that has started"
    for item in sorted(run.sent.certain | _captured_by_value(program, run), key=reading_order):
        found = what_cannot_travel(program, [item], run.at)
        is_own_pool = item is run.launch.call
        if (
            found
            and not is_own_pool
            and not is_dropped_before(item, run)
            and run.is_made_before(item)
            and not _may_be_replaced(item, run)
        ):
            return found
    return None


def _captured_by_value(program: Program, run: Run) -> set[Item]:
    """Returns what local code takes from the functions around it, where the helper sends that code by value."""
    found: set[Item] = set()
    if goes_by_value(run):
        for code in local_code(program, run.sent.certain):
            for sent in captured_with(program, code, run):
                found |= sent.held.certain
    return found


def _may_be_replaced(item: ast.AST, run: Run) -> bool:
    """Tells whether the attribute that holds the item may be given something else before the children start."""
    match parent(item):
        case ast.Assign(targets=[ast.Attribute() as own]):
            uses = module_of(own).index.attributes[own.attr]
            stores = [use for use in uses if use is not own and not isinstance(use.ctx, ast.Load)]
            return any(run.routes_before(store) for store in stores if start(store) > start(own))
    return False


def _remedy(program: Program, run: Run) -> Remedy:
    may_fork = program.settings.strategy in (Strategy.AUTO, Strategy.FORK) and run.launch.start_method.is_default
    if run.send.is_queued or not may_fork or fork_blocker(program, [run.launch]):
        return Remedy(_ADVICE)
    return Remedy("The fix forks the children, which then need no copy.", fork_fix(program, [run.launch]))
