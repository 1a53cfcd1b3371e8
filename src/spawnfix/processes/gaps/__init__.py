"""What the children of a launch lack, that they would have if they were forked.

What children need is the same for every entry: the code that is sent by name, and the globals that they read. What they
have differs. A script's children import it again, and a notebook's have only its worker modules.
"""

from dataclasses import replace

from spawnfix.processes.gaps.gap import Gap
from spawnfix.processes.launches import Launch
from spawnfix.processes.reimport import imports_script
from spawnfix.project.entry import Entry, Form
from spawnfix.syntax.facts import fact


def gaps(entry: Entry, launch: Launch) -> list[Gap]:
    """Returns the gaps that are worth a finding, without those that an earlier fix closes."""
    return [gap for gap in all_gaps(entry, launch) if not gap.is_lesser]


@fact
def all_gaps(entry: Entry, launch: Launch) -> list[Gap]:
    """Returns all the gaps that a fix has to close, which includes the lesser ones."""
    is_notebook = entry.form is Form.NOTEBOOK
    if not launch.imports_main:
        return []
    # Most launches fork, and need none of this code.
    from spawnfix.processes.gaps import library_state, locks, mocks, neighbours, notebook, script
    from spawnfix.processes.handed import is_handed_over

    found = locks.lock_gaps(launch)
    if not is_notebook and not imports_script(launch):
        return found
    own = notebook.notebook_gaps(launch) if is_notebook else script.script_gaps(launch)
    of_neighbours = neighbours.neighbour_gaps(launch)
    own += [gap for gap in of_neighbours if is_notebook or not any(script.covers(each, gap) for each in own)]
    own += library_state.library_state_gaps(launch)
    own += mocks.mock_gaps(launch)
    if (never_spawned := entry.project.history.never_spawned) and launch.key in never_spawned:
        own = [replace(gap, is_lesser=False) for gap in own]
    return [gap for gap in own if not is_handed_over(gap)] + found
