"""The one fix for all that a script hides from its children, and the words for it."""

import ast

from spawnfix import support
from spawnfix.cures.contexts import match_contexts
from spawnfix.cures.forking import fork_edits
from spawnfix.cures.global_uses import names_written, writes_with_stars
from spawnfix.cures.helper import CLOUDPICKLE_NOTE, helper_steps, inherit_edits
from spawnfix.cures.passing import pass_values
from spawnfix.cures.places import first_launching
from spawnfix.cures.remedy import Fix, Remedy
from spawnfix.cures.script_plan import Plan, plan_again, plan_for
from spawnfix.cures.script_values import guarded_code, items_behind, targets_to_pass
from spawnfix.cures.stages import after, edits_between
from spawnfix.documents.edits import Edit, Step
from spawnfix.editing.guards import lift_out
from spawnfix.editing.statements import define_before
from spawnfix.editing.style import definition_gap
from spawnfix.processes.gaps.gap import Gap
from spawnfix.processes.gaps.listing import names_to_list
from spawnfix.processes.launches import Launch
from spawnfix.program import Program
from spawnfix.semantics.writes import is_same_write
from spawnfix.syntax.facts import fact
from spawnfix.syntax.nodes import header, start, top_statement


def remedy_for(program: Program, gap: Gap, advice: str) -> Remedy:
    """Returns what the plan does about a gap. The advice is for a gap that it leaves."""
    plan, launch = plan_for(program, False), gap.launch
    if refusal := plan.refusals.get(launch):
        return Remedy(refusal.sentence)
    if blocker := plan.blockers.get(gap.name):
        return Remedy(f"It cannot be given to them, because {blocker.clause}. {advice}")
    if launch in plan.forked or gap in plan.inherited.get(launch, ()):
        sentence = _cure_in_words(plan, launch)
    elif gap in plan.passed.get(launch, ()):
        sentence = "The fix passes the parent's to them."
    else:
        sentence = "The fix moves it above the guard, with what it needs."
    if plan.doubts:
        sentence += f" It is unsafe, because {plan.doubts[0]}."
    return Remedy(sentence, _plan_fix(program))


def _cure_in_words(plan: Plan, launch: Launch) -> str:
    """Returns the sentence for a launch that forks or gets the helper, which says why plain code does not do."""
    act = "forks the children"
    if launch not in plan.forked:
        act = f"has {support.FILE} send what they lack" + (", with cloudpickle" if plan.needs_cloudpickle else "")
    reason = plan.reasons.get(launch)
    return f"The fix {act}, since {reason}." if reason else f"The fix {act}."


@fact
def _plan_fix(program: Program) -> Fix:
    plan = plan_for(program, False)
    title = "Give the children what only the parent has"
    if plan.forked and not (plan.hoisted or plan.passed or plan.inherited):
        title = "Fork the children"
    return Fix(title, lambda: cure_steps(program, program, False), not plan.doubts, note=note_for(plan))


def note_for(plan: Plan) -> str:
    return CLOUDPICKLE_NOTE if plan.needs_cloudpickle else ""


def cure_steps(original: Program, program: Program, has_failed: bool) -> list[Step]:
    """Returns the steps that lead from the original to the program with its plan carried out.

    It hoists first, because passing a value can add a parameter to a worker that has moved.
    """
    plan = plan_for(program, has_failed)
    if statements := sorted(plan.hoisted, key=start):
        program = after(program, lift_out(statements, _ordered_imports(program, statements)))
        plan = plan_again(program, plan)
    edits = fork_edits(program, plan.forked)
    if plan.passed:
        edits += _passing_edits(program, plan)
    others: list[Step] = []
    if plan.inherited:
        edits += inherit_edits(program, plan.inherited, _names_to_inherit(program, plan))
        others = helper_steps(original, original.index.statements[0])
    for launch, gaps in (plan.passed | plan.inherited).items():
        edits += match_contexts(program, launch, items_behind(program, gaps))
    return [*others, *edits_between(original, after(program, edits))]


def _passing_edits(program: Program, plan: Plan) -> list[Edit]:
    wanted = {}
    for launch, gaps in plan.passed.items():
        wanted[launch] = list(dict.fromkeys(name for gap in gaps for name in targets_to_pass(program, gap) or ()))
    passing = pass_values(program, wanted)
    if not passing.definitions:
        return passing.edits
    first = min([first_launching(program, wanted), *(launch.call for launch in wanted)], key=start)
    return [*passing.edits, define_before(top_statement(first), definition_gap(program.main).join(passing.definitions))]


def _names_to_inherit(program: Program, plan: Plan) -> set[str]:
    names: set[str] = set()
    for gaps in plan.inherited.values():
        for gap in gaps:
            names.update(names_to_list(gap), guarded_code(program, gap))
    return names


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
