"""Chooses a strategy for each launch: the one that was asked for, or the first that fits."""

import ast
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from spawnfix.codemods.worker_in_main.blockers import BlockedError
from spawnfix.codemods.worker_in_main.by_value import plan_by_value
from spawnfix.codemods.worker_in_main.fork import plan_fork
from spawnfix.codemods.worker_in_main.module import Move, module_fix, plan_move
from spawnfix.codemods.worker_in_main.stranded import Stranded
from spawnfix.codemods.worker_in_main.torchrun import check_torchrun, needs_torchrun, torchrun_fix
from spawnfix.codemods.worker_in_main.travel import check_by_value, check_modules_served, check_travel
from spawnfix.codemods.worker_in_main.units import defined_name, unit_of
from spawnfix.cures.remedy import Fix
from spawnfix.old import program_of
from spawnfix.program import Program
from spawnfix.settings import Strategy
from spawnfix.syntax.nodes import where
from spawnfix.syntax.scopes import BUILTINS


@dataclass(frozen=True)
class Verdict:
    sentence: str
    """What the fix does, or what blocks it."""
    fix: Fix | None = None


def choose(notebook: Program, stranded: list[Stranded]) -> dict[Stranded, Verdict]:
    strategy = notebook.settings.strategy
    if strategy is Strategy.FORK:
        return {each: _fork(each) for each in stranded}
    verdicts: dict[Stranded, Verdict] = {}
    is_auto = strategy is Strategy.AUTO
    for each in stranded:
        if is_auto and each.launch.launcher.family == "xla" and (forked := _fork(each)).fix:
            verdicts[each] = forked
        elif blocker := _blocker(check_travel, each) or _own_blocker(strategy, each):
            verdicts[each] = _fork_or(blocker, each) if is_auto else Verdict(blocker)
    if group := [each for each in stranded if each not in verdicts]:
        verdicts |= _by_value(notebook, group) if strategy is Strategy.BY_VALUE else _together(notebook, group)
    return verdicts


def _together(notebook: Program, group: list[Stranded]) -> dict[Stranded, Verdict]:
    is_auto = notebook.settings.strategy is Strategy.AUTO
    try:
        move = plan_move(notebook, group)
    except BlockedError as error:
        if is_auto:
            return _instead(notebook, group, str(error), error.name)
        return _those_that_move(notebook, group, str(error))
    if is_auto and len(move.sharing) > 1 and not any(needs_torchrun(each.launch) for each in group):
        instead = _instead(notebook, group, "")  # each of these modules would need machinery of its own
        if all(verdict.fix for verdict in instead.values()):
            return instead
    return _moved(move)


def _instead(notebook: Program, group: list[Stranded], blocker: str, name: str = "") -> dict[Stranded, Verdict]:
    """Fork if every launch can, since one cure for all is easier to read than two; else by value."""
    if any(needs_torchrun(each.launch) for each in group):
        return _those_that_move(notebook, group, blocker)
    forks = {each: _fork(each) for each in group}
    if all(verdict.fix for verdict in forks.values()):
        return forks
    able = [each for each in group if not _blocker(check_by_value, each)]
    otherwise = {each: forks[each] if forks[each].fix else Verdict(blocker) for each in group}
    return otherwise | _by_value(notebook, able, name)


def _those_that_move(notebook: Program, group: list[Stranded], blocker: str) -> dict[Stranded, Verdict]:
    """Leaves out the launches that are blocked by themselves; the rest may still move."""
    alone = {each: _blocker(lambda one: plan_move(notebook, [one]), each) for each in group if len(group) > 1}
    verdicts = {each: Verdict(alone.get(each) or blocker) for each in group}
    rest = [each for each in alone if not alone[each]]
    if rest and len(rest) < len(group):
        with suppress(BlockedError):
            verdicts |= _moved(plan_move(notebook, rest))
    return verdicts


def _moved(move: Move) -> dict[Stranded, Verdict]:
    strategy = move.notebook.settings.strategy
    converted = [
        each.launch
        for each in move.group
        if strategy is Strategy.TORCHRUN
        or (
            strategy is Strategy.AUTO
            and needs_torchrun(each.launch)
            and not _blocker(lambda s: check_torchrun(s.launch), each)
        )
    ]
    doubt = _doubt(move.notebook, move.group)
    fix = torchrun_fix(move, converted, safe=not doubt) if converted else module_fix(move, safe=not doubt)
    home = {statement: module for module in move.modules for statement in module.statements}
    verdicts = {}
    for each in move.group:
        module = home[unit_of(each.definitions[-1])] if each.definitions else move.modules[-1]
        if each.is_moved and each.lent:
            module = next(m for m in move.modules if m.existing is program_of(each.lent[0].code))
        file = f"{move.names[module]}.py"
        acts = [f"gives {file} what it lacks" if each.is_moved else f"moves what they need to {file}"]
        if values := sorted({r.name.id for found in each.reaches for r in found.reads} & module.values):
            acts.append(f"hands over {listing(values)}")
        acts += ["starts that file with torchrun"] if each.launch in converted else []
        sentence = f"The fix {', '.join(acts[:-1])}{' and ' if acts[1:] else ''}{acts[-1]}."
        if move.notebook.mentions("torch.save", "pickle.dump") and any(
            isinstance(d, ast.ClassDef) for d in each.definitions
        ):
            sentence += " Objects of moved classes that you save will need that module to load."
        verdicts[each] = Verdict(sentence + _never_bound(each) + doubt, fix)
    return verdicts


def _by_value(notebook: Program, group: list[Stranded], tied: str = "") -> dict[Stranded, Verdict]:
    doubt = _doubt(notebook, group)
    fix = plan_by_value(notebook, group, safe=not doubt)
    install = "" if notebook.target.host else ", which it installs if it is missing"
    subject = f"`{tied}` ties the code to the notebook, so the fix" if tied else "The fix"
    sentence = f"{subject} adds a cell that sends the code to each process with cloudpickle{install}."
    return {each: Verdict(sentence + _never_bound(each) + doubt, fix) for each in group}


def _fork(stranded: Stranded) -> Verdict:
    try:
        check_modules_served(stranded)
        return Verdict("The fix forks the children, so that they have the whole notebook.", plan_fork(stranded.launch))
    except BlockedError as error:
        return Verdict(str(error))


def _fork_or(blocker: str, stranded: Stranded) -> Verdict:
    forked = _fork(stranded)
    return forked if forked.fix and not needs_torchrun(stranded.launch) else Verdict(blocker)


def _own_blocker(strategy: Strategy, stranded: Stranded) -> str | None:
    if strategy is Strategy.TORCHRUN:
        return _blocker(lambda each: check_torchrun(each.launch), stranded)
    return _blocker(check_by_value, stranded) if strategy is Strategy.BY_VALUE else None


def _blocker(check: Callable[[Stranded], object], stranded: Stranded) -> str | None:
    try:
        check(stranded)
    except BlockedError as error:
        return str(error)
    return None


def _doubt(notebook: Program, group: list[Stranded]) -> str:
    """Why the analysis may not have seen all that the children need, which makes the fix unsafe."""
    for read in (read for each in group for found in each.reaches for read in found.reads):
        if read.name.id in ("eval", "exec", "globals") and not read.bindings and program_of(read.name) is notebook:
            return f" That is a guess: `{read.name.id}` ({where(read.name)}) may need names that cannot be seen."
    names = {defined_name(definition) for each in group for definition in each.definitions}
    for source in notebook.project.unparsed:
        if defined := names & set(re.findall(r"(?m)^\s*(?:def|class) +(\w+)", source.text)):
            return f" That is a guess: cell {source.cell + 1} does not parse, and may define `{min(defined)}` again."
    return ""


def _never_bound(stranded: Stranded) -> str:
    notebook = program_of(stranded.call)
    if notebook.index.star_imports or notebook.project.unparsed or notebook.mentions("%run", "%store"):
        return ""
    reads = [read for found in stranded.reaches for read in found.reads if program_of(read.name) is notebook]
    names = {read.name.id for read in reads if not notebook.index.globals.all(read.name.id) and not read.bindings}
    names -= BUILTINS | {"display", "get_ipython"}
    return f" No cell defines {listing(sorted(names))}, which the worker reads." if names else ""


def listing(names: list[str]) -> str:
    quoted = [f"`{name}`" for name in names[:4]]
    if len(names) > 4:
        return f"{', '.join(quoted[:3])} and {len(names) - 3} more"
    return " and ".join(filter(None, [", ".join(quoted[:-1]), quoted[-1]]))
