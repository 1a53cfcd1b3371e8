"""A worker that is given more or fewer arguments than it takes."""

import ast

from spawnfix.codemods.launch_arguments.called_worker import stands_for_rank
from spawnfix.codemods.launch_arguments.faults import Fault
from spawnfix.cures.remedy import Fix, Remedy
from spawnfix.documents.edits import Edit
from spawnfix.editing.calls import realign
from spawnfix.editing.definitions import with_first_parameter
from spawnfix.editing.expressions import tuple_of
from spawnfix.editing.statements import edit, replace
from spawnfix.libraries.workers import RANK_NAMES
from spawnfix.processes.launches import Run
from spawnfix.processes.signatures import Arity, argument_count, length_of, lengths_of
from spawnfix.program import Program
from spawnfix.syntax.functions import Routine, class_of_method
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import called_name, name_of, source_of, span, text, walk, where
from spawnfix.syntax.parts import EACH
from spawnfix.syntax.scopes import parameters


def wrong_count(program: Program, run: Run, arity: Arity, count: int) -> Fault:
    worker, function = run.send.functions[0], arity.function
    if count < arity.required:
        limit, error = arity.required, "missing … required positional argument"
        remedy = _spread_tuple(program, run, arity) or _spread_rows(program, run, arity)
    else:
        limit, error = len(arity.names), "takes … positional arguments but … were given"
        remedy = _make_room_for_rank(program, run, arity, count)
    takes = "1 argument" if limit == 1 else f"{limit} arguments"
    given = f"{count}, the rank first" if run.send.handover.passes_rank else str(count)
    sentence = f"`{name_of(function)}` ({where(function)}) takes {takes} and is given {given}: `{error}`."
    return Fault(worker, sentence, remedy or Remedy("Make its parameters and the launch's arguments agree."))


def _spread_tuple(program: Program, run: Run, arity: Arity) -> Remedy | None:
    """Mends `submit(work, (a, b))` and `submit(work, args=(a, b))`."""
    send = run.send
    if not send.handover.passes_keywords or len(send.data) != 1:
        return None
    packed = send.data[0]
    written: ast.AST = packed
    for keyword in send.call.keywords:
        if keyword.arg != "args" or any(parameter.arg == "args" for parameter in parameters(arity.function)):
            return None
        written = keyword
    length = length_of(program, packed, run.at)
    if not length or not arity.accepts(length):
        return None
    spread = f"*{text(packed)}"
    if isinstance(packed, ast.Tuple | ast.List):
        spread = ", ".join(map(text, packed.elts))
    fix = Fix("Spread the arguments", lambda: [replace(written, spread)])
    return Remedy("The fix spreads the tuple, since `submit` takes the arguments one by one.", fix)


def _spread_rows(program: Program, run: Run, arity: Arity) -> Remedy | None:
    """Mends a `map` whose items are rows of arguments."""
    send = run.send
    if not send.is_task or not send.handover.maps or send.handover.unpacks_items or len(send.data) != 1:
        return None
    rows = send.data[0]
    lengths = lengths_of(program, rows, run.at, (EACH,))
    if not lengths or not all(map(arity.accepts, lengths)):
        return None
    if send.handover.rest is not None:
        fix = Fix("Pass the items as columns", lambda: [replace(rows, f"*zip(*{text(rows)})")])
        return Remedy("The fix gives `map` one iterable for each parameter.", fix)
    if isinstance(send.call.func, ast.Attribute) and f"star{called_name(send.call)}" in run.launch.launcher.tasks:
        fix = Fix("Use starmap", lambda: _starmap(send.call))
        return Remedy("The fix uses `starmap`, which unpacks each item.", fix)
    return None


def _starmap(call: ast.Call) -> list[Edit]:
    place = span(call.func)[1] - len(called_name(call))
    return [edit(source_of(call), place, place, "star"), *realign(call, len("star"))]


def _make_room_for_rank(program: Program, run: Run, arity: Arity, count: int) -> Remedy | None:
    """Mends a worker that has no parameter for the rank, or arguments that give the rank a second time."""
    send = run.send
    if not send.handover.passes_rank or not arity.accepts(count - 1):
        return None
    if "rank" not in arity.names and not any(map(RANK_NAMES.fullmatch, arity.names[:1])):
        return _add_rank_parameter(program, run, arity)
    given = send.argument(send.handover.arguments)
    if not isinstance(given, ast.Tuple | ast.List) or not given.elts or not stands_for_rank(given.elts[0], arity):
        return None
    rest = tuple_of([text(element) for element in given.elts[1:]])
    fix = Fix("Take the rank out of args", lambda: [replace(given, rest)], safe=False)
    return Remedy("The fix takes the rank out of `args`.", fix)


def _add_rank_parameter(program: Program, run: Run, arity: Arity) -> Remedy:
    function = arity.function
    advice = "Give it a first parameter for the rank"
    calls = program.invocations(function)
    for call in calls.found:
        if not call.handover or not call.handover.passes_rank:
            return Remedy(f"{advice}, and pass one at {where(call.site)}.")
    counts = [argument_count(program, call, None) for call in calls.found if call.site is not run.send.call]
    suits_others = all(count is not None and arity.accepts(count - 1) for count in counts)
    is_direct = calls.is_complete and not any(call.partials for call in calls.found)
    if not is_direct or not suits_others or not _can_take_parameter(program, function):
        return Remedy(f"{advice}.")
    name = _unused_name(function, run.send.handover.rank_name or "rank")
    fix = Fix("Add a rank parameter", lambda: [_with_rank(function, name)])
    return Remedy(f"The fix adds the parameter `{name}`.", fix)


def _can_take_parameter(program: Program, function: Routine) -> bool:
    if module_of(function) is not program.main:
        return False
    class_ = class_of_method(function)
    # A base class may call a method too.
    return class_ is None or (not class_.bases and bool(function.args.args) and not function.args.posonlyargs)


def _unused_name(function: Routine, name: str) -> str:
    used = set()
    for node in walk(function):
        if isinstance(node, ast.Name):
            used.add(node.id)
        elif isinstance(node, ast.arg):
            used.add(node.arg)
    while name in used:
        name = f"_{name}"
    return name


def _with_rank(function: Routine, name: str) -> Edit:
    if class_of_method(function) is None:
        return with_first_parameter(function, name)
    receiver = function.args.args[0]
    return replace(receiver, f"{text(receiver)}, {name}")
