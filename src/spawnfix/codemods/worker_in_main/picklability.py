"""What holds for every child that starts afresh, whichever strategy brings it the code."""

import ast
from collections.abc import Iterator

from spawnfix.codemods.worker_in_main import blockers
from spawnfix.codemods.worker_in_main.launch_gaps import LaunchGaps
from spawnfix.codemods.worker_in_main.units import first_name
from spawnfix.cures.contexts import make_in_context
from spawnfix.cures.remedy import Blocker
from spawnfix.documents.edits import Edit
from spawnfix.documents.syntax import MagicCall
from spawnfix.libraries.launchers import Start
from spawnfix.libraries.tensors import BUFFER_VIEWS
from spawnfix.processes.gaps.locks import made_for_fork
from spawnfix.processes.gaps.notebook import definitions_needed, variables_sent
from spawnfix.processes.launches import Launch, Run
from spawnfix.processes.pickling import what_cannot_travel
from spawnfix.processes.primitives import is_shared
from spawnfix.program import Program
from spawnfix.semantics.contents import Contents
from spawnfix.syntax.flow import live
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import argument, arguments, has_magic, name_of, start, text, walk


def fresh_process_blocker(program: Program, faulty: LaunchGaps) -> Blocker | None:
    """Returns why only a fork can give the children what they need, if that is so."""
    for run in faulty.launch.runs:
        for search in (_ipython_syntax, _unpicklable_values, _bound_after_pool):
            if blocker := next(search(program, run), None):
                return blocker
    return None


def _ipython_syntax(program: Program, run: Run) -> Iterator[Blocker]:
    for needs in run.needs:
        for code in needs.code:
            if module_of(code) is program.main and has_magic(code):
                line = next((node for node in walk(code) if isinstance(node, MagicCall)), code)
                yield blockers.ipython_syntax(name_of(code), line)


def _unpicklable_values(program: Program, run: Run) -> Iterator[Blocker]:
    for binding, held in variables_sent(run):
        if what := _unpicklable(program, held, run) or _shared_view(program, binding.value):
            yield blockers.unpicklable(binding.name, binding.node, what)
    if run.send.handover.maps:
        return
    for given in (*run.send.functions, *run.send.data):
        values = given.elts if isinstance(given, ast.Tuple) else [given]
        for value in values:
            if what := _unpicklable(program, program.contents([value], run.at), run):
                yield blockers.unpicklable(text(value).partition("\n")[0], value, what)


def _unpicklable(program: Program, held: Contents, run: Run) -> str | None:
    found = what_cannot_travel(program, held.certain, run.at)
    return found[1] if found else None


def _shared_view(program: Program, value: ast.expr | None) -> str | None:
    """Returns what the value is, in words, if pickle would copy it and so lose what the children write to it."""
    if value is None:
        return None
    for call in walk(value):
        if not isinstance(call, ast.Call):
            continue
        name = program.qualified_name(call.func)
        if name == "numpy.memmap" and program.constant(argument(call, "mode", 2)) not in ("r", "c"):
            return "a writable memory map"
        if name in BUFFER_VIEWS and _holds_shared_memory(program, program.contents(arguments(call))):
            return "a view of shared memory"
    return None


def _holds_shared_memory(program: Program, held: Contents) -> bool:
    calls = [item for item in held.possible if isinstance(item, ast.Call)]
    return any("multiprocessing" in program.qualified_name(call.func) or is_shared(program, call) for call in calls)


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


def by_value_blocker(program: Program, faulty: LaunchGaps) -> Blocker | None:
    """Returns why cloudpickle cannot serve. It sends every global that is read, even one that a child replaces."""
    if blocker := worker_module_blocker(faulty):
        return blocker
    for run in faulty.launch.runs:
        for binding, held in variables_sent(run, even_replaced=True):
            if what := _unpicklable(program, held, run):
                return blockers.unpicklable(binding.name, binding.node, what)
    return None


def items_sent(launch: Launch) -> set[ast.AST]:
    """Returns all that may go to the children, in the launch's arguments and in the variables that they read."""
    items: set[ast.AST] = set()
    for run in launch.runs:
        items |= run.sent.possible
        for _, held in variables_sent(run):
            items |= held.possible
    return items


def match_contexts(program: Program, launch: Launch) -> list[Edit]:
    """Returns the edits that take queues and locks from the launch's own context, as fresh children need them."""
    makers = made_for_fork(program, items_sent(launch))
    for run in launch.runs:
        for needs in run.needs:
            # The children's own code has to stay as it is.
            makers = [maker for maker in makers if not needs.covers(maker)]
    edits: list[Edit] = []
    for maker in makers:
        edits += make_in_context(program, maker, launch.method)
    return edits
