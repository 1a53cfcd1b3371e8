"""The cure for a fork that cannot work: the children are spawned, and later fixes give them all that they then lack."""

import ast
from collections.abc import Callable, Iterable
from functools import partial

from spawnfix.cures.remedy import Fix, Remedy
from spawnfix.cures.switching import switch_edits, switched_along, why_not_switchable
from spawnfix.documents.edits import Edit
from spawnfix.libraries.effects import READ_NAMES_FROM_TEXT
from spawnfix.libraries.launchers import Pickler
from spawnfix.processes.copies import Sent, Takes, arguments_sent, worst_difference
from spawnfix.processes.gaps.notebook import variables_sent
from spawnfix.processes.handles import handles_sent
from spawnfix.processes.inexact import doubt_about_children
from spawnfix.processes.launches import Launch
from spawnfix.program import Program
from spawnfix.semantics.names import calls_to
from spawnfix.settings import Strategy
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import called_name, has_magic, name_of, reading_order, where

LATER_RULES = (
    "missing-main-guard",
    "worker-in-main",
    "parent-only-global",
    "unpicklable-worker",
    "start-method-twice",
)
"""These give spawned children what they lack."""


def can_spawn(program: Program, launch: Launch) -> bool:
    if program.settings.strategy is Strategy.FORK or launch.runtime == "XLA":
        return False
    refuses = program.in_kernel and launch.launcher.kernel_method and launch.launcher.strategies
    return not refuses and why_not_switchable(program, launch) is None


def spawn_remedy(program: Program, launches: list[Launch], *, surely_fails: bool) -> Remedy:
    """All the launches must pass `can_spawn`."""
    switched = list(launches)
    for launch in launches:
        switched += [other for other in switched_along(program, launch) if other not in switched]
    return remedy_by_spawning(switched, partial(switch_edits, program, launches, "spawn"), surely_fails=surely_fails)


def remedy_by_spawning(launches: list[Launch], steps: Callable[[], Iterable[Edit]], *, surely_fails: bool) -> Remedy:
    """Returns the remedy whose steps make these launches spawn.

    Where the program `surely_fails`, what could at worst fail loudly is no reason to call the fix unsafe.
    """
    searches = (_silent_difference,) if surely_fails else (_possible_failure, _silent_difference)
    doubt = next(filter(None, (search(launch) for search in searches for launch in launches)), None)
    fix = Fix("Spawn the children", steps, switched=tuple(launch.key for launch in launches))
    return Remedy("The fix spawns the children, and gives them what they then lack.", fix).doubted(doubt)


def _possible_failure(launch: Launch) -> str | None:
    """Returns, as a clause, why spawned children may not start."""
    if launch.launcher.pickler is Pickler.UNSEEN:
        return f"spawnfix does not follow what {launch.launcher.label} sends its children"
    for run in launch.runs:
        for handle in handles_sent(run):
            return f"`{handle.path}` is {handle.what}, which cannot be pickled"
        for code in [code for needs in run.needs for code in needs.code]:
            if module_of(code).in_kernel and has_magic(code):
                return f"`{name_of(code)}` uses IPython syntax"
        if unknown := min(run.sent.unknown, key=reading_order, default=None):
            return f"it is not known whether the value at {where(unknown)} can be pickled"
    difference = worst_difference(_values(launch))
    if difference and difference.takes is Takes.FORK:
        return f"`{difference.name}` holds {difference.what}"
    return None


def _silent_difference(launch: Launch) -> str | None:
    """Returns, as a clause, why spawned children may compute something else than the forked ones."""
    entry = launch.entry
    if rule := next((name for name in LATER_RULES if not entry.settings.enables(name)), None):
        return f"{rule} is switched off"
    for call in filter(launch.children_run, calls_to(entry, *READ_NAMES_FROM_TEXT)):
        return f"the children call `{called_name(call)}` at {where(call)}, so it is not known what they read"
    return doubt_about_children(launch, _values(launch))


def _values(launch: Launch) -> list[Sent]:
    found: list[Sent] = []
    for run in launch.runs:
        found += arguments_sent(run)
        for binding, held in variables_sent(run):
            if not isinstance(binding.node, ast.alias):
                found.append(Sent.of_variable(binding, held, run))
    return found
