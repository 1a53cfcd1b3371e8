"""Plans the module strategy: the worker, and all that it needs, move to a module that the children can import."""

import ast
from dataclasses import dataclass

from spawnfix.codemods.worker_in_main.handover_lines import Line
from spawnfix.codemods.worker_in_main.launch_gaps import LaunchGaps
from spawnfix.codemods.worker_in_main.layout import WorkerModule, lay_out
from spawnfix.codemods.worker_in_main.module_text import free_module_names
from spawnfix.codemods.worker_in_main.move_blockers import blockers_of_any_layout, blockers_of_layout
from spawnfix.codemods.worker_in_main.name_resolution import NameResolution
from spawnfix.codemods.worker_in_main.share_lines import share_lines
from spawnfix.cures.remedy import BlockedError
from spawnfix.processes.launches import Launch
from spawnfix.program import Program


@dataclass(frozen=True, eq=False)
class Move:
    group: list[LaunchGaps]
    modules: list[WorkerModule]
    names: dict[WorkerModule, str]
    lines: dict[WorkerModule, list[Line]]
    """These `share` lines hand values to each module."""
    shares_computed_values: bool
    """Some of those values are no constants, so moving the constants would not spare the lines."""

    @property
    def launches(self) -> list[Launch]:
        return [faulty.launch for faulty in self.group]

    @property
    def moved(self) -> list[ast.stmt]:
        found = []
        for module in self.modules:
            found += module.statements
        return found

    @property
    def sharing(self) -> list[WorkerModule]:
        """These modules are handed values."""
        return [module for module in self.modules if self.lines[module]]


def plan_move(program: Program, group: list[LaunchGaps]) -> Move:
    """Returns the simplest move that cures all these launches, or raises BlockedError.

    Constants move with the code. But where values are handed over anyway, they stay where they were written.
    """
    try:
        staying = _plan(program, group, move_constants=False)
    except BlockedError:
        return _plan(program, group, move_constants=True)
    if not staying.sharing or (len(staying.modules) == 1 and staying.shares_computed_values):
        return staying
    try:
        moving = _plan(program, group, move_constants=True)
    except BlockedError:
        return staying
    if len(moving.modules) <= len(staying.modules) and len(moving.sharing) < len(staying.sharing):
        return moving
    return staying


def _plan(program: Program, group: list[LaunchGaps], *, move_constants: bool) -> Move:
    names = NameResolution(program, group, move_constants=move_constants)
    if blocker := next(blockers_of_any_layout(names, group), None):
        raise BlockedError(blocker)
    modules = lay_out(names)
    if blocker := next(blockers_of_layout(names, group, modules), None):
        raise BlockedError(blocker)
    lines = {module: share_lines(names, module) for module in modules}
    shared: set[str] = set()
    for module in modules:
        for line in lines[module]:
            shared |= line.need.names
    return Move(group, modules, _file_names(program, modules), lines, bool(shared - names.constants_left))


def _file_names(program: Program, modules: list[WorkerModule]) -> dict[WorkerModule, str]:
    free = free_module_names(program)
    names = {}
    for module in modules:
        if module.existing and module.existing.path:
            names[module] = module.existing.path.stem
        else:
            names[module] = next(free)
    return names
