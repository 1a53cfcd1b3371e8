"""One plan for all that a script hides from its children: what is hoisted, what is handed over, what is blocked."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from spawnfix.cures.global_uses import names_written, writes_with_stars
from spawnfix.cures.hand_over import fits, hand_over
from spawnfix.cures.hoisting import hoist
from spawnfix.cures.inheritance import inherited_names
from spawnfix.cures.remedy import BlockedError, Blocker, Fix
from spawnfix.cures.stages import after, edits_between
from spawnfix.editing.guards import lift_out
from spawnfix.processes.gaps.gap import Gap, Lack
from spawnfix.processes.gaps.script import guarded_definition
from spawnfix.processes.launches import Launch
from spawnfix.processes.pickling import (
    is_dict_view,
    is_known_to_pickle,
    needs_cloudpickle,
    only_by_value,
    what_cannot_travel,
)
from spawnfix.program import Program
from spawnfix.semantics.writes import is_same_write
from spawnfix.syntax.facts import fact
from spawnfix.syntax.ignores import is_ignored
from spawnfix.syntax.nodes import Definition, header, is_definition, start, statement_of
from spawnfix.syntax.scopes import Binding


@dataclass
class Plan:
    hoisted: set[ast.stmt] = field(default_factory=set)
    handed: list[Gap] = field(default_factory=list)
    blockers: dict[str, Blocker] = field(default_factory=dict)
    """These are listed by the name that cannot be given to the children."""
    risky: list[str] = field(default_factory=list)
    """The script runs without these hand-overs, and pickle may refuse them."""


def rule_of(gap: Gap) -> str:
    """Returns the name of the rule that reports a gap."""
    if gap.lack is Lack.CODE or (gap.lack is Lack.REDEFINED and (gap.read is None or is_definition(gap.node))):
        return "worker-in-main"
    return "parent-only-global"


@fact
def _open_gaps(program: Program) -> list[Gap]:
    """Returns the gaps that are sure, and that no earlier fix has closed. Locks have a rule of their own."""
    found: list[Gap] = []
    if program.in_kernel:
        return found
    for launch in program.launches():
        for gap in program.gaps(launch):
            if gap.lack is not Lack.LOCK and not gap.is_doubt and gap.name not in inherited_names(program):
                found.append(gap)
    return found


def gaps_for(program: Program, rule: str) -> Iterator[tuple[Gap, tuple[Launch, ...]]]:
    """Yields one gap for each name that a rule reports, with all the launches that lack it."""
    groups: dict[tuple[str, bool], list[Gap]] = {}
    for gap in _open_gaps(program):
        if rule_of(gap) == rule:
            groups.setdefault((gap.name, is_ignored(gap.node, rule)), []).append(gap)
    for group in groups.values():
        yield group[0], tuple(dict.fromkeys(gap.launch for gap in group))


@fact
def plan_for(program: Program) -> Plan:
    plan = Plan()
    for gap in _open_gaps(program):
        if not is_ignored(gap.node, rule_of(gap)):
            try:
                _add(program, plan, gap)
            except BlockedError as error:
                plan.blockers[gap.name] = error.blocker
    plan.handed = [gap for gap in plan.handed if gap.name not in plan.blockers]
    return plan


def _add(program: Program, plan: Plan, gap: Gap) -> None:
    """Closes the gap by a move if it can, and else by a hand-over."""
    if gap.lack is Lack.REDEFINED:
        if _is_about_code(program, gap):
            raise BlockedError(Blocker("a child finds it by its name, which {place} gives another meaning", gap.node))
    elif gap.lack is not Lack.UNSHARED:
        try:
            statements = hoist(program, [write.name for write in gap.writes])
        except BlockedError:
            if _is_about_code(program, gap):
                raise
            statements = []
        if statements:
            plan.hoisted.update(statements)
            return
        if _is_about_code(program, gap):
            raise BlockedError(Blocker("it is not defined directly under the guard"))

    if gap.is_held:
        raise BlockedError(Blocker("a parameter's default holds the object, and would keep the old one"))
    bindings = program.index.globals.all(gap.name)
    for binding in (*bindings, *gap.elsewhere):
        _check_picklable(program, binding)
    if not fits(program, gap):
        raise BlockedError(Blocker("a class or a module is pickled by name, without the changes made to it"))
    try:
        plan.hoisted.update(hoist(program, _guarded_code(program, bindings)))
    except BlockedError as error:
        cause = f"it holds code that is defined under the guard, and {error.blocker.cause}"
        raise BlockedError(replace(error.blocker, cause=cause)) from error
    plan.handed.append(gap)
    if gap.lack in (Lack.STALE, Lack.REDEFINED) and not all(is_known_to_pickle(program, each) for each in bindings):
        plan.risky.append(gap.name)


def _is_about_code(program: Program, gap: Gap) -> bool:
    """Tells whether the children need a definition, an import or a `del`. None of these is a value to send."""
    if rule_of(gap) == "worker-in-main":
        return True
    for write in gap.writes or program.writes_to(gap.name):
        statement = statement_of(write.node)
        if isinstance(write.node, ast.alias) or (write.binding and is_definition(statement)):
            return True
        if write.binding and write.binding.kind == "del" and gap.writes:
            return True
    return False


def _guarded_code(program: Program, bindings: list[Binding]) -> list[str]:
    """Returns the names of the functions and classes that these variables hold, and that only the parent defines."""
    found = []
    for binding in bindings:
        held = program.contents_of_variable(binding)
        for item in held.possible:
            may_be_registered = isinstance(item, Definition) and bool(item.decorator_list)
            if (item in held.certain or may_be_registered) and (write := guarded_definition(program, item)):
                found.append(write.name)
    return sorted(found)


def _check_picklable(program: Program, binding: Binding) -> None:
    if found := _unpicklable(program, binding):
        node, words = found
        raise BlockedError(Blocker(f"it holds {words} ({{place}}), which cannot be pickled", node))


def _unpicklable(program: Program, binding: Binding) -> tuple[ast.AST, str] | None:
    """Returns something in the variable that pickle refuses, and what that is in words."""
    if binding.kind == "assign" and binding.value and is_dict_view(program, binding.value) is not False:
        return binding.node, "a view of a dict"
    held = program.contents_of_variable(binding).certain
    if found := what_cannot_travel(program, held):
        return found
    item = needs_cloudpickle(program, held)
    if item is None:
        return None
    return item, only_by_value(program, item, None) or "a lambda or a local definition"


def _ordered_imports(program: Program, statements: list[ast.stmt]) -> list[ast.stmt]:
    """Returns the imports that must keep their turn, and so cannot join those at the top of the script."""
    simple = [statement for statement in program.index.statements if header(statement) == [statement]]
    is_steered = any(map(program.affects_imports, simple))
    found = []
    for statement in statements:
        if (is_steered and program.imports_package(statement)) or _may_rebind(program, statement):
            found.append(statement)
    return found


def _may_rebind(program: Program, statement: ast.stmt) -> bool:
    """Tells whether an import binds a name that something else binds too. A star import may bind any."""
    if not isinstance(statement, ast.Import | ast.ImportFrom):
        return False
    if statement in program.index.star_imports:
        return True
    for name in names_written(program, statement):
        for write in writes_with_stars(program, name):
            is_binding = write.binding is not None or isinstance(write.node, ast.alias)
            if is_binding and not any(is_same_write(alias, write.node) for alias in statement.names):
                return True
    return False


def cured(program: Program) -> Program:
    """Returns the program with the plan carried out.

    It hoists first, because handing a value over can add a parameter to a worker that has moved.
    """
    if statements := sorted(plan_for(program).hoisted, key=start):
        program = after(program, lift_out(statements, _ordered_imports(program, statements)))
    if handed := plan_for(program).handed:
        program = after(program, hand_over(program, handed))
    return program


@fact
def plan_fix(program: Program) -> Fix:
    is_safe = not plan_for(program).risky
    return Fix("Give the children what only the parent has", lambda: edits_between(program, cured(program)), is_safe)
