"""What it takes to lift some local code: which definitions go with it, and what each has to be given."""

import ast
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from spawnfix.editing.lines import stands_alone
from spawnfix.processes.gaps.pools import runs_after_pool
from spawnfix.processes.launches import Run
from spawnfix.processes.pickling import obstacle
from spawnfix.processes.primitives import holds_shared_memory
from spawnfix.processes.tensors import is_torch_state, writes_in_place
from spawnfix.program import Program
from spawnfix.semantics.arguments import Invocation, given_by_name
from spawnfix.semantics.contents import Item
from spawnfix.semantics.values import trace_of
from spawnfix.syntax.closures import (
    binding_of,
    code_of,
    computed_defaults,
    nonlocal_writes,
    outer_reads,
    runs_when_defined,
)
from spawnfix.syntax.flow import always_bound, loops_around, resolve
from spawnfix.syntax.guards import under_main_guard
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import (
    Code,
    Function,
    function_of,
    inside,
    parent,
    reading_order,
    start,
    statement_of,
    top_statement,
)
from spawnfix.syntax.scopes import Binding, imported_name, owner_of


@dataclass(eq=False)
class Lift:
    """One lambda, function or class that becomes a top-level definition."""

    code: Code
    references: list[ast.Name] | None = None
    """These mentions will name the lifted definition. With None, its value has to be made where the code stood."""
    stays: bool = False
    """It is a global `name = lambda ...` that becomes a `def` in its place."""
    uses: list[Code] = field(default_factory=list)
    """It mentions these local definitions, which are lifted with it."""
    captures: dict[str, ast.Name] = field(default_factory=dict)
    """These variables become parameters. Each comes with one of its reads."""
    imports: dict[str, Binding] = field(default_factory=dict)
    """The function around it makes these imports, which it will make itself."""
    own_copies: list[str] = field(default_factory=list)
    """The `nonlocal` of these captures is dropped."""
    copied: list[str] = field(default_factory=list)
    """The function copies these captures before it uses them."""
    by_position: bool = False
    """The captures come first and take no keyword, because one of their names may be meant for `**kwargs`."""

    @property
    def sites(self) -> list[ast.expr | ast.stmt]:
        """The captures are passed at these places."""
        if self.references is None:
            return [self.code]
        return [*self.references]

    @property
    def keywords(self) -> list[str]:
        """These parameters are given by a `partial`, or to the constructor."""
        return [*(parameter.arg for parameter, _ in computed_defaults(self.code)), *self.captures]


class Pickled(NamedTuple):
    """Something that is pickled along with a lifted definition."""

    value: ast.expr
    """This capture or default holds the item."""
    item: Item
    run: Run


@dataclass(eq=False)
class Plan:
    program: Program
    runs: list[Run]
    """These send the code."""
    anchor: ast.stmt
    """The definitions will stand before this top-level statement."""
    lifts: dict[Code, Lift] = field(default_factory=dict)
    """The code that is sent comes first, then the local definitions that it uses."""

    @property
    def root(self) -> Lift:
        return next(iter(self.lifts.values()))

    def invocations_of(self, code: Code) -> list[Invocation]:
        """Returns the calls of the code that are in sight, with those that the children make."""
        found = list(self.program.invocations(code).found)
        for run in self.runs:
            if code in run.workers and run.send.invocation:
                found.append(run.send.invocation)
        return found

    def pickled_with(self, lift: Lift) -> list[Pickled]:
        found = []
        for value in (*lift.captures.values(), *(default for _, default in computed_defaults(lift.code))):
            for run in self.runs:
                items = sorted(self.program.contents([value], run.at).certain, key=reading_order)
                found += [Pickled(value, item, run) for item in items]
        return found


def plan_for(program: Program, root: Code, runs: list[Run]) -> Plan:
    plan = Plan(program, runs, _anchor(root, runs))
    pending = [root]
    for code in pending:
        if code not in plan.lifts:
            plan.lifts[code] = _lift(plan, code)
            pending += plan.lifts[code].uses
    # A caller must be given all that it has to pass on. No chain of callers is longer than the number of lifts.
    for _ in plan.lifts:
        for lift in plan.lifts.values():
            _take_over_captures(plan, lift)
    for lift in plan.lifts.values():
        lift.by_position = _may_be_given_a_capture(plan, lift)
    plan.root.own_copies = _private_nonlocals(plan)
    plan.root.copied = _shared_by_torch(plan)
    return plan


def _anchor(root: Code, runs: list[Run]) -> ast.stmt:
    """Goes back to where a pool is made, because its processes know only what was defined by then."""
    places: list[ast.AST] = [root]
    for run in runs:
        if run.send.is_task:
            places += [at for at in run.starts if at and module_of(at) is module_of(root)]
    return min(map(top_statement, places), key=start)


def _lift(plan: Plan, code: Code) -> Lift:
    lift, own = Lift(code), binding_of(code)
    if own and _leaves_no_variable(plan.program, code, own):
        lift.references = [name for name in plan.program.references(own) if isinstance(name, ast.Name)]
    for read in outer_reads(code):
        if runs_when_defined(read, code) and not isinstance(code, ast.ClassDef):
            continue
        bindings = resolve(read)
        if owner_of(read).parent is None:
            if any(_must_be_passed(plan.program, read, run) for run in plan.runs):
                lift.captures.setdefault(read.id, read)
        elif bindings and all(binding.kind == "import" for binding in bindings) and _are_alike(bindings):
            lift.imports.setdefault(read.id, bindings[0])
        elif sibling := _sibling(plan.program, bindings, code):
            lift.uses.append(sibling)
        else:
            lift.captures.setdefault(read.id, read)
    lift.stays = own is not None and own.is_global and not lift.captures and _can_stay(plan, code)
    return lift


def _are_alike(imports: Collection[Binding]) -> bool:
    """Otherwise only the running function knows which was made, as after `except ImportError`."""
    return len(set(map(imported_name, imports))) == 1


def _take_over_captures(plan: Plan, lift: Lift) -> None:
    for used in lift.uses:
        for name, read in plan.lifts[used].captures.items():
            lift.captures.setdefault(name, read)


def _may_be_given_a_capture(plan: Plan, lift: Lift) -> bool:
    """Tells whether a caller may mean a keyword for `**kwargs` that would replace the capture of the same name."""
    program, code = plan.program, lift.code
    functions = program.methods(code, "__init__") if isinstance(code, ast.ClassDef) else [code]
    if not lift.captures or not any(function.args.kwarg for function in functions):
        return False
    for invocation in plan.invocations_of(code):
        for name in lift.captures:
            for part in given_by_name(invocation, name, None).parts:
                given = trace_of(program, part.node, None, part.keys)
                if not part.keys or given.written or given.nodes or given.unknown:
                    return True
    return not program.invocations(code).is_complete


def _sibling(program: Program, bindings: list[Binding], user: Code) -> Code | None:
    """Returns the local definition that a name means, if it can be lifted along with the code that uses it."""
    sibling = code_of(bindings[0]) if len(bindings) == 1 else None
    if sibling is None or (sibling is not user and inside(user, sibling)):
        return None
    return sibling if _leaves_no_variable(program, sibling, bindings[0]) else None


def _leaves_no_variable(program: Program, code: Code, binding: Binding) -> bool:
    """Tells whether every mention of the name can become a mention of the lifted definition."""
    is_only_binding = len(binding.scope.all(binding.name)) == 1
    if not isinstance(binding.scope.node, Function) or not is_only_binding or computed_defaults(code):
        return False
    has_attributes = any(isinstance(parent(name), ast.Attribute) for name in program.references(binding))
    return isinstance(code, ast.ClassDef) or not has_attributes


def _can_stay(plan: Plan, code: Code) -> bool:
    """Tells whether `name = lambda ...` can become a `def` where it stands."""
    if function_of(code) or loops_around(code) or computed_defaults(code) or not stands_alone(statement_of(code)):
        return False
    if under_main_guard(code) and not module_of(code).in_kernel:
        return False
    return plan.anchor is top_statement(code) and not any(runs_after_pool(run, code) for run in plan.runs)


def _must_be_passed(program: Program, read: ast.Name, run: Run) -> bool:
    """Tells whether the children lack a global's value, which the parent has and can give to the lifted code."""
    if module_of(read) is not program.main:
        return False
    bindings = resolve(read, run.at)
    if any(binding.kind in ("import", "function", "class") or binding.is_outer_write for binding in bindings):
        return False
    site = statement_of(read)
    if not any(always_bound(binding, run.at if function_of(site) else site) for binding in bindings):
        return False
    for write in program.writes_to(read.id):
        if (write.binding is None or write.binding in bindings) and runs_after_pool(run, write.node):
            return True
    for gap in program.gaps(run.launch):
        if gap.name == read.id and any(write.binding and under_main_guard(write.node) for write in gap.writes):
            return not any(obstacle(item, run) for item in program.contents([read], run.at).certain)
    return False


def has_own_child(run: Run) -> bool:
    """Tells whether what is sent goes to a child as that starts, for a single call of its worker."""
    return run.launch.launcher.calls_worker_once and not run.send.is_queued


def _private_nonlocals(plan: Plan) -> list[str]:
    """Returns the `nonlocal` variables that can become parameters, since only each child's one call sees them."""
    lift = plan.root
    if not all(map(has_own_child, plan.runs)):
        return []
    if not all(any(site in run.send.functions for run in plan.runs) for site in lift.sites):
        return []
    read_elsewhere: set[str] = set()
    for code in plan.lifts:
        if code is not lift.code:
            read_elsewhere.update(read.id for read in outer_reads(code))
    names = []
    for write in nonlocal_writes(lift.code):
        if function_of(write.node) is not lift.code or write.name not in lift.captures or write.name in read_elsewhere:
            return []
        names.append(write.name)
    return names


def _shared_by_torch(plan: Plan) -> list[str]:
    """Returns the captured models and tensors of which each forked child would have had its own copy to train."""
    program, lift = plan.program, plan.root
    runs = [run for run in plan.runs if has_own_child(run) and lift.code in run.workers]
    if not runs:
        return []
    found = set()
    for value, item, run in plan.pickled_with(lift):
        if is_torch_state(program, item) and not holds_shared_memory(program, value, run.at):
            found.add(value)
    if not found or not any(_children_write(run) for run in runs):
        return []
    return [name for name, read in lift.captures.items() if read in found]


def _children_write(run: Run) -> bool:
    return any(writes_in_place(run.entry, node) for node in run.launch.child_nodes)
