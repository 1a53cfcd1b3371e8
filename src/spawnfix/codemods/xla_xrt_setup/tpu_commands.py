"""Shell commands that start a process for each core of a notebook's TPU."""

import re

from spawnfix.documents.bash.wrappers import program_name
from spawnfix.libraries.commands import ACCELERATE, PYTHON
from spawnfix.processes.command_launches import CommandLaunch, Invocation, command_launches, python_commands
from spawnfix.processes.command_nodes import nodes_of
from spawnfix.processes.command_scripts import scripts_of, text_of_file
from spawnfix.processes.xla_usage import xla_imports
from spawnfix.program import Program

_SPAWNER = "xla_spawn"
_SEVERAL_CORES = re.compile(r"--num_cores[= ](?!1(?: |$))")
_FOR_TPU = re.compile(r"""distributed_type"?: *["']?(?:XLA|TPU)\b""")


def tpu_commands(program: Program) -> list[CommandLaunch]:
    if not program.in_kernel or program.document.hints.accelerator != "tpu":
        return []
    candidates = list(command_launches(program))
    if any(_SPAWNER in source.text for source in program.project.sources):
        candidates += python_commands(program)
    found = []
    for launch in candidates:
        is_on_tpu = any(_uses_all_cores(program, launch, invocation) for invocation in launch.invocations)
        if is_on_tpu and not nodes_of(program, launch).is_spread:
            found.append(launch)
    return found


def _uses_all_cores(program: Program, launch: CommandLaunch, invocation: Invocation) -> bool:
    if launch.launcher is PYTHON:
        is_spawner = invocation.script is not None and _SPAWNER in program_name(invocation.script)
        return is_spawner and _SEVERAL_CORES.search(" ".join(word.text for word in invocation.arguments)) is not None
    if launch.launcher is ACCELERATE:
        if invocation.text("num_processes") == "1":
            return False
        name = invocation.text("config_file") or "default_config.yaml"
        return bool(invocation.option("tpu") or _FOR_TPU.search(text_of_file(program, launch, invocation, name) or ""))
    has_several = invocation.text("nproc_per_node", "1") != "1"
    return has_several and any(map(xla_imports, scripts_of(program, launch)))
