"""Commands that run `torch.distributed.launch`, and how each becomes one that runs torchrun."""

import ast
import re
from collections.abc import Iterator
from functools import partial

from spawnfix.codemods.legacy_launcher.rank_options import WITH_DASH, deaf_options, may_need_flag
from spawnfix.codemods.legacy_launcher.rewrite import take_rank_from_either
from spawnfix.codemods.rule import Problem
from spawnfix.cures.remedy import Fix
from spawnfix.documents.edits import Edit
from spawnfix.documents.shell import Word
from spawnfix.editing.statements import edit, replace
from spawnfix.processes.commands import ToolUse
from spawnfix.program import Program
from spawnfix.semantics.parsers import flags_of
from spawnfix.syntax.literals import string_literals
from spawnfix.syntax.nodes import Source, parent, source_of, span

LEGACY = "torch.distributed.launch"
_FAULT = f"`{LEGACY}` is deprecated"
_USE_ENV = ("--use_env", "--use-env")
_WITH_SURROUNDINGS = re.compile(
    r""",\s*["']--use[_-]env["']             # an item of a list
    |(?<=\n)[ \t]*--use[_-]env[ \t]*\\\n     # alone on a continued line
    |[ \t]+(["'])--use[_-]env\1(?=[ \t]+[\w-])  # in the shell's own quotes
    |[ \t]*--use[_-]env""",
    re.VERBOSE,
)


def legacy_commands(program: Program) -> Iterator[Problem]:
    uses = program.module_uses(LEGACY)
    if uses and _has_stray_use_env(program, uses):
        advice = "Use `torch.distributed.run`, and remove the `--use_env` that is added elsewhere."
        for use in uses:
            yield Problem(use.node, f"{_FAULT}. {advice}")
        return
    for use in uses:
        yield _problem(program, use)


def _has_stray_use_env(program: Program, uses: list[ToolUse]) -> bool:
    """Tells whether the flag stands in a string or a list of its own, which may be added to a command."""
    for string, value in string_literals(program.main).items():
        if value.strip() not in _USE_ENV:
            continue
        holder = parent(string)
        opens_list = isinstance(holder, ast.List | ast.Tuple) and holder.elts[0] is string
        if opens_list or not any(_is_argument(string, use) for use in uses):
            return True
    return False


def _is_argument(string: ast.Constant, use: ToolUse) -> bool:
    first, last = span(string)
    return source_of(string) is use.source and any(first <= word.start < last for word in use.arguments)


def _problem(program: Program, use: ToolUse) -> Problem:
    for word in use.own_arguments:
        if word.value in _USE_ENV:
            edits = [_run_torchrun(use), _without_flag(use.source, word)]
            return Problem(use.node, f"{_FAULT}. The fix runs torchrun.", Fix("Use torchrun", edits.copy))
    module = program.script_of(use)
    if module:
        script = program.entry_for(module)
        deaf = deaf_options(script, is_launched=True)
        if deaf or not may_need_flag(script):
            fault = _FAULT
            if deaf and not any(WITH_DASH in flags_of(option) for option in deaf):
                fault += ", and its script will exit with `unrecognized arguments: --local-rank`"
            fix = Fix("Use torchrun", partial(_mend_both, use, script, deaf))
            return Problem(use.node, f"{fault}. The fix runs torchrun.", fix)
    return Problem(
        use.node,
        f"{_FAULT}. The fix runs torchrun, which passes no `--local-rank`: check that the script reads `LOCAL_RANK`.",
        Fix("Use torchrun", [_run_torchrun(use)].copy, safe=False),
    )


def _run_torchrun(use: ToolUse) -> Edit:
    return replace(use.node, "torch.distributed.run")


def _mend_both(use: ToolUse, script: Program, options: list[ast.Call]) -> list[Edit]:
    edits = [_run_torchrun(use)]
    for option in options:
        edits += take_rank_from_either(script, option)
    return edits


def _without_flag(source: Source, flag: Word) -> Edit:
    for found in _WITH_SURROUNDINGS.finditer(source.text):
        if found.start() <= flag.start and flag.end <= found.end():
            return edit(source, found.start(), found.end(), "")
    return edit(source, flag.start, flag.end, "")
