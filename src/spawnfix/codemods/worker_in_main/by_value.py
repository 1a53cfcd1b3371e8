"""The by-value strategy: no code moves, and cloudpickle sends it to each process as that starts."""

import ast
from collections.abc import Iterator

from spawnfix.codemods.worker_in_main import machinery
from spawnfix.codemods.worker_in_main.handover_lines import Need, place_lines, write_lines
from spawnfix.codemods.worker_in_main.library_settings import settings_snippet
from spawnfix.codemods.worker_in_main.picklability import match_contexts
from spawnfix.codemods.worker_in_main.units import first_name
from spawnfix.cures.remedy import Fix
from spawnfix.documents.edits import NewCell, Step
from spawnfix.editing.style import definition_gap, free_name
from spawnfix.processes.gaps.notebook import definitions_needed, variables_sent
from spawnfix.processes.handed import handover_calls, starting_statements
from spawnfix.processes.launches import Launch, Run
from spawnfix.program import Program
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import source_of, start, statement_of


def by_value_fix(program: Program, cured: list[Launch], *, safe: bool) -> Fix:
    return Fix("Send the notebook's code by value", lambda: _steps(program, cured), safe)


def _steps(program: Program, cured: list[Launch]) -> Iterator[Step]:
    lines_by_function = handover_calls(program)
    existing = next((function for function in lines_by_function if module_of(function) is program.main), None)
    # The first fix also keeps its lines from reaching the launches that it does not cure.
    needs = _needs(program, cured, with_others=existing is None)
    first = min((statement for statement, need in needs.items() if need.names), key=start)
    if existing and start(existing) < start(first):
        function, calls = first_name(statement_of(existing)), lines_by_function[existing]
    else:
        function, calls = free_name(program.main, "inherit"), []
        yield NewCell(program.document.path, source_of(first).cell, _cell(program, cured, function))
    yield from write_lines(place_lines(needs, {}, calls), function)
    for launch in cured:
        yield from match_contexts(program, launch)


def _needs(program: Program, cured: list[Launch], *, with_others: bool) -> dict[ast.stmt, Need]:
    found: dict[ast.stmt, Need] = {}
    for launch in program.launches():
        if launch not in cured and not (with_others and launch.imports_main):
            continue
        for statement, runs in starting_statements(launch, at_creation=False).items():
            names = _names_for(runs) if launch in cured else set()
            found[statement] = found.get(statement, Need()) | Need.of_launch(names)
    return found


def _names_for(runs: list[Run]) -> set[str]:
    names: set[str] = set()
    for run in runs:
        for definition in definitions_needed(run):
            # A function named `_` travels inside what it is registered with, and any cell may reuse that name.
            if first_name(definition) != "_" or definition in run.sent.certain:
                names.add(first_name(definition))
        names.update(binding.name for binding, _ in variables_sent(run))
    return names


def _cell(program: Program, cured: list[Launch], function: str) -> str:
    parts = [machinery.inherit(program).written(program.main, {"inherit": function})]
    if settings := settings_snippet(program, cured):
        parts = ["import multiprocessing", *parts, settings.written(program.main, {})]
    return definition_gap(program.main).join(parts)
