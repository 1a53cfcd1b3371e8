"""What holds for every child that starts afresh, whichever strategy brings it the code."""

import ast
from collections.abc import Callable, Iterator

from spawnfix.codemods.worker_in_main import blockers
from spawnfix.codemods.worker_in_main.launch_gaps import LaunchGaps
from spawnfix.codemods.worker_in_main.units import first_name
from spawnfix.cures.remedy import Blocker
from spawnfix.documents.syntax import MagicCall
from spawnfix.libraries.launchers import Start
from spawnfix.processes.copies import Difference, Sent, Takes, arguments_sent, worst_difference
from spawnfix.processes.gaps.notebook import definitions_needed, variables_sent
from spawnfix.processes.launches import Launch, Run
from spawnfix.processes.pickling import what_cannot_travel
from spawnfix.program import Program
from spawnfix.syntax.flow import live
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import has_magic, name_of, start, text, walk


def fresh_process_blocker(program: Program, faulty: LaunchGaps) -> Blocker | None:
    """Returns why only a fork can give the children what they need, if that is so."""
    for run in faulty.launch.runs:
        for search in (_ipython_syntax, _unpicklable_values, _bound_after_pool):
            if blocker := next(search(program, run), None):
                return blocker
    return None


def late_binding_blocker(program: Program, faulty: LaunchGaps) -> Blocker | None:
    """Returns a name that comes too late for a pool's processes, even if they are forked."""
    return next((blocker for run in faulty.launch.runs for blocker in _bound_after_pool(program, run)), None)


def _ipython_syntax(program: Program, run: Run) -> Iterator[Blocker]:
    for needs in run.needs:
        for code in needs.code:
            if module_of(code) is program.main and has_magic(code):
                line = next((node for node in walk(code) if isinstance(node, MagicCall)), code)
                yield blockers.ipython_syntax(name_of(code), line)


def _unpicklable_values(program: Program, run: Run) -> Iterator[Blocker]:
    difference = worst_difference(_values_sent(run))
    if difference and difference.takes is Takes.FORK:
        yield blockers.unpicklable(difference.name, difference.node, difference.what)
    if run.send.is_queued and not run.send.handover.maps:
        for given in (*run.send.functions, *run.send.data):
            for value in given.elts if isinstance(given, ast.Tuple) else [given]:
                if found := what_cannot_travel(program, program.contents([value], run.at).certain, run.at):
                    yield blockers.unpicklable(text(value).partition("\n")[0], value, found[1])


def _values_sent(run: Run) -> list[Sent]:
    return [*(Sent.of_variable(binding, held, run) for binding, held in variables_sent(run)), *arguments_sent(run)]


def difference_after_move(launch: Launch, moves: Callable[[ast.AST], bool]) -> Difference | None:
    """Returns what plain pickle would get wrong about the values that a launch needs, once its code is in a module."""
    values = [sent for run in launch.runs for sent in _values_sent(run)]
    return worst_difference(sent for sent in values if not (isinstance(sent.node, ast.Name) and moves(sent.node)))


def _bound_after_pool(program: Program, run: Run) -> Iterator[Blocker]:
    """Yields the names that a task needs, and that the notebook first binds after the pool's processes have started."""
    started = run.starts[0]
    if run.launch.launcher.start is not Start.CALL or started is run.at:
        return
    notebook = program.index.globals
    needed: list[tuple[str, ast.AST]] = [(first_name(each), each) for each in definitions_needed(run)]
    for read in program.needs(run.at, run.sent.code).reads:
        for binding in read.bindings:
            if binding.scope is notebook and not binding.is_outer_write:
                needed.append((binding.name, binding.node))
    for name, node in needed:
        if start(node) > start(started) and not live(notebook, name, started):
            yield blockers.bound_after_pool(name, node)


def worker_module_blocker(faulty: LaunchGaps) -> Blocker | None:
    """Returns a name that a worker module lacks. Its code sees only its own names, even forked or sent by value."""
    for gap in faulty.gaps:
        if gap.read:
            return blockers.depends_on(gap.name, gap.node, "a name of the notebook that cannot move")
    return None
