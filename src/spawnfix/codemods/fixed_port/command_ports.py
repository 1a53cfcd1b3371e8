"""The port on which the ranks of a shell command meet, and the edits that give them a free one."""

import re
from dataclasses import dataclass

from spawnfix.documents.bash.values import Value
from spawnfix.documents.edits import Edit
from spawnfix.editing.statements import edit
from spawnfix.processes.command_launches import CommandLaunch, Invocation, Option
from spawnfix.syntax.nodes import Source

_PICK = """$(python3 -c 'import socket; print(socket.create_server(("", 0)).getsockname()[1])')"""
_THIS_MACHINE = re.compile(r"|localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[?::1\]?")
_BETWEEN = re.compile(r"""(=|(?:[ \t]|\\\n)+)(["']?)""")
_RENDEZVOUS = ("rdzv_backend", "rdzv_conf", "local_addr")
_WHOLE_ASSIGNMENT = re.compile(r"[ \t]*(?:export +)?\w+=[0-9]+")


@dataclass(frozen=True)
class Endpoint:
    option: Option
    host: str
    port: Value
    takes_zero: bool
    """For port 0, the launcher takes a free one and tells the ranks."""

    @property
    def is_on_this_machine(self) -> bool:
        return _THIS_MACHINE.fullmatch(self.host) is not None


def endpoint_of(launch: CommandLaunch, invocation: Invocation) -> Endpoint | None:
    """Returns None if the command leaves the port to its launcher."""
    launcher = launch.launcher
    if launcher.port is None or invocation.option("standalone"):
        return None
    backend = invocation.text("rdzv_backend", "static")
    if backend not in ("static", "c10d"):
        return None
    option = invocation.option("rdzv_endpoint")
    if option and option.value and option.value.text:
        host, colon, _ = option.value.text.rpartition(":")
        return Endpoint(option, host, option.value.part(len(host) + 1), backend == "c10d") if colon else None
    option = invocation.option(launcher.port)
    if option and option.value and backend == "static":
        return Endpoint(option, invocation.text(launcher.address), option.value, takes_zero=False)
    return None


def free_port(launch: CommandLaunch, endpoint: Endpoint) -> list[Edit] | None:
    """Lets torchrun choose where the number stands in its option. Elsewhere the number gives way to a free one."""
    source = launch.shell.source
    assert endpoint.port.span
    first, last = endpoint.port.span
    if _written_out(source, endpoint.option):
        if endpoint.takes_zero:
            return [edit(source, first, last, "0")]
        if edits := _standalone(launch, endpoint):
            return edits
    if endpoint.port.pieces[0].in_single_quotes:
        if source.text[first - 1 : first] + source.text[last : last + 1] != "''":
            return None
        first, last = first - 1, last + 1
    return [edit(source, first, last, _PICK + _reminder(launch, first, last))]


def _reminder(launch: CommandLaunch, first: int, last: int) -> str:
    """A script that has its number of nodes in a variable invites the user to raise it."""
    source = launch.shell.source
    count = launch.invocations[0].option(launch.launcher.node_count)
    ends_line = source.text[last : last + 1] in ("\n", "")
    is_alone = ends_line and _WHOLE_ASSIGNMENT.fullmatch(source.text, source.text.rfind("\n", 0, first) + 1, last)
    return "  # several nodes need a fixed port" if is_alone and count and not _written_out(source, count) else ""


def _standalone(launch: CommandLaunch, endpoint: Endpoint) -> list[Edit] | None:
    """`--standalone` alone would move the ranks from loopback to the machine's name, which may not resolve."""
    source, launcher = launch.shell.source, launch.launcher
    invocation, port = launch.invocations[0], endpoint.option
    count, address = invocation.option(launcher.node_count), invocation.option(launcher.address)
    if not launcher.hosts_store or any(map(invocation.option, _RENDEZVOUS)):
        return None
    if not all(_written_out(source, option) for option in (count, address) if option):
        return None
    place = _written_out(source, port)
    assert place
    local = "--local-addr" if "-" in port.flag.text.lstrip("-") else "--local_addr"
    if address and address.flag.span:
        return [edit(source, *address.flag.span, local), edit(source, *place, "--standalone")]
    separator = "=" if source.text[place[0] + len(port.flag.text)] == "=" else " "
    return [edit(source, *place, f"--standalone {local}{separator}{endpoint.host or '127.0.0.1'}")]


def _written_out(source: Source, option: Option) -> tuple[int, int] | None:
    """Returns the span of an option whose value stands right behind its name, and not in a variable of its own."""
    if not option.flag.span or not option.value or not option.value.span:
        return None
    between = _BETWEEN.fullmatch(source.text, option.flag.span[1], option.value.span[0])
    last = option.value.span[1]
    if between is None or not source.text.startswith(between[2], last):
        return None
    is_quoted_whole = source.text[option.flag.span[0] - 1] + source.text[last : last + 1] in ('""', "''")
    return None if is_quoted_whole and not between[2] else (option.flag.span[0], last + len(between[2]))
