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
from spawnfix.syntax.facts import fact
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import Function, outermost_code, text
from spawnfix.syntax.scopes import binding_at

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
    """Past the budget, it may not be known which calls of launchers start processes, and then all count."""
    for question in (program.every_launch, program.launch_calls):
        with suppress(OutOfStepsError):
            return question()
    return []


def _launches_elsewhere(program: Program) -> Iterator[Launch]:
    if program.project.is_among_neighbours:
        return
    for module in program.modules_naming(*SEARCH_WORDS):
        if module not in program.project.own_modules:
            for launch in program.launch_calls(module):
                if _is_used(program, launch) and launch.starts_processes:
                    yield launch


def _is_used(program: Program, launch: Launch) -> bool:
    """Tells whether importing a module, or something that the entry takes from it, leads to a launch there."""
    home = outermost_code(launch.call)
    if home is None:
        return not program.never_runs(launch.call)
    for definition in module_of(home).index.statements:
        binding = binding_at(definition)
        if binding and any(module_of(use) is program.main for use in program.references(binding)):
            if definition is home:
                return True
            if isinstance(definition, Function) and program.graph_from(definition, False).runs(launch.call):
                return True
    return False


def _judged(program: Program, launch: Launch) -> findings.Launch:
    rules = [name for name in RULES if launch in _broken_by(program, name)]
    if rules:
        return _record(launch, "faulty", rules=tuple(rules))
    try:
        reason = OUT_OF_STEPS if program.is_out_of_steps else _unchecked(program, launch) or doubt_about(launch)
    except OutOfStepsError:
        reason = OUT_OF_STEPS
    return _record(launch, "not judged" if reason else "sound", reason)


@fact
def _broken_by(program: Program, rule: str) -> set[Launch]:
    broken: set[Launch] = set()
    for problem in problems(program, rule):
        broken.update(problem.launches)
    return broken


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
