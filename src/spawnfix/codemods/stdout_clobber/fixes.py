"""The fix for each kind of change to an output stream."""

import ast
from collections.abc import Callable
from functools import partial

from spawnfix.codemods.stdout_clobber.faults import NAME, Fault
from spawnfix.cures.remedy import Fix, Remedy
from spawnfix.documents.edits import Edit
from spawnfix.editing.calls import add_argument
from spawnfix.editing.imports import refer_to
from spawnfix.editing.indentation import indented
from spawnfix.editing.lines import indent_of, share_line, stands_alone
from spawnfix.editing.statements import edit, insert_after, insert_before, lifted, remove, replace
from spawnfix.editing.style import indent_unit, literal
from spawnfix.processes.streams import StreamChange, stream_changes
from spawnfix.program import Program
from spawnfix.syntax.ignores import is_ignored
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import Function, block_of, function_of, source_of, span, text


def remedy_for(program: Program, fault: Fault, faults: list[Fault]) -> Remedy:
    """Returns the fix for one of the faults."""
    change = fault.change
    match change.kind, change.culprit:
        case "rewrap", _:
            return _remedy("skip it where the stream is no real file", partial(_test_stream_first, change))
        case "unbuffered", _:
            return _remedy("flush after each line instead", partial(_test_stream_first, change))
        case "bytes", ast.Call() as call:
            return _remedy("write it as text", partial(_write_as_text, change, call), safe=False)
        case "read-only", ast.Call() as call:
            return _remedy("open it for writing", lambda: add_argument(call, literal(module_of(call), "w")))
        case "no-flush", ast.ClassDef() as class_:
            return _remedy(f"add `flush` to `{class_.name}`", partial(_add_flush, program, class_))
        case "close", method if any(history.follows_redirect(event) for history, event in fault.events):
            return _remedy("flush it instead", lambda: [replace(method, f"{_spelling(change)}.flush")])
    if not _is_pointless(program, fault):
        return _remedy("send the output to `os.devnull`", partial(_mute, change))
    # Neighbouring lines are removed as one, so that they leave no empty block.
    twins = [other for other in faults if _is_twin(change, other.change) and _is_pointless(program, other)]
    doomed = [each.change.statement for each in faults if each is fault or each in twins]
    return _remedy("remove that statement", partial(remove, doomed))


def _remedy(action: str, steps: Callable[[], list[Edit]], *, safe: bool = True) -> Remedy:
    return Remedy(f"The fix is to {action}.", Fix(action[0].upper() + action[1:], steps, safe))


def _is_twin(change: StreamChange, other: StreamChange) -> bool:
    """Tells whether the next or the previous line does the same to the other stream."""
    if other.kind != change.kind or other.name == change.name or is_ignored(other.stream, NAME):
        return False
    is_same_cell = source_of(other.stream) is source_of(change.stream)
    return is_same_cell and abs(other.statement.lineno - change.statement.lineno) == 1


def _is_pointless(program: Program, fault: Fault) -> bool:
    """Tells whether a None or a `close()` can go, because the silence that it brings serves no purpose."""
    change = fault.change
    if change.kind == "close" and all(history.is_undone(event) for history, event in fault.events):
        return True
    if change.kind == "none" and not _is_only_ever_none(program, change):
        return False
    if program.has_unseen_callers(change.stream) or _is_all_that_its_function_does(program, change):
        return False
    return all(program.is_unconditional(event.route) for _, event in fault.events)


def _is_only_ever_none(program: Program, change: StreamChange) -> bool:
    """Tells whether the statement does nothing but assign None to streams, and nothing gives this one another value."""
    changes = [*stream_changes(program, module_of(change.stream)), *stream_changes(program, program.project.main)]
    statement = change.statement
    if not isinstance(statement, ast.Assign) or statement.value is not change.culprit:
        return False
    if not {other.stream for other in changes}.issuperset(statement.targets):
        return False
    return all(other.kind == "none" for other in changes if change.is_replaced_by(other))


def _is_all_that_its_function_does(program: Program, change: StreamChange) -> bool:
    function = function_of(change.stream)
    if not isinstance(function, Function):
        return False
    changing = {other.statement for other in stream_changes(program, module_of(function))}
    for statement in function.body:
        match statement:
            case ast.Import() | ast.Assign() | ast.Expr(value=ast.Constant()) | ast.Return(value=ast.Constant()):
                pass
            case _ if statement not in changing:
                return False
    return True


def _spelling(change: StreamChange) -> str:
    """Returns the program's name for the stream, on one line."""
    return ast.unparse(change.stream)


def _mute(change: StreamChange) -> list[Edit]:
    devnull, imports = refer_to("os.devnull", change.stream)
    sink = f"open({devnull}, {literal(module_of(change.stream), 'w')})"
    if change.kind == "none":
        return [*imports, replace(change.culprit, sink)]
    return [*imports, replace(change.statement, f"{_spelling(change)} = {sink}")]


def _write_as_text(change: StreamChange, call: ast.Call) -> list[Edit]:
    if not call.args:
        return [replace(call, f"{_spelling(change)}.flush()")]
    errors = literal(module_of(call), "replace")
    return [replace(call, f"{_spelling(change)}.write(str({text(call.args[0])}, errors={errors}))")]


def _test_stream_first(change: StreamChange) -> list[Edit]:
    """Puts a rewrap, or line buffering in place of no buffering, under a test for the attribute that it needs."""
    statement, module = change.statement, module_of(change.stream)
    unit = indent_unit(module)
    if change.kind == "unbuffered":
        needed, code = "reconfigure", f"{_spelling(change)}.reconfigure(line_buffering=True)"
    elif stands_alone(statement) and statement.lineno == statement.end_lineno:
        needed, code = change.needed_attribute, text(statement)
    else:
        needed, code = change.needed_attribute, lifted(statement, comments=False)
    test = f"if hasattr({_spelling(change)}, {literal(module, needed)}):"
    if stands_alone(statement):
        return [replace(statement, f"{test}\n{indented(code, indent_of(statement) + unit)}")]
    block = block_of(statement)
    following = block[block.index(statement) + 1 :]
    if following and share_line(statement, following[0]):
        removal = edit(source_of(statement), span(statement)[0], span(following[0])[0], "")
        return [*insert_before(statement, f"{test}\n{unit}{code}"), removal]
    return [*insert_before(statement, test), replace(statement, unit + code)]


def _add_flush(program: Program, class_: ast.ClassDef) -> list[Edit]:
    write = program.methods(class_, "write")[0]
    receiver = write.args.args[0].arg if write.args.args else "self"
    body = [f"{receiver}.{name}.flush()" for name in _files_written(write, receiver)] or ["pass"]
    unit = indent_unit(module_of(write))
    return insert_after(write, f"\ndef flush({receiver}):" + "".join(f"\n{unit}{line}" for line in body))


def _files_written(write: Function, receiver: str) -> list[str]:
    """Returns the attributes of `self` that a `write` method always passes its text on to."""
    found = []
    for statement in write.body:
        if not isinstance(statement, ast.Expr | ast.Return):
            continue
        match statement.value:
            case ast.Call(func=ast.Attribute(attr="write", value=ast.Attribute(value=ast.Name(id=owner), attr=name))):
                if owner == receiver and name not in found:
                    found.append(name)
    return found
