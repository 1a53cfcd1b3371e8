"""What is done about a missing guard: the guard with all that it then takes, a fork, or nothing."""

import ast
import re
from dataclasses import replace

from spawnfix import support
from spawnfix.codemods.missing_main_guard.layout import add_guard, read_by_code
from spawnfix.cures.forking import fork_blocker, fork_fix
from spawnfix.cures.global_uses import names_read, names_written
from spawnfix.cures.remedy import Blocker, Fix, Remedy
from spawnfix.cures.script_gaps import cure_steps, note_for
from spawnfix.cures.script_plan import Plan, plan_for
from spawnfix.cures.stages import after
from spawnfix.cures.strategies import strategy_refusal
from spawnfix.libraries.launchers import Pickler
from spawnfix.processes.gaps.replaying import doubts_about_later_code
from spawnfix.program import Program
from spawnfix.project.entry import OutOfStepsError
from spawnfix.project.importers import importers_of
from spawnfix.settings import Strategy
from spawnfix.syntax.guards import children_branch, guard_of, is_guard
from spawnfix.syntax.module import Module, module_of
from spawnfix.syntax.nodes import as_seen_from, parent, start, walk
from spawnfix.syntax.percent import markers
from spawnfix.syntax.scopes import imported_name

_PLACE = re.compile(r" at line \d+| \(line \d+\)")


def guard_remedy(program: Program, failing: set[ast.stmt]) -> Remedy:
    try:
        return _planned(program, failing)
    except OutOfStepsError:
        program.grant_reserve()
    launches, reason = program.importing_launches(), "the children reach more code than spawnfix follows"
    if program.settings.strategy is Strategy.AUTO and not fork_blocker(program, launches):
        return Remedy(f"The fix forks the children, since {reason}.", fork_fix(program, launches))
    fix = Fix("Add a `__main__` guard", lambda: add_guard(program, failing), safe=False)
    return Remedy(f"The fix adds a `__main__` guard. It is unsafe, because {reason}.", fix)


def _planned(program: Program, failing: set[ast.stmt]) -> Remedy:
    launches = program.importing_launches()
    if refusal := strategy_refusal(program, launches):
        return Remedy(refusal.sentence)
    if program.settings.strategy is Strategy.FORK:
        return Remedy("The fix forks the children, which then import nothing.", fork_fix(program, launches))
    guarded = after(program, add_guard(program, failing))
    importers = list(importers_of(program.project, program.main))
    if not importers:
        return _for_a_script(program, guarded, failing)
    reason = f"{importers[0].path} imports this module"
    if program.settings.strategy is Strategy.AUTO and not fork_blocker(program, launches):
        return Remedy(f"The fix forks the children, since {reason}.", fork_fix(program, launches))
    for name in _hidden_by_guard(guarded):
        if user := next((each for each in importers if _may_use(each, name)), None):
            return Remedy(
                f"A `__main__` guard would hide `{name}` from {user.path}. Make it in a function, on first use."
            )
    remedy = _for_a_script(program, guarded, failing)
    sentence = f"{remedy.sentence} It is unsafe, because {reason}, and may count on what that runs."
    return Remedy(sentence, replace(remedy.fix, safe=False)) if remedy.fix and remedy.fix.safe else remedy


def _hidden_by_guard(guarded: Program) -> list[str]:
    bindings = guarded.index.globals.bindings
    return [name for name in bindings if all(guard_of(binding.node) for binding in bindings[name])]


def _may_use(importer: Module, name: str) -> bool:
    index = importer.index
    is_imported = any(imported_name(binding).rpartition(".")[2] == name for binding in index.imports)
    return is_imported or name in index.attributes or (bool(index.star_imports) and name in index.reads)


def _for_a_script(program: Program, guarded: Program, failing: set[ast.stmt]) -> Remedy:
    launches = program.importing_launches()
    plan, blockers = plan_for(guarded, True), _blockers(guarded)
    # The guard and the moves that follow it leave no trace of where these stood.
    too_early = [clause for launch in launches for clause in doubts_about_later_code(launch)]
    plan = replace(plan, doubts=[*plan.doubts, *too_early])
    is_inexact = blockers or plan.forked or too_early
    if is_inexact and program.settings.strategy is Strategy.AUTO and not fork_blocker(program, launches):
        reason = f"a guard would hide `{next(iter(blockers))}` from them" if blockers else "a guard alone is not exact"
        return Remedy(f"The fix forks the children, since {reason}.", fork_fix(program, launches))
    if not blockers:
        sentence = "The fix puts the launch and its set-up under a `__main__` guard"
        if markers(program.main):
            sentence += " in each cell"
        return Remedy(f"{sentence}.{_besides(program, plan)}", _fix(program, guarded, safe=not plan.doubts))

    name, blocker = next(iter(blockers.items()))
    if blocker.node and module_of(blocker.node) is guarded.main:
        blocker = replace(blocker, node=_before_guard(program, guarded, blocker.node))
    reason = f"A `__main__` guard would hide `{name}` from them, because {blocker.clause}."
    partly = after(program, add_guard(program, failing, _set_up_of(program, set(blockers), failing)))
    if _blockers(partly):
        return Remedy(f"{reason} Pass the workers what they need as arguments, then add the guard.")
    sentence = f"{reason} The unsafe fix leaves its set-up outside, for each child to repeat."
    return Remedy(sentence, _fix(program, partly, safe=False))


def _besides(program: Program, plan: Plan) -> str:
    """Returns what else the fix does, and its doubt. Their line numbers would be those of the guarded script."""
    sentences = ""
    if plan.inherited:
        tool = f"{support.FILE}, with cloudpickle," if plan.needs_cloudpickle else support.FILE
        sentences += f" {tool} sends the children what plain arguments cannot."
    if plan.doubts:
        sentences += f" It is unsafe, because {_PLACE.sub('', as_seen_from(program.document.path, plan.doubts[0]))}."
    return sentences


def _before_guard(program: Program, guarded: Program, node: ast.AST) -> ast.AST:
    """Returns the node of the user's file that has become this one, so that a message gives the right line."""
    originals = _nodes_like(program, node)
    number = _nodes_like(guarded, node).index(node)
    if number < len(originals):
        return originals[number]
    return program.index.statements[0]


def _nodes_like(program: Program, node: ast.AST) -> list[ast.AST]:
    """Returns the nodes with the same syntax tree, in reading order."""
    tree = ast.dump(node)
    found = []
    for statement in _top_level(program):
        found += [each for each in walk(statement) if type(each) is type(node) and ast.dump(each) == tree]
    return sorted(found, key=start)


def _top_level(program: Program) -> list[ast.stmt]:
    return [statement for statement in program.index.statements if isinstance(parent(statement), ast.Module)]


def _blockers(guarded: Program) -> dict[str, Blocker]:
    """Returns the names that the guard hides from children who need them, and that nothing can give them."""
    needed: dict[str, Blocker] = {}
    hidden: set[str] = set()
    theirs: set[str] = set()
    for statement in guarded.index.statements:
        if guard_of(statement):
            hidden |= names_written(guarded, statement)
        for inner in children_branch(statement):
            theirs |= names_written(guarded, inner)
            for name in sorted(names_read(guarded, inner)):
                needed[name] = Blocker("they read it as they import the script")
    for launch in guarded.importing_launches():
        if launch.launcher.pickler is Pickler.UNSEEN:
            for name in sorted(read_by_code(guarded)):
                needed[name] = Blocker(f"{launch.launcher.label} sends them only the model and the data")
    return plan_for(guarded, True).blockers | {name: needed[name] for name in needed if name in hidden - theirs}


def _set_up_of(program: Program, names: set[str], failing: set[ast.stmt]) -> set[ast.stmt]:
    """Returns the statements that make these variables, and those that they need in turn."""
    found = set()
    for statement in reversed(_top_level(program)):
        if statement not in failing and not is_guard(statement) and names_written(program, statement) & names:
            found.add(statement)
            names = names | names_read(program, statement)
    return found


def _fix(program: Program, guarded: Program, *, safe: bool) -> Fix:
    note = note_for(plan_for(guarded, True))
    return Fix("Add a `__main__` guard", lambda: cure_steps(program, guarded, True), safe, note=note)
