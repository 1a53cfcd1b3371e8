"""Chooses, among fixes that are all right, the one that costs the running kernel least."""

from dataclasses import dataclass

from spawnfix import engine
from spawnfix.documents.model import Files
from spawnfix.findings import Outcome
from spawnfix.live.next_steps import NextSteps, next_steps
from spawnfix.live.notebook import LiveNotebook


@dataclass(frozen=True)
class LiveFix:
    outcome: Outcome
    steps: NextSteps | None
    """This is None if the fix changes nothing."""


def gentlest_fix(notebook: LiveNotebook, files: Files) -> LiveFix:
    """Returns the command line's fix, unless that makes set-up run again which another would spare."""
    best = _fix(notebook, files)
    for variant in (notebook.with_local_imports(), notebook.with_cells_in_place()):
        if best.steps is None or not (best.steps.reason_to_restart or best.steps.repeats):
            break
        other = _fix(variant, files)
        if other.steps and _cost(other.outcome, other.steps) < _cost(best.outcome, best.steps):
            best = other
    return best


def _fix(notebook: LiveNotebook, files: Files) -> LiveFix:
    outcome = engine.fix(notebook.document, notebook.settings, files)
    return LiveFix(outcome, next_steps(notebook, outcome, files) if outcome.changes else None)


def _cost(outcome: Outcome, steps: NextSteps) -> tuple[int, bool, int]:
    return len(outcome.remaining.findings), steps.reason_to_restart is not None, steps.repeats
