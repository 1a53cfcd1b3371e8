"""A notebook's sections, which its prose sets apart, and whether a move leaves them as their reader knows them."""

import ast
from collections.abc import Iterator

from spawnfix.codemods.worker_in_main import blockers
from spawnfix.codemods.worker_in_main.layout import WorkerModule, section_of
from spawnfix.codemods.worker_in_main.name_resolution import NameResolution
from spawnfix.codemods.worker_in_main.units import definitions_in, first_name
from spawnfix.cures.remedy import Blocker
from spawnfix.processes.gaps.notebook import notebook_definitions
from spawnfix.syntax.nodes import start

_MOST_MODULES = 4


def untidy_parts(names: NameResolution, modules: list[WorkerModule]) -> Iterator[Blocker]:
    """Yields what would work, but is not what the notebook's author would do."""
    program = names.program
    new = [module for module in modules if not module.existing]
    if len(new) > _MOST_MODULES:
        yield Blocker(f"the code would need {len(new)} modules")
    for module in modules:
        for unit in sorted(module.statements, key=start):
            if _is_setting(names, unit):
                yield blockers.would_move_setting(first_name(unit), unit)
            if section_of(program, unit) != section_of(program, module.anchor):
                yield blockers.would_leave_section(first_name(unit), unit)


def _is_setting(names: NameResolution, unit: ast.stmt) -> bool:
    if definitions_in(unit) or unit in names.own_constants or not isinstance(unit, ast.Assign | ast.AnnAssign):
        return False
    return (
        unit.value is not None
        and not isinstance(unit.value, ast.Lambda)
        and not notebook_definitions(names.program, [unit.value])
    )
