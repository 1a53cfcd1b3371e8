"""Chooses, among fixes that are all right, the one that costs the running kernel least."""

from spawnfix import engine
from spawnfix.documents.model import Files
from spawnfix.findings import Outcome
from spawnfix.live.next_steps import next_steps
from spawnfix.live.notebook import LiveNotebook


def gentlest_fix(notebook: LiveNotebook, files: Files) -> tuple[LiveNotebook, Outcome]:
    """Returns the command line's fix, unless that makes set-up run again which another would spare."""
    best, best_cost = None, (0, False, 0)
    for variant in (notebook, notebook.with_local_imports(), notebook.with_cells_in_place()):
        outcome = engine.fix(variant.document, variant.settings, files)
        if not outcome.changes:
            return best or (variant, outcome)
        steps = next_steps(variant, outcome, files)
        cost = (len(outcome.remaining.findings), steps.reason_to_restart is not None, steps.repeats)
        if best is None or cost < best_cost:
            best, best_cost = (variant, outcome), cost
        if best_cost[1:] == (False, 0):
            break
    assert best
    return best
