"""What it takes to lift some local code: which definitions go with it, and what each has to be given."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field

from spawnfix.codemods.unpicklable_worker.lifting import Lift
from spawnfix.editing.lines import stands_alone
from spawnfix.old import contents, global_writes, program_of
from spawnfix.processes.launches import Run
from spawnfix.processes.pickling import obstacle
from spawnfix.processes.tensors import is_torch_state, writes_in_place
from spawnfix.semantics.contents import Item
from spawnfix.syntax.closures import (
    binding_of,
    code_of,
    computed_defaults,
    nonlocal_writes,
    outer_reads,
    references,
    runs_when_defined,
)
from spawnfix.syntax.flow import always_bound, loops_around, resolve
from spawnfix.syntax.guards import under_main_guard
from spawnfix.syntax.nodes import (
    Code,
    Position,
    function_of,
    inside,
    moment_of,
    parent,
    start,
    statement_of,
    top_statement,
)
from spawnfix.syntax.scopes import Binding, owner_of


@dataclass(eq=False)
class Plan:
    runs: list[Run]
    anchor: ast.stmt
    """The top-level statement before which the definitions will stand."""
    lifts: dict[Code, Lift] = field(default_factory=dict)
    """The code that is sent comes first, then the local definitions that it uses."""

    def travelling(self, lift: Lift) -> Iterator[tuple[ast.expr, Item, Run]]:
        """What will be pickled along with a lifted definition, and the expression that brings it."""
        for value in (*lift.captures.values(), *(default for _, default in computed_defaults(lift.code))):
            for run in self.runs:
                for item in sorted(contents([value], run.at).certain, key=start):
                    yield value, item, run


def plan_for(root: Code, runs: list[Run]) -> Plan:
    pools = [at for run in runs if _is_task(run) for at in run.starts if at and program_of(at) is program_of(root)]
    # A pool's processes only know what was defined before it was made.
    plan = Plan(runs, min(map(top_statement, [root, *pools]), key=start))
    uses: dict[Code, list[Code]] = {}
    pending = [root]
    while pending:
        code = pending.pop(0)
        if code not in plan.lifts:
            plan.lifts[code], uses[code] = _lift(code, plan)
            pending += uses[code]
    for _ in plan.lifts:  # a caller must be given all that it has to pass on
        for code, lift in plan.lifts.items():
            for used in uses[code]:
                lift.captures |= {n: r for n, r in plan.lifts[used].captures.items() if n not in lift.captures}
    plan.lifts[root].own_copies = _private_nonlocals(plan, root)
    plan.lifts[root].copied = _shared_by_torch(plan, plan.lifts[root])
    return plan


def _lift(code: Code, plan: Plan) -> tuple[Lift, list[Code]]:
    binding = binding_of(code)
    lift = Lift(code, references(binding) if binding and _leaves_no_variable(code, binding) else None)
    lift.stays = binding is not None and binding.is_global and _can_stay(code, plan)
    used = []
    for read in outer_reads(code):
        bindings = resolve(read)
        if runs_when_defined(read, code) and not isinstance(code, ast.ClassDef):
            continue
        if owner_of(read).parent is None:
            if _children_lack(read, plan.runs):
                lift.captures.setdefault(read.id, read)
        elif bindings and all(b.kind == "import" for b in bindings):
            lift.imports.setdefault(read.id, bindings[0])
        elif len(bindings) == 1 and (sibling := code_of(bindings[0])) and _goes_along(sibling, bindings[0], code):
            used.append(sibling)
        else:
            lift.captures.setdefault(read.id, read)
    lift.stays &= not lift.captures
    return lift, used


def _goes_along(sibling: Code, binding: Binding, user: Code) -> bool:
    return _leaves_no_variable(sibling, binding) and (sibling is user or not inside(user, sibling))


def _leaves_no_variable(code: Code, binding: Binding) -> bool:
    """Whether every mention of the name can become a mention of the lifted definition."""
    if not isinstance(binding.scope.node, ast.FunctionDef | ast.AsyncFunctionDef) or computed_defaults(code):
        return False
    is_changed = any(isinstance(parent(read), ast.Attribute) for read in references(binding))
    return len(binding.scope.all(binding.name)) == 1 and (not is_changed or isinstance(code, ast.ClassDef))


def _can_stay(code: Code, plan: Plan) -> bool:
    """Whether `name = lambda ...` can become a `def` where it stands."""
    is_hidden = under_main_guard(code) and not program_of(code).in_kernel
    is_early = plan.anchor is top_statement(code) and not any(
        _is_task(run) and _pool_made(run) < start(code) for run in plan.runs
    )
    return (
        is_early
        and stands_alone(statement_of(code))
        and not (is_hidden or function_of(code) or loops_around(code) or computed_defaults(code))
    )


def _is_task(run: Run) -> bool:
    return run.send.call is not run.send.launch.call


def _pool_made(run: Run) -> Position:
    call = run.send.launch.call
    return start(run.starts[0] if function_of(call) else call)


def _children_lack(read: ast.Name, runs: list[Run]) -> bool:
    """Whether a global gets its value too late for the children to see it: after their pool, or under the guard."""
    program = program_of(read)
    for run in (run for run in runs if program_of(run.send.call) is program):
        bindings = resolve(read, run.at)
        if any(b.kind in ("import", "function", "class") or b.is_outer_write for b in bindings):
            continue
        if not any(always_bound(b, run.at if function_of(statement_of(read)) else moment_of(read)) for b in bindings):
            continue
        if _is_task(run):
            writes = global_writes(program).get(read.id, ())
            changes = [start(w.node) for w in writes if w.binding is None and not function_of(w.node)]
            later = [b.position for b in bindings] + [place for place in changes if place < start(run.at)]
            if max(later) > _pool_made(run):
                return True
        if run.send.launch.imports_main and not program.in_kernel and any(under_main_guard(b.node) for b in bindings):
            return not any(obstacle(item, run) for item in contents([read], run.at).certain)
    return False


def _private_nonlocals(plan: Plan, root: Code) -> list[str]:
    """The `nonlocal` variables that can become parameters: each child calls it once, and nothing else does."""
    lift = plan.lifts[root]
    sends = {run.send for run in plan.runs}
    is_only_launched = all(any(site in send.functions for send in sends) for site in lift.sites)
    if not is_only_launched or any(send.launch.launcher.family not in ("torch", "process") for send in sends):
        return []
    elsewhere = {read.id for code in plan.lifts if code is not root for read in outer_reads(code)}
    writes = nonlocal_writes(root)
    is_plain = all(function_of(b.node) is root and b.name in lift.captures and b.name not in elsewhere for b in writes)
    return [binding.name for binding in writes] if is_plain else []


def _shared_by_torch(plan: Plan, lift: Lift) -> list[str]:
    """The captured models and tensors of which each forked child would have had its own copy to train."""
    program = program_of(lift.code)
    if not program.mentions("torch") or program.mentions("share_memory"):
        return []
    runs = [run for run in plan.runs if run.send.launch.launcher.family in ("torch", "process")]
    runs = [run for run in runs if lift.code in run.workers]
    if not any(writes_in_place(node) for run in runs for found in run.reaches for node in found.nodes()):
        return []
    names = [getattr(value, "id", "") for value, item, _ in plan.travelling(lift) if is_torch_state(item)]
    return [name for name in lift.captures if name in names]
