"""Values that an earlier fix passes to a worker module, and that code which was added since would get too old."""

import ast
import re
from collections.abc import Iterator
from functools import partial

from spawnfix.codemods.rule import Problem
from spawnfix.codemods.worker_in_main.notebook_use import reads_in_kernel
from spawnfix.cures.passing import setter_before_start
from spawnfix.cures.remedy import Fix
from spawnfix.editing.statements import insert_before
from spawnfix.program import Program
from spawnfix.syntax.flow import live
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import start, statement_of, where

_INITIALIZER = re.compile(r"set_\w+|init_worker(_\d+)?")


def stale_values(program: Program) -> Iterator[Problem]:
    if program.worker_modules():
        for binding in program.index.imports:
            if _INITIALIZER.fullmatch(binding.name):
                for behind in program.imported_bindings(binding):
                    function = behind.node
                    is_moved = module_of(function) in program.worker_modules().values()
                    if is_moved and isinstance(function, ast.FunctionDef) and (names := _names_set(program, function)):
                        yield from _in_own_calls(program, function, binding.name, names)
                        yield from _in_launches(program, function, names)


def _names_set(program: Program, function: ast.FunctionDef) -> list[str]:
    """Returns the globals that an initializer of ours sets, if the notebook has variables of all those names."""
    match function.body:
        case [ast.Global(names=names), *rest] if len(rest) == len(names):
            is_plain = all(isinstance(each, ast.Assign) and isinstance(each.value, ast.Name) for each in rest)
            return names if is_plain and all(program.index.globals.all(name) for name in names) else []
    return []


def _in_own_calls(program: Program, function: ast.FunctionDef, called: str, names: list[str]) -> Iterator[Problem]:
    """Yields the first statement that runs the module's code, after each time that one of the values was set."""
    home, notebook = module_of(function), program.index.globals
    calls = [start(call) for call in program.index.calls[called]]
    for statement in program.index.statements:
        graph = program.graph_at(statement, True)
        reads = [read.name for read in reads_in_kernel(program, statement) if module_of(read.name) is home]
        for name in sorted({read.id for read in reads if read.id in names and graph.runs(read)}):
            last_set = max((binding.position for binding in live(notebook, name, statement)), default=None)
            if last_set is None or any(last_set <= call <= start(statement) for call in calls):
                continue
            line = f"{called}({', '.join(names)})"
            message = f"The worker's module reads `{name}` here, and has not been given its present value."
            fix = Fix(f"Call {called} first", partial(insert_before, statement, line))
            can_call = all(live(notebook, each, statement) for each in names)
            yield Problem(statement, f"{message} `{line}` gives it that.", fix if can_call else None)
            calls.append(start(statement))
            break


def _in_launches(program: Program, function: ast.FunctionDef, names: list[str]) -> Iterator[Problem]:
    for launch in program.launches():
        given = launch.argument(launch.launcher.initializer)
        if given is None or function not in program.code_behind(given):
            continue
        for name in names:
            if setter := setter_before_start(program, launch, [each.node for each in program.index.globals.all(name)]):
                message = (
                    f"This sets `{name}` again, but the {launch.launcher.label} at {where(launch.call)} keeps the value"
                    f" that it was given for its children. Make it again below this line."
                )
                yield Problem(statement_of(setter), message, None, (launch,))
