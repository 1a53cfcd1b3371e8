"""The code that gives fresh children what a fork would inherit inside libraries: seeds, settings and own tensors."""

import ast
from dataclasses import dataclass

from spawnfix.codemods.worker_in_main.doubts import unknown_values
from spawnfix.codemods.worker_in_main.machinery import SETTINGS, Snippet
from spawnfix.editing.imports import import_line
from spawnfix.editing.style import indent_unit, literal
from spawnfix.processes.gaps.library_state import Logger, Patch, Setting, StateGap
from spawnfix.processes.gaps.notebook import variables_sent
from spawnfix.processes.launches import Launch
from spawnfix.processes.tensors import may_hold_tensors, uses_torch, writes_in_place
from spawnfix.program import Program


@dataclass(frozen=True)
class _Carrier:
    """The code that carries one setting over."""

    import_line: str
    getter: list[str]
    """These lines are one expression, which the parent evaluates."""
    setter: list[str]
    """The child runs these lines."""


def settings_snippet(program: Program, launches: list[Launch]) -> Snippet | None:
    """Returns the class that closes the launches' gaps of library state, if they have any."""
    carriers: list[_Carrier] = []
    for launch in launches:
        for gap in program.gaps(launch):
            if isinstance(gap, StateGap):
                carrier = _carrier(program, gap.setting, f"state[{len(carriers)}]")
                if all(carrier.getter != other.getter for other in carriers):
                    carriers.append(carrier)
    if not carriers:
        return None
    getters, setters = [], []
    for carrier in carriers:
        getters += [*carrier.getter[:-1], f"{carrier.getter[-1]},"]
        setters += carrier.setter
    imports = sorted({carrier.import_line for carrier in carriers})
    unit = indent_unit(program.main)
    in_method, in_list = f"\n{unit * 2}", f"\n{unit * 3}"
    slots = (in_method.join(imports), in_list.join(getters), in_method.join(setters))
    return Snippet(SETTINGS.imports, SETTINGS.code, slots)


def _carrier(program: Program, setting: Setting, value: str) -> _Carrier:
    """Returns the code for one setting. The child finds the getter's result under `value`."""
    if isinstance(setting, Logger):
        return _logger_carrier(program, setting.logger_name, value)
    if isinstance(setting, Patch):
        target = ast.unparse(setting.target)
        return _Carrier(import_line(setting.imported), [target], [f"{target} = {value}"])
    return _Carrier(f"import {setting.module}", [setting.getter], [setting.setter.format(value)])


def _logger_carrier(program: Program, name: str, value: str) -> _Carrier:
    """Returns code that makes a logger's file and stream handlers again."""
    notebook, unit = program.main, indent_unit(program.main)
    logger = f"logging.getLogger({literal(notebook, name) if name else ''})"
    getter = [
        f"[{logger}.level] + [",
        f"{unit}(vars(h).get({literal(notebook, 'baseFilename')}), h.level, h.formatter) for h in {logger}.handlers",
        "]",
    ]
    setter = [
        f"{logger}.setLevel({value}[0])",
        f"for path, level, formatter in {value}[1:]:",
        f"{unit}handler = logging.FileHandler(path) if path else logging.StreamHandler()",
        f"{unit}handler.setLevel(level)",
        f"{unit}handler.setFormatter(formatter)",
        f"{unit}{logger}.addHandler(handler)",
    ]
    return _Carrier("import logging", getter, setter)


def may_share_tensors(program: Program, launch: Launch) -> bool:
    """Tells whether children that write to tensors start with some, which torch would put in memory common to all."""
    if launch.launcher.loads_data or not uses_torch(program):
        return False
    items: set[ast.AST] = set()
    nodes: set[ast.AST] = set()
    has_unknown_values = False
    for run in launch.runs:
        # A pool's task goes through a queue under fork too, so there its tensors are shared as well.
        if not run.send.is_task:
            items |= run.sent.possible
            has_unknown_values |= bool(unknown_values(run))
        for _, held in variables_sent(run):
            items |= held.possible
        for needs in run.needs:
            nodes.update(needs.nodes())
    may_get_tensors = has_unknown_values or any(may_hold_tensors(program, item) for item in items)
    return may_get_tensors and any(writes_in_place(program, node) for node in nodes)
