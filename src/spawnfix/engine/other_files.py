"""The user's other files that may hold a fault of this document: the scripts that it starts, its launches' homes."""

import ast
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from spawnfix.codemods.rule import Problem
from spawnfix.engine.places import Place, place_of
from spawnfix.processes.command_words import may_start_scripts
from spawnfix.processes.launches import Launch
from spawnfix.program import Program
from spawnfix.project.entry import OutOfStepsError
from spawnfix.semantics.following import is_judged_by_entry, may_come_to
from spawnfix.syntax.excerpts import Excerpt
from spawnfix.syntax.facts import fact
from spawnfix.syntax.guards import under_main_guard
from spawnfix.syntax.module import Module, module_of
from spawnfix.syntax.nodes import source_of
from spawnfix.triggers import TRIGGERS

_OWN_RULES = frozenset(name for name, trigger in TRIGGERS.items() if not trigger.follows_imports)


@dataclass(frozen=True)
class OtherFile:
    program: Program
    launches: frozenset[Place] | None = None
    """Only the faults of these launches concern the document. With None, all do."""
    rules: frozenset[str] = frozenset(TRIGGERS)
    """It is asked about these."""

    def concerns_document(self, rule: str, problem: Problem) -> bool:
        if self.launches is None:
            return True
        # What that file sends or sets under its own guard is no concern of an importer.
        if TRIGGERS[rule].follows_imports and under_main_guard(problem.node):
            return False
        return any(place_of(launch.call) in self.launches for launch in problem.launches)


@fact
def other_files(program: Program) -> list[OtherFile]:
    """Returns those that the run does not check anyway."""
    places: dict[Module, set[Place]] = {}
    with_gaps: set[Module] = set()
    with suppress(OutOfStepsError):
        for launch in program.every_launch() if launching_elsewhere(program) else ():
            homes = [gap.home for gap in program.all_gaps(launch) if gap.home] if not launch.is_own else []
            with_gaps.update(homes)
            for module in (module_of(launch.call), *homes):
                places.setdefault(module, set()).add(place_of(launch.call))
    found = [OtherFile(_by_itself(program, script)) for script in _elsewhere(program, _started(program))]
    for module in _elsewhere(program, places):
        rules = _OWN_RULES | {"parent-only-global"} if module in with_gaps else _OWN_RULES
        found.append(OtherFile(_by_itself(program, module), frozenset(places[module]), rules))
    for launch in launches_left_to_others(program):
        found.append(OtherFile(_by_itself(program, module_of(launch.call)), frozenset([place_of(launch.call)])))
    return found


def _started(program: Program) -> list[Module]:
    if not may_start_scripts(program):
        return []
    from spawnfix.processes.command_scripts import started_scripts

    return started_scripts(program)


def launching_elsewhere(program: Program) -> list[Module]:
    """Returns the modules on the entry's way that may hold a launch, and that the run does not check."""
    return [each for each in _elsewhere(program, program.on_the_way) if each.mentions(*program.launchers.search_words)]


def _elsewhere(program: Program, modules: Iterable[Module]) -> list[Module]:
    project = program.project
    own = [module.document.path for module in project.own_modules]
    return [each for each in modules if each.document.path not in own and not project.is_checked_by_itself(each)]


def file_of(program: Program, node: ast.AST) -> Program | None:
    """Returns the entry of the other Python file in which a node stands, if it does stand in one."""
    if source_of(node).path == program.document.path or isinstance(node, Excerpt):
        return None
    return _by_itself(program, module_of(node))


@fact
def _by_itself(program: Program, module: Module) -> Program:
    return Program(program.project.with_document(module.document, program.project.files))


@fact
def launches_left_to_others(program: Program) -> list[Launch]:
    """Returns the launches that their own modules judge: a started script's, an import's, and those not followed."""
    found: list[Launch] = []
    for module in _elsewhere(program, _started(program)):
        with suppress(OutOfStepsError):
            found += _by_itself(program, module).every_launch()
    for module in _elsewhere(program, program.surroundings):
        with suppress(OutOfStepsError):
            if module.mentions(*program.launchers.search_words):
                found += _made_by_import(_by_itself(program, module))
    with suppress(OutOfStepsError):
        for module in launching_elsewhere(program):
            calls = [each.call for each in program.launch_calls(module) if may_come_to(program, each.call)]
            if places := [place_of(call) for call in calls if not is_judged_by_entry(program, call)]:
                found += [each for each in _by_itself(program, module).every_launch() if place_of(each.call) in places]
    return found


def _made_by_import(program: Program) -> Iterator[Launch]:
    for launch in program.launch_calls(program.main):
        if launch.starts_processes and any(not route.is_parent_only for route in program.routes(launch.call)):
            yield launch
