"""The user's other files that may hold a fault of this document: the scripts that it starts, its launches' homes."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from spawnfix.codemods.rule import Problem
from spawnfix.engine.places import Place, place_of
from spawnfix.processes.launches import Launch
from spawnfix.program import Program
from spawnfix.project.entry import OutOfStepsError
from spawnfix.syntax.facts import fact
from spawnfix.syntax.module import Module, module_of
from spawnfix.syntax.nodes import function_of, outermost_code

FOLLOWING_RULES = frozenset(
    {"start-method-twice", "stdout-clobber", "notebook-tqdm", "unpicklable-worker", "missing-main-guard"}
    | {"worker-in-main", "parent-only-global", "device-before-fork"}
)
"""These judge a launch in another module from the entry. The others read a launch in its own module alone."""


@dataclass(frozen=True)
class OtherFile:
    program: Program
    launches: frozenset[Place] | None = None
    """Only the faults of these launches concern the document. With None, all do."""
    has_gap: bool = False
    """One of its functions changes a global and then launches, whoever calls it."""

    def answers_for(self, rule: str) -> bool:
        if self.launches is None or rule not in FOLLOWING_RULES:
            return True
        if rule == "missing-main-guard":
            return any(place_of(launch.call) in self.launches for launch in _made_by_import(self.program))
        return self.has_gap and rule == "parent-only-global"

    def concerns_document(self, rule: str, problem: Problem) -> bool:
        if self.launches is None:
            return True
        if rule == "parent-only-global" and not outermost_code(problem.node):
            return False
        return any(place_of(launch.call) in self.launches for launch in problem.launches)


@fact
def other_files(program: Program) -> list[OtherFile]:
    """Returns those that the run does not check anyway."""
    project = program.project
    places: dict[Module, set[Place]] = {}
    with_gaps: set[Module] = set()
    with suppress(OutOfStepsError):
        for launch in (*launches_at_import(program), *program.every_launch()):
            gaps = program.all_gaps(launch) if not launch.is_own else []
            homes = {gap.home for gap in gaps if gap.home}
            with_gaps |= homes
            for module in (module_of(launch.call), *sorted(homes, key=lambda home: str(home.path))):
                places.setdefault(module, set()).add(place_of(launch.call))
    found = []
    for module, launches in places.items():
        if module not in project.own_modules and not project.is_checked_by_itself(module):
            found.append(OtherFile(_by_itself(program, module), frozenset(launches), module in with_gaps))
    return found


def _by_itself(program: Program, module: Module) -> Program:
    return Program(program.project.with_document(module.document, program.project.files))


@fact
def launches_at_import(program: Program) -> list[Launch]:
    """Returns the launches that the modules which the entry imports make at their top level."""
    found: list[Launch] = []
    for module in program.project.imports_of(program.main):
        is_elsewhere = module not in program.project.own_modules and not program.project.is_checked_by_itself(module)
        if is_elsewhere and module.mentions(*program.launchers.search_words):
            found += _made_by_import(_by_itself(program, module).alone)
    return found


def _made_by_import(program: Program) -> Iterator[Launch]:
    for launch in program.every_launch():
        routes = program.routes(launch.call)
        if any(not route.is_main_only and function_of(route.first) is None for route in routes):
            yield launch
