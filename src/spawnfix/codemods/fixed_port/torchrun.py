"""Scripts that replace the port on which torchrun already listens."""

import ast
import re
from collections.abc import Iterator
from functools import partial

from spawnfix.codemods.fixed_port.giving_way import as_default, is_whole_statement
from spawnfix.codemods.fixed_port.groups import NAME
from spawnfix.codemods.fixed_port.rendezvous import PORT, Origin, init_method_of, origins_in
from spawnfix.codemods.rule import Problem
from spawnfix.cures.remedy import Fix
from spawnfix.program import Program
from spawnfix.syntax.ignores import is_ignored
from spawnfix.syntax.nodes import where

_DEFAULT_PORT = "29500"
_EXPANSION = re.compile(r"[${]")


def overridden_torchrun(program: Program) -> Iterator[Problem]:
    if not program.in_kernel:
        return
    for use in (*program.tool_uses("torchrun"), *program.module_uses("torch.distributed.run")):
        words = [word.value for word in use.arguments]
        module = program.script_of(use)
        if module is None or any(map(_EXPANSION.search, words)):
            continue
        script = program.entry_for(module)
        for origin, port in _forced_ports(script).items():
            if port != _DEFAULT_PORT and not any(port in word for word in words):
                yield Problem(
                    use.node,
                    f"The script replaces torchrun's port with {port} ({where(origin.node, use.node)}), where "
                    "nothing listens, so the ranks wait until `The client socket has timed out`. The fix keeps "
                    "torchrun's port.",
                    Fix("Keep torchrun's port", partial(as_default, origin)),
                )


def _forced_ports(script: Program) -> dict[Origin, str]:
    """Returns the places at which every rank sets a fixed port, in a script that then joins by that variable."""
    found: dict[Origin, str] = {}
    origins = origins_in(script, script.main, PORT)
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
