"""A worker that is called in the parent, as in `target=train(data)`."""

import ast
from functools import partial

from spawnfix.codemods.launch_arguments.faults import Fault
from spawnfix.cures.remedy import Fix, Remedy
from spawnfix.documents.edits import Edit
from spawnfix.editing.calls import add_argument
from spawnfix.editing.expressions import tuple_of
from spawnfix.editing.statements import replace
from spawnfix.editing.style import literal
from spawnfix.libraries.workers import RANK_NAMES
from spawnfix.processes.launches import Run, Send
from spawnfix.processes.signatures import Arity, argument_count, arity_of_callee
from spawnfix.program import Program
from spawnfix.syntax.nodes import arguments, has_unpacking, text

_TITLE = "Pass the function, not its result"


def called_worker(program: Program, run: Run, worker: ast.Call) -> Fault:
    outcome = "does nothing" if run.launch.launcher.is_one_process else "fails with `object is not callable`"
    sentence = (
        f"`{text(worker.func)}(...)` runs here in the parent, and the child, which gets only its result, {outcome}."
    )
    return Fault(worker, sentence, _remedy(program, run, worker))


def _remedy(program: Program, run: Run, worker: ast.Call) -> Remedy:
    send, name = run.send, text(worker.func)
    assert send.invocation is not None
    arity = arity_of_callee(program, worker, run.at)
    count = argument_count(program, send.invocation, run.at)
    can_move = _has_place_for_arguments(send, worker)
    if arity and count is not None and arity.accepts(count + len(worker.args)):
        if can_move or not arguments(worker):
            fix = Fix(_TITLE, partial(_uncalled, program, send, worker, worker.args))
            return Remedy(f"The fix passes `{name}` itself.", fix)
    elif arity and can_move and send.handover.passes_rank and _opens_with_rank(worker, arity):
        fix = Fix(_TITLE, partial(_uncalled, program, send, worker, worker.args[1:]))
        return Remedy(f"The fix passes `{name}` itself, and leaves the rank to the launcher.", fix)
    return Remedy(f"Pass `{name}` itself, and its arguments separately.")


def _has_place_for_arguments(send: Send, worker: ast.Call) -> bool:
    """Tells whether the launch can take the arguments of the worker's call, and is given none yet."""
    handover = send.handover
    if handover.maps or has_unpacking(worker) or send.argument(handover.arguments):
        return False
    if send.argument(handover.keywords) or (handover.passes_keywords and send.call.keywords):
        return False
    return not worker.keywords or handover.passes_keywords or handover.keywords is not None


def _opens_with_rank(worker: ast.Call, arity: Arity) -> bool:
    if not worker.args or not arity.names or not arity.accepts(len(worker.args)):
        return False
    return bool(RANK_NAMES.fullmatch(arity.names[0])) and stands_for_rank(worker.args[0], arity)


def stands_for_rank(value: ast.expr, arity: Arity) -> bool:
    """Tells whether an argument is 0, or a variable that is named as the worker's first parameter is."""
    match value:
        case ast.Constant(value=int(number)):
            return number == 0 and not isinstance(number, bool)
        case ast.Name(id=name):
            return (name,) == arity.names[:1]
    return False


def _uncalled(program: Program, send: Send, worker: ast.Call, values: list[ast.expr]) -> list[Edit]:
    handover, name = send.handover, text(worker.func)
    written = [text(value) for value in values]
    if handover.rest is not None:
        added = [text(keyword) for keyword in worker.keywords]
        return [replace(worker, ", ".join([name, *written])), *_add(send.call, added)]
    added = []
    if values and handover.arguments:
        added.append(f"{handover.arguments[0]}={tuple_of(written)}")
    if worker.keywords and handover.keywords:
        pairs = [f"{literal(program.main, each.arg or '')}: {text(each.value)}" for each in worker.keywords]
        added.append(f"{handover.keywords[0]}={{{', '.join(pairs)}}}")
    return [replace(worker, name), *_add(send.call, added)]


def _add(call: ast.Call, written: list[str]) -> list[Edit]:
    """Adds the arguments on one line."""
    return add_argument(call, ", ".join(written)) if written else []
