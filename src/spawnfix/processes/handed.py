"""What earlier fixes already give to children: by the helper, or by the machinery that it has replaced."""

import ast
from bisect import bisect_left

from spawnfix.libraries.launchers import Start
from spawnfix.processes.gaps.gap import Gap, Lack
from spawnfix.processes.gaps.listing import names_to_list
from spawnfix.processes.inheriting import inherited_by, listed, listed_in_module
from spawnfix.processes.launches import Launch, Run
from spawnfix.processes.markers import carries_settings, inherited_calls, is_machinery
from spawnfix.project.entry import Entry
from spawnfix.semantics.imports import resolve_across_imports
from spawnfix.semantics.moved_code import worker_modules
from spawnfix.syntax.facts import fact
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import function_of, parent, start, statement_of, walk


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


def is_handed_over(gap: Gap) -> bool:
    """Tells whether an earlier fix gives the children of the gap's run what they lack."""
    entry = gap.run.entry
    if gap.lack in (Lack.OVERWRITTEN, Lack.ARGUMENT):
        return False
    if gap.lack in (Lack.LIBRARY_STATE, Lack.NEIGHBOUR):
        modules = [entry.main, *worker_modules(entry).values()]
        if gap.lack is Lack.LIBRARY_STATE and any(map(carries_settings, modules)):
            return True
        if any(gap.name in listed_in_module(entry, module) for module in modules[1:]):
            return True
    if entry.in_kernel and gap.read:
        return gap.name in listed_in_module(entry, module_of(gap.read)) | listed_by_machinery(gap.run)
    return handed_over(gap.run).issuperset(names_to_list(gap))


def handed_over(run: Run) -> set[str]:
    """Returns the names that the entry's own lines give to all the processes of a run."""
    return inherited_by(run.entry, run) | listed_by_machinery(run)


def listed_by_machinery(run: Run) -> set[str]:
    """Returns the names that the `share`, `inherit` and `Inherited` lines of format 1 give to a run's processes."""
    names: set[str] = set()
    for call in inherited_calls(run.entry):
        names.update(str(node.value) for node in walk(call) if isinstance(node, ast.Constant))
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
