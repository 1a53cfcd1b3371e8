"""Gives every launch its verdict: faulty, sound, or not judged with the reason."""

from contextlib import suppress

from spawnfix import findings
from spawnfix.codemods.registry import RULES, can_fire
from spawnfix.engine.checking import check_of, describe, problems
from spawnfix.engine.other_files import file_of, launches_left_to_others
from spawnfix.engine.places import Place, place_of
from spawnfix.processes.doubts import doubt_about
from spawnfix.processes.launches import Launch
from spawnfix.program import Program
from spawnfix.project.entry import OutOfStepsError
from spawnfix.semantics.testing import is_test
from spawnfix.syntax.facts import fact
from spawnfix.syntax.nodes import as_seen_from, text
from spawnfix.triggers import TRIGGERS

OUT_OF_STEPS = "the analysis of this file ran out of steps"


def verdicts(program: Program, errors: list[str]) -> list[findings.Launch]:
    """Returns those of the entry's own launches, and of the ones that it makes through the user's other modules.

    A crash is added to `errors`.
    """
    found: list[findings.Launch] = []
    try:
        entry: Program | None = program
        while entry:
            judged = [_judged(program, launch) for launch in _launches_of(entry)]
            found = [each for each in found if each.path != program.document.path] + judged
            entry = entry.lighter if entry.is_out_of_steps else None
        with suppress(OutOfStepsError):
            found += [_judged(program, launch) for launch in launches_left_to_others(program)]
    except Exception as error:
        errors.append(f"the launches could not be judged ({describe(error)})")
    return found


def without_caller(program: Program, launches: list[findings.Launch]) -> frozenset[findings.Launch]:
    """Returns those of a script's own launches to which only its public functions lead."""
    places = set()
    with suppress(OutOfStepsError):
        for launch in program.every_launch() if launches else ():
            if (
                launch.is_own
                and launch.serves_unseen_caller
                and not is_test(launch.call)
                and not _unchecked(program, launch)
            ):
                places.add(place_of(launch.call)[:4])
    return frozenset(each for each in launches if (each.path, each.cell, each.line, each.column) in places)


def _launches_of(program: Program) -> list[Launch]:
    """Past the budget, it may not be known which calls of launchers start processes, and then all count."""
    for question in (program.every_launch, program.launch_calls):
        with suppress(OutOfStepsError):
            return question()
    return []


def _judged(document: Program, launch: Launch) -> findings.Launch:
    rules = [name for name in RULES if place_of(launch.call) in _broken_by(document, name)]
    if rules:
        return _record(launch, "faulty", rules=tuple(rules))
    program = launch.entry
    assert isinstance(program, Program)
    try:
        reason = OUT_OF_STEPS if program.is_out_of_steps else _unchecked(program, launch) or doubt_about(launch)
    except OutOfStepsError:
        reason = OUT_OF_STEPS
    return _record(launch, "not judged" if reason else "sound", reason)


@fact
def _broken_by(program: Program, rule: str) -> set[Place]:
    return {place_of(launch.call) for problem in problems(program, rule) for launch in problem.launches}


def _unchecked(program: Program, launch: Launch) -> str | None:
    """Returns why a rule that may have had something to say did not say it, here or in the launch's own file."""
    place = place_of(launch.call)
    home = None if program.project.is_in_run(place[0]) else file_of(program, launch.call)
    for name in RULES:
        for entry in (program, *([home] if home and not TRIGGERS[name].follows_imports else [])):
            check = check_of(entry, name)
            if check.crash:
                return f"the rule {name} failed"
            if any(place_of(each.call) == place for problem in check.ignored for each in problem.launches):
                return f"a finding of {name} is ignored"
            is_off = not entry.settings.enables(name) or (
                entry is home and not entry.project.files.enables(place[0], name)
            )
            if is_off and can_fire(name, entry):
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
    label, path = launch.launcher.label, place_of(launch.call)[0]
    why, reason = as_seen_from(path, why), reason and as_seen_from(path, reason)
    return findings.Launch(
        *place_of(launch.call), label, method, why, tuple(dict.fromkeys(sent)), verdict, reason, rules
    )
