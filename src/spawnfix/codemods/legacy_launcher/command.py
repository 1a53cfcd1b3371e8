"""Commands that run `torch.distributed.launch`, and how each becomes one that runs torchrun."""

import ast
import re
from collections.abc import Iterator
from functools import partial

from spawnfix.codemods.legacy_launcher.launched import rank_intake
from spawnfix.codemods.legacy_launcher.rank_options import deaf_options
from spawnfix.codemods.legacy_launcher.rewrite import accept_both_spellings, take_rank_from_either
from spawnfix.codemods.rule import Problem
from spawnfix.cures.remedy import Fix
from spawnfix.cures.started_entries import entries_started_by
from spawnfix.documents.edits import Edit
from spawnfix.editing.statements import edit, replace
from spawnfix.libraries.commands import OLD_LAUNCHER
from spawnfix.processes.command_launches import CommandLaunch, command_launches, launches_in_strings
from spawnfix.processes.command_nodes import nodes_of
from spawnfix.program import Program
from spawnfix.syntax.literals import string_literals
from spawnfix.syntax.nodes import Source, parent, source_of, span, text

LEGACY = OLD_LAUNCHER.label
_REFUSAL = "its script will exit with `unrecognized arguments: --local-rank`"
_FAULT = f"`{LEGACY}` is deprecated"
_USE_ENV = ("--use_env", "--use-env")
_WITH_SURROUNDINGS = re.compile(
    r""",\s*["']--use[_-]env["']             # an item of a list
    |(?<=\n)[ \t]*--use[_-]env[ \t]*\\\n     # alone on a continued line
    |[ \t]+(["'])--use[_-]env\1(?=[ \t]+[\w-])  # in the shell's own quotes
    |(?<=\n)[ \t]*(["']?)--use[_-]env\2[ \t]*\n  # alone on a line of an array or a string
    |[ \t]*(["'])--use[_-]env\3(?=[ \t]*\))  # the last item of an array
    |[ \t]*--use[_-]env""",
    re.VERBOSE,
)


def legacy_commands(program: Program) -> Iterator[Problem]:
    launches = [*command_launches(program), *launches_in_strings(program)]
    launches = [launch for launch in launches if launch.launcher is OLD_LAUNCHER and text(launch.node) == LEGACY]
    has_stray_flag = bool(launches) and _has_stray_use_env(program, launches)
    for launch in launches:
        nodes = nodes_of(program, launch)
        if nodes.is_spread or (nodes.doubt and not launch.is_in_strings):
            continue
        if has_stray_flag:
            advice = "Use `torch.distributed.run`, and remove the `--use_env` that is added elsewhere."
            yield Problem(launch.node, f"{_FAULT}. {advice}")
        elif any(invocation.option("use_env") for invocation in launch.invocations):
            yield _with_use_env(launch, launches)
        elif problem := _passing_rank(program, launch):
            yield problem


def _use_env_spans(launch: CommandLaunch) -> set[tuple[int, int]]:
    flags = [option.flag for each in launch.invocations for option in each.options if option.name == "use_env"]
    return {flag.span for flag in flags if flag.span}


def _has_stray_use_env(program: Program, launches: list[CommandLaunch]) -> bool:
    """Tells whether the flag stands in a string or a list of its own, which may be added to a command."""
    for string, value in string_literals(program.main).items():
        if value.strip() not in _USE_ENV:
            continue
        holder = parent(string)
        opens_list = isinstance(holder, ast.List | ast.Tuple) and holder.elts[0] is string
        if opens_list or not any(_is_argument(string, launch) for launch in launches):
            return True
    return False


def _is_argument(string: ast.Constant, launch: CommandLaunch) -> bool:
    first, last = span(string)
    shell = launch.shell
    return launch.is_in_strings and source_of(string) is shell.source and shell.start <= first < last <= shell.end + 1


def _with_use_env(launch: CommandLaunch, launches: list[CommandLaunch]) -> Problem:
    """Commands that have the flag from one variable all lose it, so they change together."""
    flags = _use_env_spans(launch)
    sharing = [other for other in launches if other.shell is launch.shell and flags & _use_env_spans(other)]
    if not flags or not all(each.option("use_env") for other in sharing for each in other.invocations):
        return Problem(launch.node, f"{_FAULT}. Use `torch.distributed.run`, without `--use_env`.")
    edits = [*map(_run_torchrun, sharing), *(_without_flag(launch.shell.source, *flag) for flag in sorted(flags))]
    return Problem(launch.node, f"{_FAULT}. The fix runs torchrun.", Fix("Use torchrun", edits.copy))


def _passing_rank(program: Program, launch: CommandLaunch) -> Problem | None:
    scripts = entries_started_by(program, launch)
    intakes = list(map(rank_intake, scripts))
    refusing = [script for script in scripts if rank_intake(script).refuses_dash]
    if intakes and all(intake.is_understood for intake in intakes):
        # Among the files of a folder, such a script has a finding of its own that says so.
        is_told = all(program.project.is_checked_by_itself(each.main) and deaf_options(each) for each in refusing)
        fault = f"{_FAULT}, and {_REFUSAL}" if refusing and not is_told else _FAULT
        fix = Fix("Use torchrun", partial(_mend_both, launch, scripts))
        return Problem(launch.node, f"{fault}. The fix runs torchrun.", fix)
    if intakes and all(intake.options for intake in intakes):
        # The script needs the argument, so the old launcher has to stay.
        if not refusing:
            return None
        fix = Fix("Accept --local-rank", partial(_add_spelling, refusing))
        return Problem(launch.node, f"Under `{LEGACY}`, {_REFUSAL}. The fix accepts that spelling too.", fix)
    return Problem(
        launch.node,
        f"{_FAULT}. The fix runs torchrun, which passes no `--local-rank`: check that the script reads `LOCAL_RANK`.",
        Fix("Use torchrun", [_run_torchrun(launch)].copy, safe=False),
    )


def _run_torchrun(launch: CommandLaunch) -> Edit:
    return replace(launch.node, "torch.distributed.run")


def _mend_both(launch: CommandLaunch, scripts: list[Program]) -> list[Edit]:
    edits = [_run_torchrun(launch)]
    for script in scripts:
        for option in rank_intake(script).to_mend:
            edits += take_rank_from_either(script, option)
    return edits


def _add_spelling(scripts: list[Program]) -> list[Edit]:
    options = [option for script in scripts for option in rank_intake(script).options]
    return [each for option in options for each in accept_both_spellings(option)]


def _without_flag(source: Source, first: int, last: int) -> Edit:
    for found in _WITH_SURROUNDINGS.finditer(source.text):
        if found.start() <= first and last <= found.end():
            is_last_line = found[0].endswith("\n") and source.text.endswith("\\\n", 0, found.start())
            if not is_last_line or found[0].endswith("\\\n"):
                return edit(source, found.start(), found.end(), "")
    return edit(source, first, last, "")
