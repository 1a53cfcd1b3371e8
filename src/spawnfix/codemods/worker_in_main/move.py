"""Plans the module strategy: the worker, and all that it needs, move to a module that the children can import."""

import ast
from dataclasses import dataclass
from functools import cached_property

from spawnfix.codemods.worker_in_main.handover import Handover, helper_handover, plain_handover
from spawnfix.codemods.worker_in_main.launch_gaps import LaunchGaps
from spawnfix.codemods.worker_in_main.layout import WorkerModule, lay_out
from spawnfix.codemods.worker_in_main.module_names import module_names
from spawnfix.codemods.worker_in_main.move_blockers import blockers_of_any_layout, blockers_of_layout
from spawnfix.codemods.worker_in_main.name_resolution import NameResolution
from spawnfix.codemods.worker_in_main.sections import untidy_parts
from spawnfix.cures.remedy import BlockedError
from spawnfix.processes.launches import Launch
from spawnfix.program import Program


@dataclass(frozen=True, eq=False)
class Move:
    group: list[LaunchGaps]
    modules: list[WorkerModule]
    handover: Handover
    program: Program

    @cached_property
    def names(self) -> dict[WorkerModule, str]:
        return module_names(self.program, self.modules, self.group)

    @property
    def launches(self) -> list[Launch]:
        return [faulty.launch for faulty in self.group]

    @property
    def moved(self) -> list[ast.stmt]:
        found = []
        for module in self.modules:
            found += module.statements
        return found


def clean_move(program: Program, group: list[LaunchGaps]) -> Move:
    """Returns the move that an author would make, with no helper, or raises BlockedError."""
    names, modules = _lay_out(program, group, by_section=True)
    if blocker := next(untidy_parts(names, modules), None):
        raise BlockedError(blocker)
    return Move(group, modules, plain_handover(names, group, modules), program)


def any_move(program: Program, group: list[LaunchGaps]) -> Move:
    """Returns the tidiest move that there is, with the helper for what cannot be passed, or raises BlockedError."""
    try:
        names, modules = _lay_out(program, group, by_section=True)
        is_tidy = next(untidy_parts(names, modules), None) is None
    except BlockedError:
        is_tidy = False
    if not is_tidy:
        names, modules = _lay_out(program, group, by_section=False)
    try:
        handover = plain_handover(names, group, modules)
    except BlockedError:
        handover = helper_handover(names, group, modules)
    return Move(group, modules, handover, program)


def move_to_script(program: Program, faulty: LaunchGaps) -> Move:
    """Returns the move to one file that needs nothing of the running notebook, or raises BlockedError."""
    names, modules = _lay_out(program, [faulty], by_section=False, move_constants=True)
    return Move([faulty], modules, plain_handover(names, [faulty], modules), program)


def _lay_out(
    program: Program, group: list[LaunchGaps], *, by_section: bool, move_constants: bool = False
) -> tuple[NameResolution, list[WorkerModule]]:
    names = NameResolution(program, group, move_constants=move_constants)
    if blocker := next(blockers_of_any_layout(names, group), None):
        raise BlockedError(blocker)
    modules = lay_out(names, by_section=by_section)
    if blocker := next(blockers_of_layout(names, group, modules), None):
        raise BlockedError(blocker)
    return names, modules
