"""Tells by its text whether an entry may hold commands that matter, so that most never load the shell's code."""

from spawnfix.libraries.commands import NAMES_LAUNCHER
from spawnfix.project.entry import Entry


def names_launcher(entry: Entry) -> bool:
    written = entry.project.shell_scripts if entry.in_kernel else []
    return any(NAMES_LAUNCHER.search(module.text) for module in (entry.main, *written))


def may_start_scripts(entry: Entry) -> bool:
    if entry.main.document.is_shell or entry.project.shell_scripts or names_launcher(entry):
        return True
    with_magics = [each for each in entry.project.sources if each.parsed.magics or each.parsed.cell_magic]
    return any(word in source.text for source in with_magics for word in (".py", "python", "executable", "run "))
