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
    module = _name_in_package(program)
    script = _shell_word(module or program.document.path.name, only_ascii=declares_encoding)
    if module:
        script = f"-m {script}"
    return f"torchrun --standalone --nproc_per_node={process_count(program, launch)} {script}"


def _name_in_package(program: Program) -> str | None:
    """Returns the dotted name of a script with relative imports, which only runs as part of its package."""
    statements = [binding.statement for binding in program.index.imports]
    depth = max((each.level for each in statements if isinstance(each, ast.ImportFrom)), default=0)
    path = program.document.path.absolute()
    if not depth:
        return None
    words = [path.stem]
    for folder in path.parents:
        if len(words) > depth and "__init__.py" not in program.project.files.names(folder):
            break
        words.insert(0, folder.name)
    return ".".join(words)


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
