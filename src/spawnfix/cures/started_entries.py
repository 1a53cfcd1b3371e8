"""The scripts that a shell command starts, as entries that can be asked about their parsers and ports."""

from spawnfix.processes.command_launches import CommandLaunch
from spawnfix.processes.command_scripts import scripts_of
from spawnfix.program import Program
from spawnfix.syntax.facts import fact
from spawnfix.syntax.module import Module


def entries_started_by(program: Program, launch: CommandLaunch) -> list[Program]:
    """Returns none unless all the command's scripts are found."""
    return [_entry(program, script) for script in scripts_of(program, launch)]


@fact
def _entry(program: Program, script: Module) -> Program:
    """Each has a budget of its own. It does not search its imports for launches, which is slow in a large project."""
    if script in program.project.written:
        return program.entry_for(script)
    return Program(program.project, script, follows_imports=False)
