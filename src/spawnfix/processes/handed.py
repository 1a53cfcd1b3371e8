"""What the `share` and `inherit` lines of earlier fixes already give to a notebook's children."""

import ast
from bisect import bisect_left

from spawnfix.libraries.launchers import Start
from spawnfix.processes.launches import Launch, Run
from spawnfix.processes.markers import is_machinery
from spawnfix.project.entry import Entry
from spawnfix.semantics.names import resolve_across_imports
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
        sites = [site for site, runs in starting_statements(run.launch, at_creation=is_share).items() if run in runs]
        above = [bisect_left(calls, start(site), key=start) for site in sites]
        if above and all(above):
            names |= set.intersection(*(listed(calls[index - 1]) for index in above))
    return names


def listed(call: ast.Call) -> set[str]:
    return {value.value for value in call.args if isinstance(value, ast.Constant) and isinstance(value.value, str)}


def starting_statements(launch: Launch, *, at_creation: bool) -> dict[ast.stmt, list[Run]]:
    """Groups a launch's runs by the statement that starts the processes which will serve them.

    A Process takes its parent's `_config` when it is made, and all else when it is started.
    """
    sites: dict[ast.stmt, list[Run]] = {}
    for run in launch.runs:
        moments, served = run.starts, [run]
        if launch.launcher.start is Start.METHOD:
            moments = [run.at] if at_creation else [run.at, *run.starts]
        elif launch.launcher.start is Start.TASK:
            if launch.tasks and not run.send.is_task:
                continue
            served = [other for other in launch.runs if other.at is run.at or not function_of(launch.call)]
            served += launch.sends[0].runs
        for at in moments:
            sites.setdefault(at or statement_of(launch.call), []).extend(served)
    return sites
