"""What the `share` and `inherit` lines of earlier fixes already give to a notebook's children."""

import ast
from bisect import bisect_left

from spawnfix.libraries.launchers import Start
from spawnfix.processes.launches import Launch, Run
from spawnfix.processes.markers import is_machinery
from spawnfix.project.entry import Entry
from spawnfix.semantics.imports import resolve_across_imports
from spawnfix.syntax.facts import fact
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import function_of, parent, start, statement_of


@fact
def handover_calls(entry: Entry) -> dict[ast.AST, list[ast.Call]]:
    """Returns the lines of earlier fixes, by the function that they call."""
    found: dict[ast.AST, list[ast.Call]] = {}
    for word, calls in entry.main.index.calls.items():
        if not word.startswith(("share", "inherit")):
            continue
        for call in calls:
            for binding in resolve_across_imports(entry, call.func):
                if isinstance(parent(call), ast.Expr) and is_machinery(entry, binding.node):
                    found.setdefault(binding.node, []).append(call)
    return found


def handed_over(run: Run) -> set[str]:
    """Returns the names that lines above them already give to all the processes of a run."""
    names: set[str] = set()
    for function, calls in handover_calls(run.entry).items():
        is_share = module_of(function) is not run.entry.main
        given = []
        for statement, runs in starting_statements(run.launch, at_creation=is_share).items():
            if run in runs:
                given.append(_listed_above(calls, statement))
        if given:
            names |= set.intersection(*given)
    return names


def _listed_above(calls: list[ast.Call], statement: ast.stmt) -> set[str]:
    """Returns the names in the last of these lines above the statement. Each line replaces the one before it."""
    count = bisect_left(calls, start(statement), key=start)
    return listed(calls[count - 1]) if count else set()


def listed(call: ast.Call) -> set[str]:
    """Returns the names that a `share` or `inherit` line gives."""
    names = set()
    for value in call.args:
        if isinstance(value, ast.Constant) and isinstance(value.value, str):
            names.add(value.value)
    return names


def starting_statements(launch: Launch, *, at_creation: bool) -> dict[ast.stmt, list[Run]]:
    """Groups a launch's runs by the statement that starts the processes which will serve them.

    A Process takes its parent's `_config` when it is made, and all else when it is started.
    """
    found: dict[ast.stmt, list[Run]] = {}
    for run in launch.runs:
        moments, served = run.starts, [run]
        if launch.launcher.start is Start.METHOD:
            moments = [run.at] if at_creation else [run.at, *run.starts]
        elif launch.launcher.start is Start.TASK:
            if run not in run.starters:
                continue
            served = _runs_on_same_processes(run)
        for at in moments:
            found.setdefault(at or statement_of(launch.call), []).extend(served)
    return found


def _runs_on_same_processes(task: Run) -> list[Run]:
    """Returns the runs that a process which starts for this task may serve: the executor's own, and other tasks."""
    launch = task.launch
    tasks = launch.runs
    if function_of(launch.call):
        tasks = [other for other in tasks if other.at is task.at]
    return [*tasks, *launch.sends[0].runs]
