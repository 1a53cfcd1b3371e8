"""Scripts that replace the port on which torchrun already listens."""

from collections.abc import Iterator

from spawnfix.codemods.fixed_port.groups import NAME
from spawnfix.codemods.fixed_port.rendezvous import PORT, Setting, settings_of
from spawnfix.codemods.fixed_port.rewrite import as_default, plain_value
from spawnfix.codemods.rule import Problem
from spawnfix.cures.remedy import Fix
from spawnfix.old import constant, launches, parent_statements
from spawnfix.processes.commands import module_commands, script_of, tool_commands
from spawnfix.processes.streams import is_unconditional
from spawnfix.program import Program
from spawnfix.syntax.ignores import is_ignored
from spawnfix.syntax.nodes import argument, statement_of, where

_DEFAULT_PORT = "29500"


def overridden_torchrun(program: Program) -> Iterator[Problem]:
    if not program.in_kernel or not program.mentions("torchrun", "torch.distributed.run"):
        return
    for command in (*tool_commands(program, "torchrun"), *module_commands(program, "torch.distributed.run")):
        script = script_of(program, command)
        has_variables = any(sign in command.arguments for sign in "${")
        if script is None or has_variables or launches(script) or not _joins_by_environment(script):
            continue
        for setting in settings_of(script, PORT):
            port = setting.value if isinstance(setting.value, str) else constant(setting.value)
            is_other = isinstance(port, str) and port != _DEFAULT_PORT and port not in command.arguments
            if is_other and _always_wins(setting) and parent_statements(script, setting.node):
                yield Problem(
                    command.node,
                    f"The script replaces torchrun's port with {port} ({where(setting.node, command.node)}), where "
                    "nothing listens, so the ranks wait until `The client socket has timed out`. The fix keeps "
                    "torchrun's port.",
                    _give_way(setting),
                )


def _joins_by_environment(script: Program) -> bool:
    joins = script.index.calls.get("init_process_group", ())
    methods = [argument(join, "init_method", 1) or argument(join, "store") for join in joins]
    return any(method is None or constant(method) == "env://" for method in methods)


def _always_wins(setting: Setting) -> bool:
    is_plain = plain_value(setting) is not None and not setting.only_if_unset
    return is_plain and is_unconditional(statement_of(setting.node)) and not is_ignored(setting.node, NAME)


def _give_way(setting: Setting) -> Fix:
    return Fix("Keep torchrun's port", lambda: as_default(setting))
