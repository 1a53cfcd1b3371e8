"""What holds for every child that starts afresh, whichever strategy brings it the code."""

import ast
from collections.abc import Iterator

from spawnfix.codemods.worker_in_main.blockers import BlockedError, Reason
from spawnfix.codemods.worker_in_main.handover import handed_over
from spawnfix.codemods.worker_in_main.stranded import (
    Stranded,
    definitions_needed,
    is_lent,
    variables_sent,
)
from spawnfix.codemods.worker_in_main.units import defined_name
from spawnfix.cures.contexts import make_in_context
from spawnfix.documents.edits import Edit
from spawnfix.documents.syntax import MagicCall
from spawnfix.libraries.launchers import MULTIPROCESSING
from spawnfix.old import constant, contents, default_method, program_of, qualified_name, reach
from spawnfix.processes.launches import Launch, Run
from spawnfix.processes.pickling import what_cannot_travel
from spawnfix.processes.primitives import lock_made
from spawnfix.semantics.contents import Contents
from spawnfix.syntax.flow import live
from spawnfix.syntax.nodes import argument, arguments, has_magic, name_of, root_name, start, text


def check_travel(stranded: Stranded) -> None:
    """Raises BlockedError if only a fork can give the children what they need."""
    for run in stranded.launch.runs:
        for found in run.reaches:
            for code in found.code:
                if program_of(code).in_kernel and has_magic(code):
                    line = next((node for node in ast.walk(code) if isinstance(node, MagicCall)), code)
                    raise BlockedError(Reason.IPYTHON, line, name_of(code))
        for binding, held in variables_sent(run):
            if kind := _unpicklable(held, run) or _shared_view(binding.value):
                raise BlockedError(Reason.UNPICKLABLE, binding.node, binding.name, kind)
        for value in _arguments(run):
            if not run.send.launch.takes_iterables(run.send) and (kind := _unpicklable(contents([value], run.at), run)):
                raise BlockedError(Reason.UNPICKLABLE, value, text(value).partition("\n")[0], kind)
        _check_pool_order(run)


def _arguments(run: Run) -> list[ast.expr]:
    values = [*run.send.functions, *run.send.data]
    return [part for value in values for part in (value.elts if isinstance(value, ast.Tuple) else [value])]


def _unpicklable(held: Contents, run: Run) -> str | None:
    found = what_cannot_travel(held.certain, run.at, seen_from=run.send.call)
    return found[1] if found else None


def _shared_view(value: ast.expr | None) -> str | None:
    """Such an array can be pickled, but as a copy: what the children write to it would be lost."""
    for call in (node for node in ast.walk(value) if isinstance(node, ast.Call)) if value else ():
        name = qualified_name(call.func)
        if name == "numpy.memmap" and constant(argument(call, "mode", 2)) not in ("r", "c"):
            return "a writable memory map"
        if name in ("numpy.frombuffer", "numpy.ndarray", "numpy.ctypeslib.as_array", "torch.frombuffer"):
            made = contents(arguments(call), None).possible
            if any(isinstance(item, ast.Call) and "multiprocessing" in qualified_name(item.func) for item in made):
                return "a view of shared memory"
    return None


def _check_pool_order(run: Run) -> None:
    started = run.starts[0]
    if run.send.launch.launcher.family != "pool" or started is run.at:
        return
    scope = program_of(run.send.call).index.globals
    found = reach(run.sent, run.at)
    needed: list[tuple[str, ast.AST]] = [(defined_name(d), d) for d in definitions_needed(run)]
    needed += [
        (b.name, b.node) for read in found.reads for b in read.bindings if b.scope is scope and not b.is_outer_write
    ]
    for name, node in needed:
        if start(node) > start(started) and not live(scope, name, started):
            raise BlockedError(Reason.POOL_FIRST, node, name)


def locks_sent(launch: Launch) -> Iterator[ast.Call]:
    """The calls that make the queues, locks and shared values which go to the children."""
    for run in launch.runs:
        for held in (run.sent, *(value for _, value in variables_sent(run))):
            for item in sorted(held.possible, key=start):
                if isinstance(item, ast.Call) and lock_made(item):
                    yield item


def match_contexts(launch: Launch) -> list[Edit]:
    """A lock of the fork context cannot go to a spawned process, so such locks are made by the launch's context."""
    program = program_of(launch.call)
    edits: list[Edit] = []
    for call in dict.fromkeys(locks_sent(launch)):
        module = qualified_name(call.func).rpartition(".")[0]
        is_own = program_of(call) is program and not launch.reaches(call) and root_name(call.func)
        if is_own and module in MULTIPROCESSING and default_method(program, call).name == "fork":
            edits += make_in_context(call, launch.method)
    return edits


def check_modules_served(stranded: Stranded) -> None:
    """Code that is in a module already sees the module's names, even when it is forked or the rest goes by value."""
    notebook = program_of(stranded.call)
    for run in stranded.launch.runs:
        given = handed_over(run)
        for read in (read for found in run.reaches for read in found.reads):
            if is_lent(read, notebook) and read.name.id not in given:
                detail = "a name of the notebook that cannot move"
                raise BlockedError(Reason.UNKNOWN, read.bindings[0].node, read.name.id, detail)


def check_by_value(stranded: Stranded) -> None:
    """cloudpickle brings every global that the code reads, even one that the child would replace."""
    check_modules_served(stranded)
    for run in stranded.launch.runs:
        for binding, held in variables_sent(run, even_replaced=True):
            if kind := _unpicklable(held, run):
                raise BlockedError(Reason.UNPICKLABLE, binding.node, binding.name, kind)
