"""Shell commands for one machine whose port is written in the shell code."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from spawnfix.codemods.fixed_port.command_ports import Endpoint, endpoint_of, free_port
from spawnfix.codemods.fixed_port.giving_way import as_default
from spawnfix.codemods.fixed_port.groups import NAME
from spawnfix.codemods.fixed_port.rendezvous import Origin
from spawnfix.codemods.fixed_port.torchrun import forced_ports
from spawnfix.codemods.rule import Problem
from spawnfix.cures.remedy import Fix
from spawnfix.cures.started_entries import entries_started_by
from spawnfix.documents.bash.wrappers import program_name
from spawnfix.documents.edits import Edit
from spawnfix.processes.command_launches import CommandLaunch, command_launches
from spawnfix.processes.command_nodes import Nodes, nodes_of
from spawnfix.processes.command_scripts import scripts_of
from spawnfix.processes.shell_calls import calls_in
from spawnfix.program import Program
from spawnfix.syntax.excerpts import Excerpt
from spawnfix.syntax.ignores import is_ignored
from spawnfix.syntax.module import module_of

_NUMBER = re.compile(r"[0-9]{1,5}")
_ONLY_LOOK = frozenset({"echo", "printf", "lsof", "fuser", "ss", "netstat", "grep"})


@dataclass(frozen=True)
class _FixedPort:
    node: Excerpt
    endpoint: Endpoint
    launches: list[CommandLaunch]
    """All these take their port from this one number."""

    @property
    def number(self) -> str:
        return self.endpoint.port.text


def fixed_command_ports(program: Program) -> Iterator[Problem]:
    ports = _fixed_ports(program)
    for port in ports:
        ignoring = [launch.node for launch in port.launches if is_ignored(launch.node, NAME)]
        yield Problem(ignoring[0] if ignoring else port.node, *_message_and_fix(program, port, ports))


def _fixed_ports(program: Program) -> list[_FixedPort]:
    found: dict[tuple[int, tuple[int, int]], _FixedPort] = {}
    for launch in command_launches(program):
        endpoints = [endpoint_of(launch, invocation) for invocation in launch.invocations]
        if not all(endpoint and _is_fixed(endpoint) for endpoint in endpoints):
            continue
        source = launch.shell.source
        for endpoint in filter(None, endpoints):
            assert endpoint.port.span
            port = _FixedPort(Excerpt(source, *endpoint.port.span), endpoint, [])
            port = found.setdefault((source.cell, endpoint.port.span), port)
            if launch not in port.launches:
                port.launches.append(launch)
    return [port for port in found.values() if _serves_one_machine(program, port)]


def _is_fixed(endpoint: Endpoint) -> bool:
    port = endpoint.port
    if port.span is None or port.is_setting or not _NUMBER.fullmatch(port.text):
        return False
    return endpoint.is_on_this_machine and not (endpoint.takes_zero and int(port.text) == 0)


def _serves_one_machine(program: Program, port: _FixedPort) -> bool:
    """Other machines may rely on the number through any command that shares it, or through the environment."""
    if any(call.carrier for call in calls_in(program, port.launches[0].shell) or ()):
        return False
    sharing = [launch for launch in command_launches(program) if launch.holds(port.node)]
    return all(nodes_of(program, launch) == Nodes() for launch in sharing)


def _message_and_fix(program: Program, port: _FixedPort, ports: list[_FixedPort]) -> tuple[str, Fix | None]:
    fault = (
        f"The ranks meet on a fixed port, {port.number}. While another job or an earlier run holds it, the launch "
        "fails with `address already in use`."
    )
    if int(port.number) == 0:
        fault = "The launcher tells the ranks to meet on port 0, not on the one that it got, so they wait in vain."
    edits = free_port(port.launches[0], port.endpoint)
    if edits is None:
        return f"{fault} It stands in single quotes: pick a free port before them, and pass it in.", None
    scripts = [each for launch in port.launches for each in entries_started_by(program, launch)]
    forced = [origin for each in scripts for origin, number in forced_ports(each).items() if number == port.number]
    doubt = _other_use(program, port, ports) or _use_in_script(port, scripts, forced)
    if not all(scripts_of(program, launch) for launch in port.launches):
        doubt = doubt or "Its script was not found"
    cure = "The fix takes a free port, which suits one node only."
    if doubt:
        cure += f" {doubt}, so check that nothing else needs the old number."
    return f"{fault} {cure}", Fix("Take a free port", partial(_with_scripts, edits, forced), safe=not doubt)


def _with_scripts(edits: list[Edit], forced: list[Origin]) -> list[Edit]:
    return [*edits, *(each for origin in forced for each in as_default(origin))]


def _other_use(program: Program, port: _FixedPort, ports: list[_FixedPort]) -> str | None:
    """Tells of a command that has the same number from another place, and so would keep it."""
    shell = port.launches[0].shell
    known = [other.endpoint.port.span for other in ports if other.launches[0].shell is shell]
    for call in calls_in(program, shell) or ():
        if call.is_stored or program_name(call.words[0]) in _ONLY_LOOK:
            continue
        for word in call.words:
            for found in re.finditer(rf"(?:^|(?<=[:=])){port.number}(?![\w.])", word.text):
                if int(port.number) and word.part(*found.span()).span not in known:
                    return "The number is written in another argument too"
    return None


def _use_in_script(port: _FixedPort, scripts: list[Program], forced: list[Origin]) -> str | None:
    meeting = re.compile(rf"""(?:tcp://.*:|MASTER_PORT["']\] *=[^=\n]*?\b){port.number}\b""")
    for script in scripts:
        for module in script.surroundings:
            mended = [origin for origin in dict.fromkeys(forced) if module_of(origin.node) is module]
            if module.path and module.mentions(port.number) and len(meeting.findall(module.text)) > len(mended):
                return f"{module.path.name} names this port too"
    return None
