"""How a script learns its local rank: from an option, from the environment, or not at all."""

import ast
import re
from collections.abc import Iterator

from spawnfix.program import Program
from spawnfix.semantics.parsers import flags_of
from spawnfix.syntax.literals import string_literals
from spawnfix.syntax.nodes import argument, called_name, has_unpacking, parent
from spawnfix.syntax.scopes import imported_name

WITH_UNDERSCORE, WITH_DASH = FLAGS = ("--local_rank", "--local-rank")
_DISTRIBUTED = ("init_process_group", "DistributedDataParallel")
_RANK_VARIABLE = re.compile(r"\w*LOCAL_RANK|SLURM_LOCALID")
_RANK_WORD = re.compile(r"local.rank")


def deaf_options(script: Program) -> list[ast.Call]:
    """Returns the local rank options that torchrun leaves at their default, in a script that relies on them."""
    if script.in_kernel or not script.main.mentions(*FLAGS):
        return []
    if not any(name.endswith(_DISTRIBUTED) for name in _names(script, *_DISTRIBUTED)):
        return []
    if _has_other_rank(script):
        return []
    found = []
    for option in script.options():
        if set(flags_of(option)) & set(FLAGS) and not has_unpacking(option) and is_read(script, option):
            found.append(option)
    return found


def options_without_dash(script: Program) -> list[ast.Call]:
    """Returns the options for `--local_rank`, in a script that would refuse `--local-rank`."""
    options = script.options()
    if script.index.calls["parse_known_args"] or any(WITH_DASH in flags_of(option) for option in options):
        return []
    return [option for option in options if WITH_UNDERSCORE in flags_of(option)]


def may_need_flag(script: Program) -> bool:
    """Tells whether a script may take its rank from the command line in a way that no fix can mend."""
    if "LOCAL_RANK" in _strings(script, "LOCAL_RANK").values():
        return False
    if any(name == "argv" or _RANK_WORD.search(name) for name in _names(script, "local", "argv")):
        return True
    return any(map(_RANK_WORD.search, _strings(script, "local").values()))


def _has_other_rank(script: Program) -> bool:
    """Tells whether the rank can come from the environment, from DeepSpeed, or from the script's own launch."""
    # The variable's name often goes through a helper or a list, so any string that is that name counts.
    if any(map(_RANK_VARIABLE.fullmatch, _strings(script, "LOCAL_RANK", "SLURM_LOCALID").values())):
        return True
    if any("deepspeed" in name.lower() for name in _names(script, "deepspeed", "DeepSpeed")):
        return True
    for module in script.modules_naming("local_rank"):
        if any(isinstance(use.ctx, ast.Store) for use in module.index.attributes["local_rank"]):
            return True
    return any(launch.launcher.torchrun_replaces or launch.launcher.is_one_process for launch in script.launches())


def destination(script: Program, option: ast.Call) -> str:
    """Returns the attribute under which the parser stores an option's value."""
    name = script.constant(argument(option, "dest"))
    if isinstance(name, str):
        return name
    first = next(flag for flag in flags_of(option) if flag.startswith("--"))
    return first.removeprefix("--").replace("-", "_")


def is_read(script: Program, option: ast.Call) -> bool:
    name = destination(script, option)
    for module in script.modules_naming(name, "vars"):
        if module.index.attributes[name] or any(map(_unpacks_namespace, module.index.keywords["**"])):
            return True
    return any(key.value == name and isinstance(parent(key), ast.Subscript) for key in _strings(script, name))


def _unpacks_namespace(call: ast.Call) -> bool:
    unpacked = [keyword.value for keyword in call.keywords if keyword.arg is None]
    return any(isinstance(value, ast.Call) and called_name(value) == "vars" for value in unpacked)


def _names(script: Program, *words: str) -> Iterator[str]:
    """Yields the variables, attributes and imports of those of the script's modules that hold one of the words."""
    for module in script.modules_naming(*words):
        yield from module.index.reads
        yield from module.index.attributes
        yield from map(imported_name, module.index.imports)


def _strings(script: Program, *words: str) -> dict[ast.Constant, str]:
    found: dict[ast.Constant, str] = {}
    for module in script.modules_naming(*words):
        found |= string_literals(module)
    return found
