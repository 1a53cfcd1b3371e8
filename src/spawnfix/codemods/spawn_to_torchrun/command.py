"""The command that starts a converted script."""

import ast
import os
import shlex

from spawnfix.processes.counts import option_default
from spawnfix.processes.launches import Launch
from spawnfix.program import Program
from spawnfix.syntax.conditions import UNKNOWN

UNKNOWN_COUNT = "N"


def torchrun_command(program: Program, launch: Launch) -> str:
    """Returns one line for a shell, which is also fit for a comment in the script."""
    declares_encoding = any("coding" in line for line in program.main.text.split("\n", 2)[:2])
    script = _shell_word(program.document.path.name, only_ascii=declares_encoding)
    return f"torchrun --standalone --nproc_per_node={process_count(program, launch)} {script}"


def process_count(program: Program, launch: Launch) -> str:
    """Returns the value for `--nproc_per_node` that starts as many ranks as the launch does by default."""
    if launch.count is None:
        return "1"
    values = program.values(launch.count)
    counts = {_count_from(program, origin) for origin in values.origins}
    if len(counts) == 1 and values.is_complete:
        return counts.pop()
    return UNKNOWN_COUNT


def _count_from(program: Program, origin: ast.AST) -> str:
    if isinstance(origin, ast.Call) and program.qualified_name(origin.func) == "torch.cuda.device_count":
        return "gpu"
    number = program.constant(origin)
    if number is UNKNOWN:
        number = option_default(program, origin)
    if type(number) is int and number > 0:
        return str(number)
    return UNKNOWN_COUNT


def _shell_word(name: str, *, only_ascii: bool) -> str:
    if name.startswith("-"):
        name = f"./{name}"
    if name.isprintable() and (name.isascii() or not only_ascii):
        return shlex.quote(name)
    # Within plain quotes, a line break would end the comment.
    escaped = ""
    for byte in os.fsencode(name):
        character = chr(byte)
        if character.isascii() and character.isprintable() and character not in "'\\":
            escaped += character
        else:
            escaped += f"\\x{byte:02x}"
    return f"$'{escaped}'"
