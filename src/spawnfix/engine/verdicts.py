"""Gives every launch its verdict: faulty, sound, or not judged with the reason."""

from collections.abc import Iterator
from contextlib import suppress

from spawnfix import findings
from spawnfix.codemods.registry import RULES, can_fire
from spawnfix.engine.checking import check_of, describe, problems
from spawnfix.engine.places import place_of
from spawnfix.libraries.launchers import SEARCH_WORDS
from spawnfix.processes.doubts import doubt_about
from spawnfix.processes.launches import Launch
from spawnfix.program import Program
from spawnfix.project.entry import OutOfStepsError
from spawnfix.syntax.nodes import text

OUT_OF_STEPS = "the analysis of this file ran out of steps"


def verdicts(program: Program, errors: list[str]) -> list[findings.Launch]:
    """Returns those of the entry's own launches, and of the ones that it runs in the user's other modules.

    A crash is added to `errors`.
    """
    found = []
    try:
        found += [_judged(program, launch) for launch in _own_launches(program)]
        with suppress(OutOfStepsError):
            for launch in _launches_elsewhere(program):
                found.append(_record(launch, "not judged", "it is in another file, which has to be checked by itself"))
    except Exception as error:
        errors.append(f"the launches could not be judged ({describe(error)})")
    return found


def _own_launches(program: Program) -> list[Launch]:
    try:
        return program.every_launch()
    except OutOfStepsError:
        return []


def _launches_elsewhere(program: Program) -> Iterator[Launch]:
    for module in program.modules_naming(*SEARCH_WORDS):
        if module not in program.project.own_modules:
            for launch in program.launch_calls(module):
                if launch.starts_processes and program.routes(launch.call):
                    yield launch


def _judged(program: Program, launch: Launch) -> findings.Launch:
    rules = []
    for name in RULES:
        if any(launch in problem.launches for problem in problems(program, name)):
            rules.append(name)
    if rules:
        return _record(launch, "faulty", rules=tuple(rules))
    try:
        reason = OUT_OF_STEPS if program.is_out_of_steps else _unchecked(program, launch) or doubt_about(launch)
    except OutOfStepsError:
        reason = OUT_OF_STEPS
    return _record(launch, "not judged" if reason else "sound", reason)


def _unchecked(program: Program, launch: Launch) -> str | None:
    """Returns why a rule that may have had something to say did not say it."""
    for name in RULES:
        check = check_of(program, name)
        if check.crash:
            return f"the rule {name} failed"
        if any(launch in problem.launches for problem in check.ignored):
            return f"a finding of {name} is ignored"
        if not program.settings.enables(name) and can_fire(name, program):
            return f"the rule {name} is switched off"
    return None


def _record(
    launch: Launch, verdict: findings.Verdict, reason: str | None = None, rules: tuple[str, ...] = ()
) -> findings.Launch:
    method, why = "unknown", OUT_OF_STEPS
    sent: list[str] = []
    with suppress(OutOfStepsError):
        method, why = launch.method, launch.start_method.reason
        for send in launch.sends:
            sent += [text(value) for value in (*send.functions, *send.data)]
    label = launch.launcher.label
    return findings.Launch(
        *place_of(launch.call), label, method, why, tuple(dict.fromkeys(sent)), verdict, reason, rules
    )
