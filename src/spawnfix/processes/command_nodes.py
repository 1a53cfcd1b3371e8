"""Whether a shell command is known to start today's launcher, with all its ranks on the machine that runs it."""

import re
from dataclasses import dataclass

from spawnfix.documents.bash.values import HOLE, Value, computed
from spawnfix.documents.bash.wrappers import program_name
from spawnfix.libraries.commands import SCHEDULER
from spawnfix.processes.command_launches import CommandLaunch, Invocation
from spawnfix.processes.command_scripts import text_of_file
from spawnfix.project.entry import Entry
from spawnfix.syntax.facts import fact

_NO_FILE = ("", "/dev/null", "None")
_OLD_PYTHON = re.compile(r"python(?:2[.\d]*|3\.[0-7])")


@dataclass(frozen=True)
class Nodes:
    doubt: str | None = None
    """This clause says why that is not known."""
    is_setting: bool = False
    """It runs on one machine unless its user says otherwise from outside."""
    is_spread: bool = False
    """It is known to use several machines, or to be run on others."""


@fact
def nodes_of(entry: Entry, launch: CommandLaunch) -> Nodes:
    if SCHEDULER.search(launch.shell.text):
        return Nodes("a scheduler runs it", is_spread=True)
    found = [_nodes(entry, launch, invocation) for invocation in launch.invocations]
    return max(found, key=lambda nodes: (nodes.is_spread, nodes.doubt is not None, nodes.is_setting))


def _nodes(entry: Entry, launch: CommandLaunch, invocation: Invocation) -> Nodes:
    launcher, call = launch.launcher, invocation.call
    if call.carrier:
        return Nodes(f"`{call.carrier}` runs it", is_spread=True)
    if call.is_stored:
        return Nodes("it is kept in a variable, whose use could not be followed")
    if _OLD_PYTHON.fullmatch(program_name(call.words[0])):
        return Nodes("its Python is too old for torch 2")
    count = invocation.value(launcher.node_count) or _configured_count(entry, launch, invocation)
    is_first = re.fullmatch(f"0|-1|.*{HOLE}.*", invocation.text(launcher.node_rank, "0"))
    if (count.is_known and count.text not in ("1", "1:1", "-1")) or not is_first or "@" in invocation.text("include"):
        return Nodes("it spans several nodes", is_spread=True)
    if invocation.has_unknown_options or "PET_" in launch.shell.text:  # torchrun takes options from such variables.
        return Nodes("some of its options are not known")
    others = [name for name in launcher.other_nodes if invocation.option(name)]
    names_host = invocation.text("include").partition(":")[0] not in ("", "localhost", "127.0.0.1")
    if not count.is_known or names_host or any(invocation.text(name, "on") not in _NO_FILE for name in others):
        return Nodes("its number of nodes is not known")
    return Nodes(is_setting=count.is_setting)


def _configured_count(entry: Entry, launch: CommandLaunch, invocation: Invocation) -> Value:
    launcher = launch.launcher
    name = invocation.text(launcher.config_file) if launcher.config_file else ""
    if not name:
        return computed("1")
    text = text_of_file(entry, launch, invocation, name)
    if text is None:
        return computed(HOLE)
    found = re.search(rf"""(?m)^\W*{launcher.node_count}"?: *(\d*)""", text)
    return computed((found[1] or HOLE) if found else "1")
