"""The words of a finding: what fails, and what the chosen cure does."""

import ast

from spawnfix import support
from spawnfix.codemods.worker_in_main.choice import Choice, Cure
from spawnfix.codemods.worker_in_main.launch_gaps import LaunchGaps
from spawnfix.codemods.worker_in_main.layout import WorkerModule
from spawnfix.codemods.worker_in_main.move import Move
from spawnfix.codemods.worker_in_main.name_resolution import FROM_IPYTHON, unseen_binder
from spawnfix.codemods.worker_in_main.units import unit_of
from spawnfix.cures.gap_words import lost_state
from spawnfix.cures.remedy import Blocker, Remedy
from spawnfix.libraries.launchers import Pickler
from spawnfix.processes.doubts import lost_at
from spawnfix.processes.gaps.gap import Lack
from spawnfix.processes.start_methods import spared_machines
from spawnfix.processes.unknown_sends import names_proven
from spawnfix.program import Program
from spawnfix.settings import Strategy
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import reading_order, where
from spawnfix.syntax.scopes import BUILTINS


def failure(program: Program, faulty: LaunchGaps) -> str:
    """Returns the sentence that says what the children lack, and how that shows."""
    launch, names = faulty.launch, faulty.names
    if faulty.overwritten:
        gap = faulty.overwritten[0]
        return f"The notebook sets `{gap.name}` ({where(gap.node)}) in vain: the worker's module has one of its own."
    if not names:
        return lost_state(faulty.gaps[0])
    unsent = [gap.name for gap in faulty.gaps if gap.lack is Lack.MISSING and not gap.read]
    if launch.launcher.pickler is Pickler.BY_VALUE and unsent:
        names = list(dict.fromkeys(unsent))
        return (
            f"{launch.launcher.label} starts its children by {launch.method}, and sends them the notebook's code "
            f"without {_some_names(names)}: they fail with `NameError: name '{names[0]}' is not defined`."
        )
    names = sorted(names, key=lambda name: name not in names_proven(program, launch.call))
    verb = "exists" if len(names) == 1 else "exist"
    subject = f"{_some_names(names)} {verb} only in the notebook"
    if faulty.is_in_module:
        for gap in faulty.gaps:
            if gap.lack is Lack.STALE:
                return f"The notebook binds `{gap.name}` again, but the worker's module goes on using its own."
        return f"{subject}, so the worker's module will fail with `NameError: name '{names[0]}' is not defined`."
    method = launch.method
    if launch.start_method.is_default:
        method += f" (the default on {program.target.name})"
    return (
        f"{subject}, and {launch.launcher.label} starts its children by {method}: they fail with "
        f"`Can't get attribute '{names[0]}'`, and you see {launch.launcher.symptom}."
        f"{spared_machines(launch, launch.start_method)}"
    )


def remedy(program: Program, faulty: LaunchGaps, choice: Choice) -> Remedy:
    if isinstance(choice, Blocker):
        return Remedy(choice.sentence)
    sentences: list[str | None] = [_what_it_does(program, faulty, choice)]
    if choice.move_blocker:
        sentences.append(f"It does not move the code to a module, since {choice.move_blocker.clause}.")
    if choice.move:
        sentences.append(_saved_objects(program, faulty))
    if choice.strategy is not Strategy.FORK:
        sentences.append(_never_bound(program, faulty))
    if choice.doubt:
        sentences.append(f"That is a guess: {choice.doubt.sentence}")
    elif choice.strategy is not Strategy.FORK:
        sentences.append(_unknown_arguments(faulty, choice))
    return Remedy(" ".join(filter(None, sentences)), choice.fix)


def _what_it_does(program: Program, faulty: LaunchGaps, cure: Cure) -> str:
    if cure.move:
        return _by_move(program, faulty, cure, cure.move)
    if cure.strategy is Strategy.FORK:
        return "The fix forks the children, so that they have the whole notebook."
    if cure.strategy is Strategy.TORCHRUN:
        return f"The fix has {support.FILE} start torchrun, and send its ranks the code with cloudpickle."
    if not faulty.definitions:
        return f"The fix has {support.FILE} send that to each process."
    return f"The fix has {support.FILE} send the code to each process, which needs cloudpickle."


def _by_move(program: Program, faulty: LaunchGaps, cure: Cure, move: Move) -> str:
    module = _module_for(program, faulty, move)
    file = f"{move.names[module]}.py"
    acts = [f"gives {file} what it lacks" if faulty.is_in_module else f"moves what they need to {file}"]
    if passed := move.handover.passed.get(faulty.launch):
        acts.append(f"passes {_some_names(passed)}")
    if move.handover.inherited:
        names = sorted(set().union(*move.handover.inherited.values()))
        acts.append(f"has {support.FILE} send {_some_names(names) if names else 'them their own copies'}")
    if cure.strategy is Strategy.TORCHRUN:
        acts.append("starts that file with torchrun")
    return f"The fix {_joined(acts)}."


def _module_for(program: Program, faulty: LaunchGaps, move: Move) -> WorkerModule:
    """Returns the module that the finding names: the one that lacks something, or else the worker's new home."""
    readers = [module_of(gap.read) for gap in faulty.gaps if gap.read]
    if faulty.is_in_module and readers:
        return next(module for module in move.modules if module.existing is readers[0])
    if not faulty.definitions:
        return move.modules[-1]
    unit = unit_of(program, faulty.definitions[-1])
    return next(module for module in move.modules if unit in module.statements)


def _saved_objects(program: Program, faulty: LaunchGaps) -> str | None:
    moves_class = any(isinstance(definition, ast.ClassDef) for definition in faulty.definitions)
    if moves_class and program.calls_to("torch.save", "pickle.dump", "pickle.dumps"):
        return "Objects of moved classes that you save will need that module to load."
    return None


def _never_bound(program: Program, faulty: LaunchGaps) -> str | None:
    if program.index.star_imports or program.project.unread_cells or unseen_binder(program):
        return None
    names = set()
    for read in faulty.reads:
        if module_of(read.name) is program.main and not read.bindings and not program.index.globals.all(read.name.id):
            names.add(read.name.id)
    names -= BUILTINS | FROM_IPYTHON
    if not names:
        return None
    return f"No cell defines {_some_names(sorted(names))}, which the worker reads."


def _unknown_arguments(faulty: LaunchGaps, cure: Cure) -> str | None:
    """Returns a doubt that leaves the fix safe: at worst a child fails as it does today, for another name."""
    for run in faulty.launch.runs:
        if cure.move is None and not run.send.is_queued:
            continue  # cloudpickle sends whatever is there.
        for node in sorted(run.sent.unknown, key=reading_order):
            return f"The children may need more, because {lost_at(node)}."
    return None


def _some_names(names: list[str]) -> str:
    quoted = [f"`{name}`" for name in names]
    if len(quoted) > 4:
        quoted[3:] = [f"{len(names) - 3} more"]
    return _joined(quoted)


def _joined(phrases: list[str]) -> str:
    if len(phrases) == 1:
        return phrases[0]
    return f"{', '.join(phrases[:-1])} and {phrases[-1]}"
