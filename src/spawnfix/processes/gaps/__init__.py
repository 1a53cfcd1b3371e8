"""What the children of a launch lack, that they would have if they were forked.

What children need is the same for every entry: the code that is sent by name, and the globals that they read. What they
have differs. A script's children import it again, and a notebook's have only its worker modules.
"""

from spawnfix.processes.gaps.gap import Gap
from spawnfix.processes.launches import Launch
from spawnfix.processes.reimport import imports_script
from spawnfix.project.entry import Entry, Form
from spawnfix.syntax.facts import fact


@fact
def gaps(entry: Entry, launch: Launch) -> list[Gap]:
    """Returns the gaps of a launch's children, without those that an earlier fix closes."""
    if not launch.imports_main:
        return []
    # Most launches fork, and need none of this code.
    from spawnfix.processes.gaps import library_state, locks, notebook, script

    found = locks.lock_gaps(launch)
    if entry.form is Form.NOTEBOOK:
        return notebook.notebook_gaps(launch) + found + library_state.library_state_gaps(launch)
    if imports_script(launch):
        return script.script_gaps(launch) + found
    return found
