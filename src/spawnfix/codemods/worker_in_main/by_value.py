"""The by-value strategy: no code moves; cloudpickle sends it to each process as that starts."""

import ast
from collections.abc import Iterator

from spawnfix.codemods.worker_in_main import machinery
from spawnfix.codemods.worker_in_main.handover import (
    Need,
    handover_calls,
    place_lines,
    starting_statements,
    write_lines,
)
from spawnfix.codemods.worker_in_main.library_state import settings_snippet
from spawnfix.codemods.worker_in_main.stranded import (
    Stranded,
    definitions_needed,
    variables_sent,
)
from spawnfix.codemods.worker_in_main.travel import match_contexts
from spawnfix.codemods.worker_in_main.units import defined_name
from spawnfix.cures.remedy import Fix
from spawnfix.documents.edits import NewCell, Step
from spawnfix.editing.style import definition_gap, free_name
from spawnfix.old import launches, program_of
from spawnfix.processes.launches import Launch, Run
from spawnfix.program import Program
from spawnfix.syntax.nodes import source_of, start, statement_of


def plan_by_value(notebook: Program, group: list[Stranded], *, safe: bool) -> Fix:
    return Fix("Send the notebook's code by value", lambda: _steps(notebook, [s.launch for s in group]), safe)


def _steps(notebook: Program, cured: list[Launch]) -> Iterator[Step]:
    needs: dict[ast.stmt, Need] = {}
    existing = [(f, calls) for f, calls in handover_calls(notebook).items() if program_of(f) is notebook]
    for launch in launches(notebook):
        if launch.imports_main and (launch in cured or not existing):
            for statement, runs in starting_statements(launch, at_creation=False).items():
                names = frozenset(name for run in runs for name in _names(run) if launch in cured)
                needs[statement] = needs.get(statement, Need()) | Need(names, frozenset([names]))
    first = min((statement for statement, need in needs.items() if need.names), key=start)
    if existing and start(existing[0][0]) < start(first):
        function, calls = defined_name(statement_of(existing[0][0])), existing[0][1]
    else:
        function, calls = free_name(notebook, "inherit"), []
        yield NewCell(notebook.document.path, source_of(first).cell, _cell(notebook, cured, function))
    yield from write_lines(place_lines(needs, {}, calls), function)
    for launch in cured:
        yield from match_contexts(launch)


def _names(run: Run) -> set[str]:
    return {*map(defined_name, definitions_needed(run)), *(binding.name for binding, _ in variables_sent(run))}


def _cell(notebook: Program, cured: list[Launch], function: str) -> str:
    parts = [machinery.inherit(notebook).written(notebook, {"inherit": function})]
    if settings := settings_snippet(cured):
        parts = ["import multiprocessing", *parts, settings.written(notebook, {})]
    return definition_gap(notebook).join(parts)
