"""`sys.stdout` or `sys.stderr` is set to None, closed or rewrapped so that later output crashes.

## What fails

| Statement | What follows |
|---|---|
| `sys.stdout = None` | `'NoneType' object has no attribute 'flush'`, often from a library's progress bar |
| `sys.stdout.close()` | `I/O operation on closed file` at the next print |
| `sys.stdout.buffer`, `.reconfigure()` | `'OutStream' object has no attribute …`, in a kernel and its forks |
| `os.fdopen(sys.stdout.fileno(), "w", 0)` | `can't have unbuffered text I/O` |
| `open(os.devnull)` without a mode | `not writable` at the next print |
| An object without `flush` | A spawned worker ends with exit code 120, and widget bars crash a forked one |

This was run in ipykernel and in scripts on Linux; Colab and Kaggle were not tried.

## The fix

An unconditional None or `close()` is removed. Silence that has a purpose is kept: on some ranks only, undone later,
in a function that does nothing else, or in a module that other programs can import.

```diff
 if rank != 0:
-    sys.stdout = None
+    sys.stdout = open(os.devnull, "w")
```

A rewrap goes under `if hasattr(sys.stdout, "buffer"):`, so that it still works in a terminal. An unbuffered stream
becomes line-buffered, `os.devnull` is opened for writing, and a class gets a `flush` that flushes what it writes to.
A log file that is closed and then printed to is flushed instead. Writing bytes as text is an unsafe fix.

## Left alone

- Redirections that work: a log file, `os.devnull`, `sys.__stdout__`, `StringIO`, a tee with `flush`,
  `contextlib.redirect_stdout`.
- Closing a log file that stood in for the stream, and closing the stream as a worker's last act.
- Rewraps in scripts, in spawned workers, in a `try`, or behind a test of the stream.
- `setattr(sys, "stdout", None)` and `redirect_stdout(None)`, which are not followed.
- The main process of a script, unless it sets the stream to None and starts workers.
"""

import ast
from collections.abc import Iterator
from functools import partial

from spawnfix.codemods.rule import Problem, Rule
from spawnfix.cures.remedy import Fix
from spawnfix.documents.edits import Edit
from spawnfix.editing.calls import add_argument
from spawnfix.editing.imports import refer_to
from spawnfix.editing.indentation import indented
from spawnfix.editing.lines import indent_of, share_line, stands_alone
from spawnfix.editing.statements import edit, insert_after, insert_before, lifted, remove, replace
from spawnfix.editing.style import indent_unit, literal
from spawnfix.old import (
    child_nodes,
    forks_kernel,
    has_unseen_callers,
    imported_modules,
    launches,
    may_reach,
    methods,
    parent_statements,
    program_of,
)
from spawnfix.processes.bars import widget_bars
from spawnfix.processes.launches import Launch
from spawnfix.processes.streams import (
    StreamChange,
    files_written,
    is_guarded,
    is_last,
    is_unconditional,
    stream_changes,
)
from spawnfix.program import Program
from spawnfix.syntax.guards import under_main_guard
from spawnfix.syntax.ignores import is_ignored
from spawnfix.syntax.nodes import Function, block_of, function_of, source_of, span, start, text, where

_EFFECTS = {
    "none": "is set to None{place}, so the next flush raises `'NoneType' object has no attribute 'flush'`",
    "close": "is closed{place}, so the next print raises `I/O operation on closed file`",
    "rewrap": "is no real file in a notebook{place}, so this raises `'OutStream' object has no attribute '{needs}'`",
    "bytes": "takes no bytes in a notebook{place}, so this raises `'OutStream' object has no attribute 'buffer'`",
    "unbuffered": "is reopened without a buffer{place}, which raises `can't have unbuffered text I/O`",
    "read-only": "is opened for reading{place}, so the next print raises `not writable`",
    "no-flush": "becomes an object without `flush`{place}, so the worker ends in `object has no attribute 'flush'`",
}


def check(program: Program) -> Iterator[Problem]:
    found: dict[StreamChange, ast.AST] = {c: c.statement for c in stream_changes(program) if _harms_parent(c)}
    suspects = launches(program) if launches(program) and may_reach(program, ".stdout", ".stderr") else []
    changing = list(filter(stream_changes, [program, *imported_modules(program)])) if suspects else []
    for launch in suspects:
        modules = dict.fromkeys(changing)
        modules |= {program_of(n): None for n in child_nodes(launch) if isinstance(n, Function)}
        for change in (change for module in modules for change in stream_changes(module)):
            if change not in found and _harms_children(change, launch):
                found[change] = change.statement if program_of(change.stream) is program else launch.call
    for change, node in found.items():
        if not is_ignored(change.stream, RULE.name):
            place = "" if node is change.statement else f" ({where(change.stream, node)})"
            effect = _EFFECTS[change.kind].format(place=place, needs=_needs(change))
            fix = _fix(change)
            yield Problem(node, f"`{change.name}` {effect}. The fix is to {fix.title[0].lower()}{fix.title[1:]}.", fix)


def _harms_parent(change: StreamChange) -> bool:
    program = program_of(change.stream)
    if change.kind in ("redirect", "no-flush") or not program.in_kernel:
        return False
    if change.kind in ("rewrap", "bytes") and (is_guarded(change) or change.follows_redirect):
        return False
    if change.kind == "close" and change.follows_redirect and not change.is_printed_to:
        return False
    return bool(parent_statements(program, change.stream))


def _harms_children(change: StreamChange, launch: Launch) -> bool:
    if change.kind == "redirect" or not (change.stream in child_nodes(launch) or _is_inherited(change, launch)):
        return False
    match change.kind:
        case "rewrap" | "bytes":
            is_imported = function_of(change.stream) is None and program_of(launch.call).in_kernel
            return (forks_kernel(launch) or is_imported) and not is_guarded(change) and not change.follows_redirect
        case "close":
            is_finished = any(is_last(change.statement, worker) for worker in launch.workers)
            return change.is_printed_to or not (change.follows_redirect or change.is_undone or is_finished)
        case "no-flush":
            return (launch.imports_main and not change.is_undone) or _flushes(launch, change)
    return True


def _is_inherited(change: StreamChange, launch: Launch) -> bool:
    """Whether a file makes the change as it is imported, or a script just before it forks."""
    module, function = program_of(change.stream), function_of(change.stream)
    if module.in_kernel or change.is_undone:
        return False
    if module is not program_of(launch.call):
        return function is None and not under_main_guard(change.stream)
    if launch.imports_main:
        return function is None and not under_main_guard(change.stream)
    is_before = function is function_of(launch.call) and start(change.stream) < start(launch.call)
    return change.kind == "none" and (is_before or (function is None and function_of(launch.call) is not None))


def _flushes(launch: Launch, change: StreamChange) -> bool:
    for node in child_nodes(launch):
        if isinstance(node, ast.keyword) and node.arg == "flush" and change.name == "sys.stdout":
            return True
        if isinstance(node, ast.Attribute) and text(node) == f"{text(change.stream)}.flush":
            return True
    return bool(widget_bars(launch))


def _needs(change: StreamChange) -> str:
    return "buffer" if getattr(change.culprit, "attr", None) in ("buffer", "detach") else "reconfigure"


def _fix(change: StreamChange) -> Fix:
    match change.kind, change.culprit:
        case "rewrap", _:
            return Fix("Skip it where the stream is no real file", partial(_guard, change))
        case "bytes", ast.Call() as call:
            return Fix("Write it as text", partial(_as_text, change, call), safe=False)
        case "close", ast.Attribute() as method if change.follows_redirect:
            return Fix("Flush it instead", lambda: [replace(method, f"{text(change.stream)}.flush")])
        case "unbuffered", _:
            return Fix("Flush after each line instead", partial(_guard, change))
        case "read-only", ast.Call() as call:
            return Fix("Open it for writing", lambda: add_argument(call, literal(program_of(call), "w")))
        case "no-flush", ast.ClassDef() as class_:
            return Fix(f"Add `flush` to `{class_.name}`", partial(_add_flush, class_))
    if _is_pointless(change):
        doomed = [c.statement for c in stream_changes(program_of(change.stream)) if _goes_with(change, c)]
        return Fix("Remove that statement", lambda: remove(doomed))
    return Fix("Send the output to `os.devnull`", partial(_mute, change))


def _goes_with(change: StreamChange, other: StreamChange) -> bool:
    """Neighbouring lines are removed as one, so that they leave no empty block."""
    is_near = abs(other.statement.lineno - change.statement.lineno) == 1 and other.name != change.name
    is_near = is_near and start(other.stream)[0] == start(change.stream)[0] and other.kind == change.kind
    return other is change or (is_near and _is_pointless(other) and not is_ignored(other.stream, RULE.name))


def _is_pointless(change: StreamChange) -> bool:
    statement, function = change.statement, function_of(change.stream)
    if isinstance(statement, ast.Assign):
        streams = {other.stream for other in stream_changes(program_of(statement))}
        if statement.value is not change.culprit or not streams.issuperset(statement.targets):
            return False
        if any(other.kind != "none" for other in change.others()):
            return False
    elif change.is_undone:
        return True
    changes = {other.statement for other in stream_changes(program_of(statement))}
    is_its_job = isinstance(function, Function) and all(
        s in changes or isinstance(s, ast.Import) or isinstance(getattr(s, "value", None), ast.Constant)
        for s in function.body
        if not isinstance(s, ast.Assign) or s in changes
    )
    return is_unconditional(statement) and not is_its_job and not has_unseen_callers(statement)


def _mute(change: StreamChange) -> list[Edit]:
    devnull, imports = refer_to("os.devnull", change.stream)
    sink = f"open({devnull}, {literal(program_of(change.stream), 'w')})"
    if change.kind == "none":
        return [*imports, replace(change.culprit, sink)]
    return [*imports, replace(change.statement, f"{text(change.stream)} = {sink}")]


def _as_text(change: StreamChange, call: ast.Call) -> list[Edit]:
    if not call.args:
        return [replace(call, f"{text(change.stream)}.flush()")]
    errors = literal(program_of(call), "replace")
    return [replace(call, f"{text(change.stream)}.write(str({text(call.args[0])}, errors={errors}))")]


def _guard(change: StreamChange) -> list[Edit]:
    statement, stream, program = change.statement, text(change.stream), program_of(change.stream)
    test = f"if hasattr({stream}, {literal(program, _needs(change))}):"
    unit = indent_unit(program)
    is_kept = change.kind == "rewrap"
    code = lifted(statement, comments=False) if is_kept else f"{stream}.reconfigure(line_buffering=True)"
    if not stands_alone(statement):
        block = block_of(statement)
        for later in block[block.index(statement) + 1 :][:1]:
            if share_line(statement, later):
                gone = edit(source_of(statement), span(statement)[0], span(later)[0], "")
                return [*insert_before(statement, f"{test}\n{unit}{code}"), gone]
        return [*insert_before(statement, test), replace(statement, unit + code)]
    if is_kept and statement.lineno == statement.end_lineno:
        code = text(statement)
    return [replace(statement, f"{test}\n{indented(code, indent_of(statement) + unit)}")]


def _add_flush(class_: ast.ClassDef) -> list[Edit]:
    write, unit = methods(class_, "write")[0], indent_unit(program_of(class_))
    lines = dict.fromkeys(f"{text(file)}.flush()" for file in files_written(write)) or ["pass"]
    own = next((parameter.arg for parameter in write.args.args), "self")
    return insert_after(write, f"\ndef flush({own}):" + "".join(f"\n{unit}{line}" for line in lines))


RULE = Rule(
    "stdout-clobber",
    __doc__,
    check,
    symptoms=(
        "'NoneType' object has no attribute 'flush'",
        "object has no attribute 'flush'",
        "'OutStream' object has no attribute",
        "I/O operation on closed file",
        "can't have unbuffered text I/O",
        "terminated with exit code 120",
    ),
)
