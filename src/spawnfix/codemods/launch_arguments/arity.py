"""Whether a send's arguments fit its worker."""

import ast
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from spawnfix.codemods.rule import Problem
from spawnfix.cures.remedy import Fix
from spawnfix.documents.edits import Edit
from spawnfix.editing.calls import add_argument, realign
from spawnfix.editing.definitions import with_first_parameter
from spawnfix.editing.expressions import tuple_of
from spawnfix.editing.statements import edit, replace
from spawnfix.editing.style import literal
from spawnfix.old import constant, launch_calls, origins, program_of
from spawnfix.processes.launches import Send
from spawnfix.processes.signatures import (
    Signature,
    called_too_soon,
    is_single_value,
    length_of,
    passed_count,
    passes_index,
    signature_of,
    worker_arguments,
)
from spawnfix.syntax.closures import binding_of, references
from spawnfix.syntax.flow import Moment
from spawnfix.syntax.nodes import (
    argument,
    arguments,
    called_name,
    has_unpacking,
    name_of,
    parent,
    source_of,
    span,
    text,
    where,
)
from spawnfix.syntax.scopes import parameters

_RANK = re.compile(r"(?i)(?:\w*_)?(?:rank|index|idx|gpu|gpu_?id|pid|proc_?id|process_id|device_id|i)|_")


@dataclass(frozen=True)
class _Repair:
    node: ast.AST
    message: str
    title: str = ""
    edits: Callable[[], list[Edit]] | None = None
    safe: bool = True


def calling_problem(send: Send) -> Problem | None:
    """One finding for a send, whose fix makes all the repairs that the call needs."""
    if has_unpacking(send.call):
        return None
    # A wrapper can be given different workers, and a repair has to suit them all.
    found = [_repairs(send, run.at) for run in send.runs]
    repairs = next(filter(None, found), [])
    if not repairs:
        return None
    first, message = repairs[0], " ".join(repair.message for repair in repairs)
    steps = [repair.edits for repair in repairs if repair.edits]
    if len(steps) < len(repairs) or any([r.message for r in other] != [r.message for r in repairs] for other in found):
        return Problem(first.node, re.sub(r" The fix .*?\.(?= |$)", "", message))
    is_safe = all(repair.safe for repair in repairs)
    return Problem(first.node, message, Fix(first.title, lambda: [e for step in steps for e in step()], is_safe))


def _repairs(send: Send, at: Moment) -> list[_Repair]:
    if not send.functions:
        return _worker_as_group(send, at)
    worker, given = send.functions[0], worker_arguments(send)
    if isinstance(worker, ast.Call) and called_too_soon(worker, at):
        return [_called(send, worker, at)]
    named = _keywords(send)
    signature = None if named is None else signature_of(worker, at, named=named)
    count = passed_count(send, at)
    repairs = []
    if given is not None and (comma := _missing_comma(send, given, signature, at)):
        repairs, count = [comma], passes_index(send) + 1
    if signature and count is not None and not signature.accepts(count):
        repairs.append(_wrong_count(send, signature, count, at))
    return repairs


def _keywords(send: Send) -> frozenset[str] | None:
    """The names that the worker is given by keyword; None if they cannot be told."""
    if called_name(send.call) == "submit":
        return frozenset(keyword.arg or "" for keyword in send.call.keywords)
    is_process = send.launch.launcher.family == "process"
    table = argument(send.call, "kwargs", 4) if is_process else None
    match argument(send.call, "kwds", 2) if "apply" in called_name(send.call) else table:
        case None:
            return frozenset()
        case ast.Dict(keys=keys) if all(isinstance(key, ast.Constant) for key in keys):
            return frozenset(str(key.value) for key in keys if isinstance(key, ast.Constant))
    return None


def _worker_as_group(send: Send, at: Moment) -> list[_Repair]:
    call = send.call
    if send.launch.launcher.family != "process" or len(call.args) != 1 or not signature_of(call.args[0], at):
        return []
    group = call.args[0]
    message = "The first parameter of `Process` is not the worker: `group argument must be None for now`."
    edits = [replace(group, f"target={text(group)}")]
    return [_Repair(group, f"{message} The fix passes it as `target`.", "Pass it as target", lambda: edits)]


def _called(send: Send, worker: ast.Call, at: Moment) -> _Repair:
    name, word = text(worker.func), called_name(send.call)
    outcome = "does nothing" if send.launch.launcher.family == "process" else "fails with `object is not callable`"
    fault = f"`{name}(...)` runs here in the parent, and the child, which gets only its result, {outcome}."
    signature = signature_of(worker.func, at, named=frozenset(keyword.arg or "" for keyword in worker.keywords))
    count = passed_count(send, at)
    takes_keywords = word in ("submit", "apply", "apply_async") or send.launch.launcher.family == "process"
    takes_arguments = "map" not in word and worker_arguments(send) is None and _keywords(send) == frozenset()
    fits = signature is not None and count is not None and signature.accepts(count + len(worker.args))
    is_movable = takes_arguments and (takes_keywords or not worker.keywords) and not has_unpacking(worker)
    if signature and passes_index(send) and not fits and is_movable and _opens_with_rank(worker, signature):
        edits = partial(_uncalled, send, worker, worker.args[1:])
        message = f"{fault} The fix passes `{name}` itself, and leaves the rank to the launcher."
        return _Repair(worker, message, "Pass the function, not its result", edits)
    if not fits or (arguments(worker) and not is_movable):
        return _Repair(worker, f"{fault} Pass `{name}` itself, and its arguments separately.")
    message = f"{fault} The fix passes `{name}` itself."
    return _Repair(worker, message, "Pass the function, not its result", lambda: _uncalled(send, worker, worker.args))


def _opens_with_rank(worker: ast.Call, signature: Signature) -> bool:
    if not worker.args or not signature.names or not signature.accepts(len(worker.args)):
        return False
    return bool(_RANK.fullmatch(signature.names[0])) and text(worker.args[0]) in ("0", signature.names[0])


def _uncalled(send: Send, worker: ast.Call, values: list[ast.expr]) -> list[Edit]:
    name, family = text(worker.func), send.launch.launcher.family
    if called_name(send.call) == "submit":
        keywords = add_argument(send.call, ", ".join(map(text, worker.keywords))) if worker.keywords else []
        return [replace(worker, ", ".join([name, *map(text, values)])), *keywords]
    added = []
    if values:
        keyword = "initargs" if family in ("pool", "executor") and send.call is send.launch.call else "args"
        added.append(f"{keyword}={tuple_of([*map(text, values)])}")
    if worker.keywords:
        pairs = (f"{literal(program_of(worker), k.arg or '')}: {text(k.value)}" for k in worker.keywords)
        added.append(f"{'kwargs' if family == 'process' else 'kwds'}={{{', '.join(pairs)}}}")
    return [replace(worker, name), *(add_argument(send.call, ", ".join(added)) if added else [])]


def _missing_comma(send: Send, given: ast.expr, signature: Signature | None, at: Moment) -> _Repair | None:
    if isinstance(given, ast.Tuple | ast.GeneratorExp | ast.IfExp):
        return None
    if all(isinstance(word := constant(origin), str) and len(word) == 1 for origin in origins(given, at)):
        return None  # a string of one character unpacks to itself
    source, (first, last) = source_of(given), span(given)
    is_bracketed = source.parsed.python[:first].rstrip().endswith("(")
    index, length = passes_index(send), length_of(given, at)
    if length is not None:
        is_sure = bool(is_bracketed and signature and signature.accepts(index + 1))
        is_sure &= not (signature and signature.accepts(index + length))
    else:
        is_sure = is_single_value(given, at)
    takes_one = signature is not None and not signature.is_open and signature.required == index + 1
    if not is_sure and not (is_bracketed and takes_one and length is None):
        return None
    is_namesake = signature is not None and signature.names[index:][:1] == (text(given),)
    edits = [edit(source, last, last, ",")] if is_bracketed else [replace(given, f"({text(given)},)")]
    shown = text(given) if len(text(given)) < 40 and given.lineno == given.end_lineno else "..."
    message = (
        f"`{f'({shown})' if is_bracketed else shown}` is not a tuple that holds the value, so the value itself is "
        "unpacked, and the call fails with a `TypeError`. The fix makes it a tuple of one."
    )
    return _Repair(given, message, "Make it a tuple", lambda: edits, is_sure or is_namesake)


def _wrong_count(send: Send, signature: Signature, count: int, at: Moment) -> _Repair:
    worker, function, given = send.functions[0], signature.function, worker_arguments(send)
    is_short = count < signature.required
    error = "missing … required positional argument" if is_short else "takes … positional arguments but … were given"
    among = ", the rank first" if passes_index(send) else ""
    limit = signature.required if is_short else len(signature.names)
    fault = (
        f"`{name_of(function)}` ({where(function, worker)}) takes {limit} argument{'s' * (limit != 1)} "
        f"and is given {count}{among}: `{error}`."
    )
    if passes_index(send) and not is_short and signature.accepts(count - 1):
        if "rank" not in signature.names and not (signature.names and _RANK.fullmatch(signature.names[0])):
            return _missing_rank(send, signature, fault)
        if isinstance(given, ast.Tuple | ast.List) and given.elts and text(given.elts[0]) in ("0", signature.names[0]):
            rest = [text(element) for element in given.elts[1:]]
            edits = [replace(given, tuple_of(rest))]
            message = f"{fault} The fix takes the rank out of `args`."
            return _Repair(worker, message, "Take the rank out of args", lambda: edits, safe=False)
    if is_short and (packed := _packed_for_submit(send, signature, at)):
        holder = parent(packed) if isinstance(parent(packed), ast.keyword) else packed
        spread = ", ".join(map(text, packed.elts)) if isinstance(packed, ast.Tuple | ast.List) else f"*{text(packed)}"
        message = f"{fault} The fix spreads the tuple, since `submit` takes the arguments one by one."
        return _Repair(worker, message, "Spread the arguments", lambda: [replace(holder, spread)])
    if is_short and _maps_over_rows(send, signature, at):
        if send.launch.launcher.family == "executor":
            columns = [replace(rows := send.data[0], f"*zip(*{text(rows)})")]
            message = f"{fault} The fix gives `map` one iterable for each parameter."
            return _Repair(worker, message, "Pass the items as columns", lambda: columns)
        message = f"{fault} The fix uses `starmap`, which unpacks each item."
        return _Repair(worker, message, "Use starmap", lambda: _starmap(send.call))
    return _Repair(worker, f"{fault} Make its parameters and the launch's arguments agree.")


def _packed_for_submit(send: Send, signature: Signature, at: Moment) -> ast.expr | None:
    """The tuple in `submit(work, (a, b))` or `submit(work, args=(a, b))`."""
    if called_name(send.call) != "submit" or len(send.data) != 1:
        return None
    keywords = [keyword.arg for keyword in send.call.keywords]
    if keywords and (keywords != ["args"] or "args" in (p.arg for p in parameters(signature.function))):
        return None
    length = length_of(send.data[0], at)
    return send.data[0] if length and signature.accepts(length) else None


def _missing_rank(send: Send, signature: Signature, fault: str) -> _Repair:
    worker, function = send.functions[0], signature.function
    program, binding = program_of(function), binding_of(function)
    workers = {
        other.functions[0]
        for launch in launch_calls(program)
        for other in launch.sends
        if passes_index(other) and other.functions
    }
    uses: list[ast.expr] = [*references(binding)] if binding else []
    is_direct = isinstance(worker, ast.Name | ast.Lambda)
    own = None
    if isinstance(class_ := parent(function), ast.ClassDef):
        uses += program.index.attributes.get(name_of(function), ())
        own = next(iter(function.args.args), None) if not function.args.posonlyargs else None
        # A base class may call the method too.
        is_direct = isinstance(worker, ast.Attribute) and own is not None and not class_.bases
    others = [use for use in uses if use not in workers]
    if others or not is_direct or program is not program_of(worker):
        beside = f", and pass one at {where(others[0], worker)}" if others else ""
        return _Repair(worker, f"{fault} Give it a first parameter for the rank{beside}.")
    used = {getattr(node, "id", None) or getattr(node, "arg", None) for node in ast.walk(function)}
    wanted = "index" if send.launch.launcher.family == "xla" else "rank"
    name = next(name for name in (wanted, *(f"{'_' * n}{wanted}" for n in range(1, len(used) + 2))) if name not in used)
    message = f"{fault} The fix adds the parameter `{name}`."
    if own:
        return _Repair(worker, message, "Add a rank parameter", lambda: [replace(own, f"{text(own)}, {name}")])
    return _Repair(worker, message, "Add a rank parameter", lambda: [with_first_parameter(function, name)])


def _maps_over_rows(send: Send, signature: Signature, at: Moment) -> bool:
    if called_name(send.call) not in ("map", "map_async") or not send.data:
        return False
    if send.launch.launcher.family != "pool" and send.data != send.call.args[1:2]:
        return False
    widths = [width for origin in origins(send.data[0], at) for width in _row_widths(origin, at)]
    return bool(widths) and all(width is not None and signature.accepts(width) for width in widths)


def _row_widths(rows: ast.AST, at: Moment) -> list[int | None]:
    match rows:
        case ast.List(elts=elements) | ast.Tuple(elts=elements):
            return [length_of(element, at) for element in elements]
        case ast.ListComp(elt=element) | ast.GeneratorExp(elt=element):
            return [length_of(element, at)]
        case ast.Call(func=ast.Name(id="list"), args=[inner]):
            return _row_widths(inner, at)
        case ast.Call() if called_name(rows) in ("enumerate", "items"):
            return [2]
        case ast.Call(keywords=[]) if called_name(rows) in ("zip", "product") and not has_unpacking(rows):
            return [len(rows.args)]
    return [None]


def _starmap(call: ast.Call) -> list[Edit]:
    place = span(call.func)[1] - len(called_name(call))
    return [edit(source_of(call), place, place, "star"), *realign(call, len("star"))]
