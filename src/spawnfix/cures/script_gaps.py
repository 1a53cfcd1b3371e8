"""One plan for all that a script hides from its children: what is hoisted, what is handed over, what is blocked."""

import ast
from dataclasses import dataclass, field

from spawnfix.analysis.scripts.repeatable import affects_imports, imports_package
from spawnfix.cures.hand_over import fits, hand_over
from spawnfix.cures.hoisting import hoist
from spawnfix.cures.inheritance import is_inherited
from spawnfix.cures.remedy import Fix
from spawnfix.cures.stages import after, edits_between
from spawnfix.editing.guards import lift_out
from spawnfix.old import Hidden, contents_of_variable, hidden, origins, qualified_name
from spawnfix.processes.gaps.script import guarded_definition
from spawnfix.processes.pickling import needs_cloudpickle, what_cannot_travel
from spawnfix.program import Program
from spawnfix.syntax.facts import fact
from spawnfix.syntax.ignores import is_ignored
from spawnfix.syntax.nodes import Definition, start, where
from spawnfix.syntax.scopes import Binding


@dataclass
class Cure:
    hoisted: dict[ast.stmt, None] = field(default_factory=dict)
    handed: list[Hidden] = field(default_factory=list)
    blockers: dict[str, str] = field(default_factory=dict)
    """By name, a clause that says why."""


def still_hidden(program: Program) -> list[Hidden]:
    return [
        item
        for item in hidden(program)
        if not is_inherited(program, item.name)
        and not is_ignored(item.node, "worker-in-main" if item.kind == "sent" else "parent-only-global")
    ]


def first_of_each(items: list[Hidden]) -> list[Hidden]:
    """One finding for a name, however many launches miss it."""
    return list({item.name: item for item in reversed(items)}.values())[::-1]


@fact
def cure(program: Program) -> Cure:
    plan = Cure()
    for item in still_hidden(program):
        lift = hoist(program, (write.name for write in item.writes))
        bindings = program.index.globals.all(item.name)
        is_code = any(w.binding and w.binding.kind in ("function", "class", "import") for w in item.writes)
        if lift.statements and item.kind != "unshared":
            plan.hoisted |= dict.fromkeys(lift.statements)
        elif is_code or item.kind == "sent":
            plan.blockers[item.name] = lift.blocker or "it is not defined directly under the guard"
        elif reason := next(filter(None, map(_unpicklable, [*bindings, *item.elsewhere])), None):
            plan.blockers[item.name] = f"it holds {reason}, which cannot be pickled"
        elif not fits(item):
            plan.blockers[item.name] = "a class or a module is pickled by name, without the changes made to it"
        elif (classes := hoist(program, _guarded_classes(program, bindings))).blocker:
            plan.blockers[item.name] = f"it holds code that is defined under the guard, and {classes.blocker}"
        else:
            plan.hoisted |= dict.fromkeys(classes.statements)
            plan.handed.append(item)
    plan.handed = [item for item in plan.handed if item.name not in plan.blockers]
    return plan


def _guarded_classes(program: Program, bindings: list[Binding]) -> list[str]:
    found = [contents_of_variable(binding, None) for binding in bindings]
    held = [
        item
        for each in found
        for item in each.possible
        if item in each.certain or (isinstance(item, Definition) and item.decorator_list)
    ]
    return sorted(w.name for item in held if (w := guarded_definition(program, item)))


def _unpicklable(binding: Binding) -> str | None:
    match binding.value:
        case ast.Call(func=ast.Attribute(value=table, attr="keys" | "values" | "items")) if binding.kind == "assign":
            if not any(
                isinstance(origin, ast.Call) and qualified_name(origin.func).startswith("pandas")
                for origin in origins(table)
            ):
                return f"a view of a dict ({where(binding.node)})"
    held = contents_of_variable(binding, None).certain
    if found := what_cannot_travel(held, None, seen_from=binding.node):
        return f"{found[1]} ({where(found[0])})"
    if item := needs_cloudpickle(held, None, seen_from=binding.node):
        return f"{'a module' if isinstance(item, ast.Call) else 'a lambda or a local definition'} ({where(item)})"
    return None


def _ordered_imports(program: Program, statements: list[ast.stmt]) -> list[ast.stmt]:
    """Returns the imports that must keep their turn, because the script changes what an import finds."""
    for statement in program.index.statements:
        if not hasattr(statement, "body") and affects_imports(statement):
            return list(filter(imports_package, statements))
    return []


def cured(program: Program) -> Program:
    """Hoists first, because handing a value over can add a parameter to a worker that has moved."""
    if statements := sorted(cure(program).hoisted, key=start):
        program = after(program, lift_out(statements, _ordered_imports(program, statements)))
    handed = cure(program).handed
    return after(program, hand_over(program, handed)) if handed else program


@fact
def cure_fix(program: Program) -> Fix:
    return Fix("Give the children what only the parent has", lambda: edits_between(program, cured(program)))
