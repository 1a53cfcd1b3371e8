"""Gives every shell command that starts ranks its verdict: faulty, sound, or not judged with the reason."""

from spawnfix import findings
from spawnfix.cures.started_entries import entries_started_by
from spawnfix.engine.checking import check_of
from spawnfix.engine.places import place_of
from spawnfix.engine.verdicts import OUT_OF_STEPS
from spawnfix.libraries.commands import CommandLauncher
from spawnfix.processes.command_launches import CommandLaunch, command_launches, unread_launches
from spawnfix.processes.command_nodes import nodes_of
from spawnfix.program import Program
from spawnfix.project.entry import Form, OutOfStepsError
from spawnfix.syntax.excerpts import Excerpt
from spawnfix.triggers import TRIGGERS

_RANK_RULE = "legacy-launcher"


def command_verdicts(program: Program) -> list[findings.Launch]:
    """Returns those of one entry's shell code. A plain `python` starts no ranks, and is not listed."""
    if program.form is Form.MARIMO:
        return []
    found = [_judged(program, launch) for launch in command_launches(program)]
    for launcher, node in unread_launches(program):
        found.append(_record(launcher, node, "not judged", "the shell code around it does not parse"))
    return found


def _judged(program: Program, launch: CommandLaunch) -> findings.Launch:
    try:
        if rules := _broken_by(program, launch):
            return _record(launch.launcher, launch.node, "faulty", rules=rules)
        reason = _unchecked(program, launch) or _doubt(program, launch)
    except OutOfStepsError:
        reason = OUT_OF_STEPS
    return _record(launch.launcher, launch.node, "not judged" if reason else "sound", reason)


def _broken_by(program: Program, launch: CommandLaunch) -> tuple[str, ...]:
    found = []
    for name in TRIGGERS:
        is_broken = any(launch.holds(problem.node) for problem in check_of(program, name).problems)
        if is_broken or (name == _RANK_RULE and _script_misses_rank(program, launch)):
            found.append(name)
    return tuple(found)


def _script_misses_rank(program: Program, launch: CommandLaunch) -> bool:
    """That fault is reported in the script, once for all the commands that start it."""
    if launch.launcher.passes_rank or nodes_of(program, launch).doubt:
        return False
    for script in entries_started_by(program, launch):
        if problems := check_of(script, _RANK_RULE).problems:
            from spawnfix.codemods.legacy_launcher.rank_options import deaf_options

            if any(problem.node in deaf_options(script) for problem in problems):
                return True
    return False


def _unchecked(program: Program, launch: CommandLaunch) -> str | None:
    """Returns why a rule that may have had something to say did not say it."""
    for name, trigger in TRIGGERS.items():
        if not any(word in launch.shell.text for word in trigger.shell_words):
            continue
        check = check_of(program, name)
        if check.crash:
            return f"the rule {name} failed"
        if any(launch.holds(problem.node) for problem in check.ignored):
            return f"a finding of {name} is ignored"
        if not program.settings.enables(name):
            return f"the rule {name} is switched off"
    return None


def _doubt(program: Program, launch: CommandLaunch) -> str | None:
    if doubt := nodes_of(program, launch).doubt:
        return doubt
    scripts = entries_started_by(program, launch)
    if not scripts:
        return "its script was not found"
    if any(entry.is_out_of_steps for entry in (program, *scripts)):
        return OUT_OF_STEPS
    return None


def _record(
    launcher: CommandLauncher,
    node: Excerpt,
    verdict: findings.Verdict,
    reason: str | None = None,
    rules: tuple[str, ...] = (),
) -> findings.Launch:
    why = "each rank runs the script anew"
    return findings.Launch(*place_of(node), launcher.label, "subprocess", why, (), verdict, reason, rules)
