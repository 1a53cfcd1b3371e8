"""Moves a variable whose value starts a device to the code that reads it."""

import ast

from spawnfix.codemods.device_before_fork.cure import BY_HAND, Cure
from spawnfix.codemods.device_before_fork.displays import display_around
from spawnfix.cures.remedy import Fix
from spawnfix.documents.edits import Edit
from spawnfix.editing.statements import insert_at_top, insert_before, lifted, remove, replace
from spawnfix.libraries.devices import CUDA_PROBE, CUDA_QUESTIONS
from spawnfix.old import called_until, launches, program_of, qualified_name
from spawnfix.processes.counts import asks_runtime
from spawnfix.processes.launches import Launch
from spawnfix.syntax.flow import resolve
from spawnfix.syntax.guards import is_main_guard
from spawnfix.syntax.nodes import (
    END,
    Function,
    Position,
    ancestors,
    argument,
    end,
    function_of,
    parent,
    start,
    statement_of,
    text,
    top_statement,
    walk,
    where,
)
from spawnfix.syntax.scopes import scope_of

_REPEATABLE = CUDA_QUESTIONS | {"torch.device", CUDA_PROBE}


def repeat_cure(call: ast.Call, launch: Launch) -> Cure | None:
    """Each reader asks for itself, because on some TPUs two replicas are threads that share their globals."""
    statement = statement_of(call)
    others = [node for node in walk(statement) if isinstance(node, ast.Call) and node is not call]
    is_plain = all(qualified_name(other.func) in _REPEATABLE for other in others) and "\n" not in text(statement)
    is_numbered = launch.launcher.family == "xla" and argument(call, "n", 0)
    has_state = any(isinstance(node, ast.Dict | ast.List | ast.Set) for node in walk(statement))
    if not is_plain or has_state or is_numbered or not (variable := _variable(statement, launch)):
        return None
    if refusal := _refusal(statement, variable, launch):
        return refusal
    reads, last = _reads(statement, variable), _last_launch(launch)
    called = called_until(program_of(call), last)
    if blocker := next((read for read in reads if not _can_ask_itself(read, statement, called)), None):
        return _needed(variable, blocker)
    readers = dict.fromkeys(function for read in reads if (function := _outermost_function(read)))

    def steps() -> list[Edit]:
        inserted = [step for function in readers for step in insert_at_top(function, text(statement))]
        return [*remove([statement]), *inserted, *_again_afterwards(statement, reads)]

    return Cure(f"The fix sets `{variable}` where it is used.", Fix(f"Set {variable} where it is used", steps))


def accelerator_cure(call: ast.Call, launch: Launch) -> Cure | None:
    """An Accelerator has state, so each process makes one, which its functions share."""
    statement, program = statement_of(call), program_of(call)
    if parent(call) is not statement or not (variable := _variable(statement, launch)):
        return None
    if refusal := _refusal(statement, variable, launch):
        return refusal
    reads, called = _reads(statement, variable), called_until(program, END)
    if blocker := next((read for read in reads if _outermost_function(read) in called), None):
        return _needed(variable, blocker)
    own = [each for each in _rivals(launch) if any(map(each.reaches, reads))]
    found = dict.fromkeys(worker for each in own for worker in each.workers)
    workers = [w for w in found if isinstance(w, Function) and program_of(w) is program and _sees(w, statement)]
    if len(workers) < len(found) or not all(each.workers for each in _rivals(launch)):
        return None
    is_shared = any(_outermost_function(read) not in (None, *workers) for read in reads)

    def steps() -> list[Edit]:
        code = (f"global {variable}\n" if is_shared else "") + lifted(statement, comments=False)
        inserted = [step for worker in workers for step in insert_at_top(worker, code)]
        return [*remove([statement]), *inserted, *_again_afterwards(statement, reads)]

    sentence = f"The fix makes `{variable}` in the launched function; restart the kernel."
    return Cure(sentence, Fix(f"Make {variable} in the launched function", steps))


def idle_count_cure(call: ast.Call, launch: Launch) -> Cure | None:
    """A count of the devices that only sizes the launch, which takes them all anyway, or is shown."""
    statement = statement_of(call)
    variable = _variable(statement, launch)
    if not variable or not asks_runtime(getattr(statement, "value", statement)):
        return None
    if len(program_of(call).index.globals.all(variable)) > 1:
        return None
    reads = _reads(statement, variable)
    counts = [read for read in reads if any(read is each.count for each in _rivals(launch))]
    displays = [display_around(read) for read in reads if read not in counts]
    doomed = [display for display in displays if display and not function_of(display)]
    if len(doomed) < len(displays):
        return None
    names = {node.id for s in doomed for node in walk(s) if isinstance(node, ast.Name) and not qualified_name(node)}

    def steps() -> list[Edit]:
        return [*remove([statement, *doomed]), *(replace(count, "None") for count in counts)]

    sentence = f"The fix removes `{variable}` and what shows it: the launch uses all devices anyway."
    return Cure(sentence, Fix(f"Remove {variable}", steps, safe=names <= {variable}))


def _variable(statement: ast.stmt, launch: Launch) -> str | None:
    match statement:
        case ast.Assign(targets=[ast.Name(id=variable)]) if _home(statement) is statement:
            return variable if program_of(statement) is program_of(launch.call) else None
    return None


def _reads(statement: ast.stmt, variable: str) -> list[ast.Name]:
    index = program_of(statement).index
    bindings = index.globals.all(variable)
    return [read for read in index.reads.get(variable, ()) if any(b in bindings for b in resolve(read))]


def _refusal(statement: ast.stmt, variable: str, launch: Launch) -> Cure | None:
    bindings = program_of(statement).index.globals.all(variable)
    if other := next((b for b in bindings if b.statement is not statement), None):
        return Cure(f"`{variable}` is also set at {where(other.node)}. {BY_HAND}")
    last = _last_launch(launch)
    outside = (read for read in _reads(statement, variable) if not _outermost_function(read))
    blocker = next((read for read in outside if start(read) < last or function_of(read)), None)
    return _needed(variable, blocker) if blocker else None


def _needed(variable: str, read: ast.Name) -> Cure:
    return Cure(f"The parent needs `{variable}` at {where(read)}. Move both into the worker.")


def _again_afterwards(statement: ast.stmt, reads: list[ast.Name]) -> list[Edit]:
    later = min((read for read in reads if not _outermost_function(read)), key=start, default=None)
    return insert_before(_home(later), lifted(statement, comments=False)) if later else []


def _home(node: ast.AST) -> ast.stmt:
    """The statement that holds the node, at the top level or directly under the main guard."""
    top = top_statement(node)
    inner = [s for s in (node, *ancestors(node)) if isinstance(s, ast.stmt) and parent(s) is top]
    return inner[0] if inner and is_main_guard(top) else top


def _rivals(launch: Launch) -> list[Launch]:
    """The launches that the same start would break, this one among them."""
    others = launches(program_of(launch.call))
    return [launch, *(other for other in others if other.launcher.family == launch.launcher.family)]


def _last_launch(launch: Launch) -> Position:
    return max(end(_home(run.at or own.call)) for own in _rivals(launch) for run in own.runs)


def _outermost_function(node: ast.AST) -> Function | None:
    """That whose body holds the node."""
    bodies = (parent(n) for n in reversed([node, *ancestors(node)]) if isinstance(n, ast.stmt))
    return next((owner for owner in bodies if isinstance(owner, Function)), None)


def _can_ask_itself(read: ast.Name, statement: ast.stmt, called: set[ast.AST]) -> bool:
    function = _outermost_function(read)
    if function is None:
        return True
    return read.id not in scope_of(read).declared and _sees(function, statement) and function not in called


def _sees(function: Function, statement: ast.stmt) -> bool:
    """Whether the statement's names mean in the function what they mean where it stands."""
    index = program_of(statement).index
    names = [node for node in walk(statement) if isinstance(node, ast.Name)]
    is_hidden = any(index.inner[function].all(name.id) for name in names)
    later = (b for n in names if isinstance(n.ctx, ast.Load) for b in index.globals.all(n.id) if b.kind != "import")
    return not is_hidden and all(binding.position < start(statement) for binding in later)
