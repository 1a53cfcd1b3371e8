"""Scripts that replace the port on which torchrun already listens."""

import ast
from collections.abc import Iterator
from functools import partial

from spawnfix.codemods.fixed_port.command_ports import endpoint_of
from spawnfix.codemods.fixed_port.giving_way import as_default, is_whole_statement
from spawnfix.codemods.fixed_port.groups import NAME
from spawnfix.codemods.fixed_port.rendezvous import PORT, Origin, init_method_of, origins_in
from spawnfix.codemods.rule import Problem
from spawnfix.cures.remedy import Fix
from spawnfix.cures.started_entries import entries_started_by
from spawnfix.processes.command_launches import CommandLaunch, Invocation, command_launches, launches_in_strings
from spawnfix.processes.command_nodes import nodes_of
from spawnfix.program import Program
from spawnfix.syntax.facts import fact
from spawnfix.syntax.ignores import is_ignored
from spawnfix.syntax.nodes import where


def overridden_torchrun(program: Program) -> Iterator[Problem]:
    for launch in (*command_launches(program), *(launches_in_strings(program) if program.in_kernel else ())):
        if not launch.launcher.hosts_store or nodes_of(program, launch).doubt:
            continue
        for script in entries_started_by(program, launch):
            for origin, port in forced_ports(script).items():
                if not any(_may_listen_on(launch, invocation, port) for invocation in launch.invocations):
                    yield Problem(
                        launch.node,
                        f"The script replaces torchrun's port with {port} ({where(origin.node)}), where "
                        "nothing listens, so the ranks wait until `The client socket has timed out`. The fix keeps "
                        "torchrun's port.",
                        Fix("Keep torchrun's port", partial(as_default, origin)),
                    )


def _may_listen_on(launch: CommandLaunch, invocation: Invocation, port: str) -> bool:
    """On one machine, torchrun takes a free port unless it is given one."""
    if launch.is_in_strings and invocation.option("master_port"):
        return True
    endpoint = endpoint_of(launch, invocation)
    return endpoint is not None and (endpoint.port.text == port or not endpoint.port.is_known)


@fact
def forced_ports(script: Program) -> dict[Origin, str]:
    """Returns the places at which every rank sets a fixed port, in a script that then joins by that variable."""
    found: dict[Origin, str] = {}
    origins = origins_in(script, script.main, PORT) if script.main.mentions(PORT) else []
    if not origins or script.launches() or not _joins_by_environment(script):
        return found
    for origin in origins:
        port = script.constant(origin.value) if isinstance(origin.value, ast.expr) else origin.value
        if isinstance(port, str) and _always_wins(script, origin):
            found[origin] = port
    return found


def _joins_by_environment(script: Program) -> bool:
    methods = map(init_method_of, script.index.calls["init_process_group"])
    return any(method is None or script.constant(method) == "env://" for method in methods)


def _always_wins(script: Program, origin: Origin) -> bool:
    if origin.only_if_unset or not is_whole_statement(origin) or is_ignored(origin.node, NAME):
        return False
    routes = script.routes(origin.node)
    return bool(routes) and all(map(script.is_unconditional, routes))
