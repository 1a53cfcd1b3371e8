"""Moves a variable whose value starts a device to the code that reads it."""

import ast

from spawnfix.codemods.device_before_fork.displays import display_around
from spawnfix.cures.remedy import Fix, Remedy
from spawnfix.documents.edits import Edit
from spawnfix.editing.statements import insert_at_top, insert_before, lifted, remove, replace
from spawnfix.libraries.devices import CUDA_PROBE, CUDA_QUESTIONS
from spawnfix.processes.counts import asks_runtime
from spawnfix.processes.device_needs import needed_runtimes
from spawnfix.processes.launches import Launch
from spawnfix.processes.sides import may_reach_children
from spawnfix.program import Program
from spawnfix.syntax.guards import is_main_guard
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import (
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

BY_HAND = "Move it into the worker, or after the last launch."
_REPEATABLE = CUDA_QUESTIONS | {"torch.device", CUDA_PROBE}


def repeat_cure(program: Program, launch: Launch, call: ast.Call) -> Remedy | None:
    """Has each reader ask for itself, because on some TPUs two replicas are threads that share their globals."""
    statement = statement_of(call)
    variable = _variable(program, statement)
    is_numbered = launch.runtime == "XLA" and argument(call, "n", 0)
    if not variable or is_numbered or not _can_be_repeated(program, statement, call):
        return None
    if refusal := _refusal(program, launch, statement, variable):
        return refusal
    reads = _reads(program, variable)
    last = _end_of_launches(program, launch)
    readers: dict[Function, None] = {}
    for read in reads:
        if function := _outermost_function(read):
            is_early = any(start(route.first) < last for route in program.evident_routes(function.body[0]))
            if is_early or variable in scope_of(read).declared or not _sees_the_same(program, function, statement):
                return _needed(variable, read)
            readers[function] = None

    def steps() -> list[Edit]:
        return _move(statement, text(statement), list(readers), reads)

    return Remedy(f"The fix sets `{variable}` where it is used.", Fix(f"Set {variable} where it is used", steps))


def _can_be_repeated(program: Program, statement: ast.stmt, call: ast.Call) -> bool:
    """Tells whether the statement is one line that only asks about devices, and makes nothing that could change."""
    for node in walk(statement):
        if isinstance(node, ast.Dict | ast.List | ast.Set):
            return False
        if isinstance(node, ast.Call) and node is not call and program.qualified_name(node.func) not in _REPEATABLE:
            return False
    return statement.lineno == statement.end_lineno


def accelerator_cure(program: Program, launch: Launch, call: ast.Call) -> Remedy | None:
    """Has each process make one Accelerator, which its functions share, because it has state."""
    statement = statement_of(call)
    variable = _variable(program, statement)
    if not variable or parent(call) is not statement:
        return None
    if refusal := _refusal(program, launch, statement, variable):
        return refusal
    reads = _reads(program, variable)
    for read in reads:
        if function_of(read) and program.evident_routes(read):
            return _needed(variable, read)
    workers = _workers_to_make_it(program, launch, statement, reads)
    if workers is None:
        return None

    def steps() -> list[Edit]:
        code = lifted(statement, comments=False)
        if any(_outermost_function(read) not in (None, *workers) for read in reads):
            code = f"global {variable}\n{code}"
        return _move(statement, code, workers, reads)

    sentence = f"The fix makes `{variable}` in the launched function; restart the kernel."
    return Remedy(sentence, Fix(f"Make {variable} in the launched function", steps))


def _workers_to_make_it(
    program: Program, launch: Launch, statement: ast.stmt, reads: list[ast.Name]
) -> list[Function] | None:
    """Returns the launched functions that lead to the reads, or None if one of them cannot take the statement."""
    found: dict[Function, None] = {}
    for rival in _rivals(program, launch):
        if not rival.workers:
            return None
        if not any(may_reach_children(rival, read) for read in reads):
            continue
        for worker in rival.workers:
            if not isinstance(worker, Function) or not _sees_the_same(program, worker, statement):
                return None
            found[worker] = None
    return list(found)


def idle_count_cure(program: Program, launch: Launch, call: ast.Call) -> Remedy | None:
    """Removes a count of the devices that is only shown, or sizes a launch which takes them all anyway."""
    statement = statement_of(call)
    variable = _variable(program, statement)
    if not variable or not isinstance(statement, ast.Assign) or not asks_runtime(program, statement.value):
        return None
    if len(program.index.globals.all(variable)) > 1:
        return None
    launch_counts = [rival.count for rival in _rivals(program, launch)]
    counts: list[ast.Name] = []
    displays: list[ast.stmt] = []
    for read in _reads(program, variable):
        if read in launch_counts:
            counts.append(read)
        elif (display := display_around(program, read)) and not function_of(display):
            displays.append(display)
        else:
            return None

    def steps() -> list[Edit]:
        return [*remove([statement, *displays]), *(replace(count, "None") for count in counts)]

    shows_more = any(_own_names(program, display) - {variable} for display in displays)
    sentence = f"The fix removes `{variable}` and what shows it: the launch uses all devices anyway."
    return Remedy(sentence, Fix(f"Remove {variable}", steps, safe=not shows_more))


def _own_names(program: Program, statement: ast.stmt) -> set[str]:
    return {node.id for node in walk(statement) if isinstance(node, ast.Name) and not program.qualified_name(node)}


def _move(statement: ast.stmt, code: str, functions: list[Function], reads: list[ast.Name]) -> list[Edit]:
    """Puts code for a statement at the top of the functions, and the statement before the parent's first read."""
    edits = remove([statement])
    for function in functions:
        edits += insert_at_top(function, code)
    in_parent = [read for read in reads if not _outermost_function(read)]
    if in_parent:
        edits += insert_before(_outer_statement(in_parent[0]), lifted(statement, comments=False))
    return edits


def _variable(program: Program, statement: ast.stmt) -> str | None:
    """Returns the global that a statement sets, if it always runs and sets nothing else."""
    match statement:
        case ast.Assign(targets=[ast.Name(id=variable)]):
            if module_of(statement) is program.main and _outer_statement(statement) is statement:
                return variable
    return None


def _reads(program: Program, variable: str) -> list[ast.Name]:
    """Returns the reads of a global in reading order."""
    found: set[ast.AST] = set()
    for binding in program.index.globals.all(variable):
        found.update(program.references(binding))
    return sorted((read for read in program.index.reads[variable] if read in found), key=start)


def _refusal(program: Program, launch: Launch, statement: ast.stmt, variable: str) -> Remedy | None:
    """Says why the variable has to stay where it is, if it has to."""
    for binding in program.index.globals.all(variable):
        if binding.statement is not statement:
            return Remedy(f"`{variable}` is also set at {where(binding.node)}. {BY_HAND}")
    last = _end_of_launches(program, launch)
    for read in _reads(program, variable):
        # A lambda has no place for the statement.
        if not _outermost_function(read) and (start(read) < last or function_of(read)):
            return _needed(variable, read)
    return None


def _needed(variable: str, read: ast.Name) -> Remedy:
    return Remedy(f"The parent needs `{variable}` at {where(read)}. Move both into the worker.")


def _outer_statement(node: ast.AST) -> ast.stmt:
    """Returns the statement that holds the node, at the top level or directly under the main guard."""
    top = top_statement(node)
    if is_main_guard(top):
        for outer in (node, *ancestors(node)):
            if isinstance(outer, ast.stmt) and parent(outer) is top:
                return outer
    return top


def _rivals(program: Program, launch: Launch) -> list[Launch]:
    """Returns the launches that the same start could break, this one among them."""
    found = [launch]
    for other in program.launches():
        if other is not launch and other.runtime == launch.runtime and needed_runtimes(other):
            found.append(other)
    return found


def _end_of_launches(program: Program, launch: Launch) -> Position:
    """Returns the position from which the parent may start the device without harm."""
    ends = []
    for rival in _rivals(program, launch):
        for run in rival.runs:
            ends += [end(_outer_statement(moment or rival.call)) for moment in (run.at, *run.starts)]
    return max(ends)


def _outermost_function(node: ast.AST) -> Function | None:
    """Returns the outermost function whose body contains this node, or None at the top level."""
    found = None
    for inner in (node, *ancestors(node)):
        if isinstance(inner, ast.stmt) and isinstance(owner := parent(inner), Function):
            found = owner
    return found


def _sees_the_same(program: Program, function: Function, statement: ast.stmt) -> bool:
    """Tells whether the statement's names mean in the function what they mean where it stands."""
    if module_of(function) is not program.main:
        return False
    index = program.index
    for name in walk(statement):
        if not isinstance(name, ast.Name):
            continue
        if index.inner[function].all(name.id):
            return False
        if isinstance(name.ctx, ast.Load):
            for binding in index.globals.all(name.id):
                if binding.kind != "import" and binding.position >= start(statement):
                    return False
    return True
