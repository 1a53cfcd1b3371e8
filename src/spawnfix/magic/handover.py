"""`%spawnfix --fix` where the notebook cannot be changed in place. The first sentence says what to do now."""

from spawnfix import engine, support
from spawnfix.disk.writer import Write, write_all
from spawnfix.documents import storage
from spawnfix.documents.model import Document, Files
from spawnfix.findings import Outcome
from spawnfix.live import review
from spawnfix.live.next_steps import next_steps
from spawnfix.live.notebook import LiveNotebook
from spawnfix.live.page import Page
from spawnfix.magic import colab
from spawnfix.magic.log import Correction
from spawnfix.magic.pasting import Paste, cell_pastes, file_pastes


def hand_over_lines(page: Page, notebook: LiveNotebook, outcome: Outcome, files: Files) -> list[Correction]:
    """Returns the cells' texts as they are, and as they will be."""
    steps = next_steps(notebook, outcome, files)
    pastes = [*_installs(notebook, outcome), *file_pastes(outcome), *cell_pastes(notebook, steps.fixed)]
    discards_cells = any(paste.discards_cell for paste in pastes)
    if discards_cells and notebook.may_be_outdated:
        page.say(
            "The fix replaces whole cells, and those that ran differ from the saved ones. Either may be the newer.",
            lead="Save the notebook, and run this line again.",
        )
        return []
    then = f"Then {steps.advice}, and save the notebook."
    if not pastes:
        page.say(lead=f"Now {steps.advice}.")
    elif len(pastes) == 1 and pastes[0].code:
        page.code(f"{pastes[0].instruction}. {then}", pastes[0].code)
    else:
        page.say(lead=f"Make these {len(pastes)} changes. {then}")
        _show_numbered(page, pastes)
    if steps.warning:
        page.say(steps.warning)
    if discards_cells and notebook.is_rebuilt:
        page.say("If you have edited one of these cells since it ran, run it first, and then this line again.")
    _write_helper(page, outcome)
    review.show_notes(page, outcome)
    page.say("Once the notebook works, you can delete the lines that install and call spawnfix.")
    old = notebook.document.cells
    return [Correction(old[cell.origin].source, cell.source) for cell in steps.fixed.cells if cell.origin is not None]


def hand_over_copy(page: Page, notebook: LiveNotebook, outcome: Outcome, files: Files) -> None:
    """The copy runs in a new runtime, so lines to paste follow, for a user who wants to keep this one."""
    for change in outcome.changes:
        if change.after.is_notebook:
            _download(page, change.after, outcome)
    by_hand = notebook.with_cells_in_place()
    hand_over_lines(page, by_hand, engine.fix(by_hand.document, by_hand.settings, files), files)


def _download(page: Page, fixed: Document, outcome: Outcome) -> None:
    try:
        name = colab.download(fixed)
    except Exception as error:
        page.say(f"A fixed copy could not be downloaded ({error}), so make the fix by hand.")
        return
    page.say(
        "It is all of this notebook with the fix, and without spawnfix's own lines. This one is unchanged.",
        lead=f"Open `{name}`, which your browser is downloading, with File > Upload notebook, and run it.",
    )
    if outside := list(file_pastes(outcome)):
        page.say(lead="The fix also changes files, which are not in the copy. In its runtime:")
        _show_numbered(page, outside)
    page.say("Or, to keep this runtime and its variables, fix this notebook by hand:")


def _show_numbered(page: Page, pastes: list[Paste]) -> None:
    for number, paste in enumerate(pastes, 1):
        if paste.code is None:
            page.say(lead=f"{number}. {paste.instruction}.")
        else:
            page.code(f"{number}. {paste.instruction}:", paste.code)


def _installs(notebook: LiveNotebook, outcome: Outcome) -> list[Paste]:
    if review.lacks_cloudpickle(notebook, outcome):
        return [Paste("Run this once in a spare cell, since the fix needs cloudpickle", review.INSTALL_CLOUDPICKLE)]
    return []


def _write_helper(page: Page, outcome: Outcome) -> None:
    """Writes the one file that is spawnfix's own."""
    for change in outcome.changes:
        path = change.after.path
        if support.is_helper(path):
            write_all([Write(path, change.before.data if change.before else None, storage.write(change.after))])
            page.say(f"spawnfix has written `{path}`, which the fix needs. Keep it with the notebook.")
