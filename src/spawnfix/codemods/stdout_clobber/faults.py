"""Which changes to the output streams crash a kernel or a launch's children."""

import ast
from dataclasses import dataclass, field

from spawnfix.processes.bars import widget_bars
from spawnfix.processes.launches import Launch
from spawnfix.processes.stream_history import Event, StreamHistory, child_history, parent_history
from spawnfix.processes.streams import StreamChange
from spawnfix.program import Program
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import Function, argument, block_of, called_name, last_word, parent, walk

NAME = "stdout-clobber"


@dataclass
class Fault:
    change: StreamChange
    events: list[tuple[StreamHistory, Event]] = field(default_factory=list)
    """These are the ways in which the change does harm, each with the history of its process."""
    launches: list[Launch] = field(default_factory=list)


def faults(program: Program) -> list[Fault]:
    found: dict[StreamChange, Fault] = {}
    if program.in_kernel and program.main.mentions("stdout", "stderr"):
        history = parent_history(program)
        for event in history.events:
            if module_of(event.change.stream) is program.main and _harms_kernel(history, event):
                found.setdefault(event.change, Fault(event.change)).events.append((history, event))
    for launch in program.launches():
        history = child_history(launch)
        for event in history.events:
            if _harms_children(program, launch, history, event):
                fault = found.setdefault(event.change, Fault(event.change))
                fault.events.append((history, event))
                if launch not in fault.launches:
                    fault.launches.append(launch)
    return list(found.values())


def _harms_kernel(history: StreamHistory, event: Event) -> bool:
    match event.change.kind:
        case "redirect" | "no-flush":
            return False
        case "rewrap" | "bytes":
            return not history.allows_for_kernel(event)
        case "close":
            return _is_printed_to(event.change) or not history.follows_redirect(event)
    return True


def _harms_children(program: Program, launch: Launch, history: StreamHistory, event: Event) -> bool:
    change = event.change
    if event.is_inherited and not _lasts_into_children(launch, history, event):
        return False
    match change.kind:
        case "redirect":
            return False
        case "rewrap" | "bytes":
            has_kernel_streams = launch.forks_kernel or (program.in_kernel and event.is_inherited)
            return has_kernel_streams and not history.allows_for_kernel(event)
        case "close":
            if _is_printed_to(change):
                return True
            is_last = any(_is_last_act(change.statement, worker) for worker in launch.workers)
            return not (is_last or history.follows_redirect(event) or history.is_undone(event))
        case "no-flush":
            is_flushed_at_exit = launch.imports_main and not history.is_undone(event)
            return is_flushed_at_exit or _children_flush(program, launch, change)
    return True


def _lasts_into_children(launch: Launch, history: StreamHistory, event: Event) -> bool:
    """Any other change that a process makes before it forks shows there first, and is no fault of the launch."""
    is_theirs = launch.imports_main or event.is_on_import or event.change.kind == "none"
    return is_theirs and not history.is_undone(event)


def _children_flush(program: Program, launch: Launch, change: StreamChange) -> bool:
    for node in launch.child_nodes:
        match node:
            case ast.keyword(arg="flush") if change.name == "sys.stdout":
                return True
            case ast.Attribute(attr="flush") if program.qualified_name(node.value) == change.name:
                return True
    return bool(widget_bars(program, launch))


def _is_printed_to(change: StreamChange) -> bool:
    """Tells whether a plain `print` follows in the same block, before anything can have replaced the stream."""
    if change.name != "sys.stdout":
        return False
    for later in _rest_of_block(change.statement):
        match later:
            case ast.Expr(value=ast.Call(func=ast.Name(id="print")) as call) if not argument(call, "file"):
                return True
        if any(isinstance(node, ast.Call) or last_word(node) == "stdout" for node in walk(later)):
            break
    return False


def _is_last_act(statement: ast.stmt, worker: ast.AST) -> bool:
    """Tells whether the worker has nothing left to do after this statement, but to close other files."""
    while statement is not worker:
        owner = parent(statement)
        if not isinstance(owner, ast.If | ast.With | ast.Try | Function):
            return False
        if not all(_only_closes(later) for later in _rest_of_block(statement)):
            return False
        statement = owner
    return True


def _only_closes(statement: ast.stmt) -> bool:
    called = {called_name(node) for node in walk(statement) if isinstance(node, ast.Call)}
    return called == {"close"}


def _rest_of_block(statement: ast.stmt) -> list[ast.stmt]:
    block = block_of(statement)
    return block[block.index(statement) + 1 :]
