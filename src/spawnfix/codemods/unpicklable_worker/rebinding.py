"""Whether a captured variable has its value in time. A closure reads it when called, and a `partial` when made."""

import ast
from collections.abc import Iterator

from spawnfix.codemods.unpicklable_worker.plan import Lift, Plan
from spawnfix.cures.remedy import Blocker
from spawnfix.libraries.launchers import Start
from spawnfix.processes.signatures import length_of
from spawnfix.program import Program
from spawnfix.syntax.flow import always_bound, live, loops_around
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import (
    Code,
    Position,
    block_of,
    call_of,
    end,
    function_of,
    inside,
    parent,
    start,
)
from spawnfix.syntax.scopes import Binding, Scope, owner_of, scope_of


def timing_blockers(plan: Plan, lift: Lift) -> Iterator[Blocker]:
    for site in lift.sites:
        # A lifted definition that mentions this one passes its own parameters on.
        is_passed_on = any(other is not site and inside(site, other) for other in plan.lifts)
        for name, read in lift.captures.items():
            owner = owner_of(read)
            if scope_of(site).owner(name) is not owner:
                cause = f"`{name}` means something else at {{place}}, where it would be passed"
                yield Blocker(cause, site, "rename one")
            if is_passed_on or (owner.function is not function_of(site) and len(owner.all(name)) == 1):
                continue
            if blocker := _unassigned(plan.program, site, owner, name):
                yield blocker
            if not _is_used_at_once(plan, lift, site) and (late := _late_binding(plan, lift, site, owner, name)):
                yield _assigned_too_late(late, site)


def _unassigned(program: Program, site: ast.AST, owner: Scope, name: str) -> Blocker | None:
    if owner.function is not function_of(site) or not isinstance(owner.node, Code | None):
        return None
    bindings = live(owner, name, site)
    if any(always_bound(binding, site) or _is_set_by_finished_loop(program, binding, site) for binding in bindings):
        return None
    cause = f"`{name}` may have no value yet at {{place}}, where it would be passed"
    return Blocker(cause, site, "assign it before", is_doubt=bool(bindings))


def _is_set_by_finished_loop(program: Program, binding: Binding, site: ast.AST) -> bool:
    """Tells whether the binding is the variable of a loop that surely had a turn on the way to the site."""
    loop = binding.statement
    if not isinstance(loop, ast.For) or not inside(binding.node, loop.target):
        return False
    if not any(inside(site, later) for later in block_of(loop) if start(later) > start(loop)):
        return False
    if not isinstance(loop.iter, ast.Call) or program.qualified_name(loop.iter.func) != "range":
        return bool(length_of(program, loop.iter, None))
    match [program.constant(limit) for limit in loop.iter.args]:
        case [int(stop)]:
            return stop > 0
        case [int(first), int(stop)]:
            return stop > first
    return False


def _is_used_at_once(plan: Plan, lift: Lift, site: ast.AST) -> bool:
    """Tells whether the function is called or sent in the very expression that mentions it."""
    if call_of(site) and not isinstance(lift.code, ast.ClassDef):
        return True
    for run in plan.runs:
        call, launch = run.send.call, run.launch
        if not inside(site, call) or scope_of(site) is not scope_of(call):
            continue
        if run.send.is_task or launch.launcher.start is Start.CALL:
            return True
        if call_of(parent(call)) in launch.start_sites:
            return True
    return False


def _late_binding(plan: Plan, lift: Lift, site: ast.AST, owner: Scope, name: str) -> Binding | None:
    """Returns a binding that can change the variable after the site has made a function, while that is still in use."""
    bindings = [binding for binding in owner.bindings.get(name, ()) if binding.kind != "del"]
    for binding in bindings:
        if isinstance(binding.node, ast.Name) and _is_in_comprehension(binding):
            return binding
        for loop in loops_around(site):
            if inside(binding.node, loop) and (_yields(loop) or _is_used_after(plan, lift, site, end(loop))):
                return binding
        if end(site) <= binding.position and _is_used_after(plan, lift, site, binding.position):
            return binding
    return next(iter(owner.outer_writes.get(name, ())), None)


def _yields(loop: ast.stmt) -> bool:
    """Tells whether the loop hands things to a caller, which may collect them all before it uses any."""
    return any(inside(each, loop) for each in module_of(loop).index.yields[function_of(loop)])


def _is_in_comprehension(binding: Binding) -> bool:
    return binding.kind == "loop" and not isinstance(binding.scope.node, Code | None)


def _is_used_after(plan: Plan, lift: Lift, site: ast.AST, position: Position) -> bool:
    """Tells whether the function that the site makes can be called or sent after a place in the same function."""
    program, function = plan.program, function_of(site)
    launches = [run.launch for run in plan.runs if inside(site, run.send.call)] or [run.launch for run in plan.runs]
    starts = [place for launch in launches for place in launch.start_sites if function_of(place) is function]
    if starts and all(launch.launcher.is_one_process and launch.start_sites for launch in launches):
        # Once it has started, a process has its copy.
        return any(end(place) > position for place in starts)
    keepers = {lift.code, *(launch.call for launch in launches if launch.launcher.start is not Start.CALL)}
    for read in _reads_around(site):
        if read in lift.sites or (start(read) < position and not _outlives_call(read, site)):
            continue
        if keepers & program.contents([read]).possible:
            return True
    return False


def _reads_around(site: ast.AST) -> list[ast.Name]:
    """Returns the reads of the variables that the site's function, or else its module, can keep a function in."""
    index, function = module_of(site).index, function_of(site)
    reads = []
    if function:
        reads += index.reads_in[function]
    else:
        for same_name in index.reads.values():
            reads += same_name
    return [read for read in reads if not inside(read, site) and _is_variable(read)]


def _is_variable(read: ast.Name) -> bool:
    return any(binding.kind != "import" for binding in owner_of(read).all(read.id))


def _outlives_call(read: ast.Name, site: ast.AST) -> bool:
    """Tells whether the variable's object is still there once the site's function has returned."""
    bindings = owner_of(read).all(read.id)
    return any(binding.kind == "parameter" or binding.scope.function is not function_of(site) for binding in bindings)


def _assigned_too_late(binding: Binding, site: ast.AST) -> Blocker:
    name = binding.name
    if _is_in_comprehension(binding) or any(inside(binding.node, loop) for loop in loops_around(site)):
        cause = f"As written, every copy would see the last value of `{name}`; the fix gives each its own"
        return Blocker(cause, is_doubt=True)
    cause = f"`{name}` is assigned again at {{place}}, after the function is made"
    return Blocker(cause, binding.node, "pass it as an argument instead")
