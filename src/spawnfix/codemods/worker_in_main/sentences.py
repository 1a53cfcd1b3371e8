"""The words of a finding: what fails, and what the chosen cure does."""

import ast

from spawnfix.codemods.worker_in_main.choice import ByFork, ByMove, ByValue, Choice
from spawnfix.codemods.worker_in_main.launch_gaps import LaunchGaps
from spawnfix.codemods.worker_in_main.layout import WorkerModule
from spawnfix.codemods.worker_in_main.move import Move
from spawnfix.codemods.worker_in_main.name_resolution import FROM_IPYTHON, unseen_binder
from spawnfix.codemods.worker_in_main.units import unit_of
from spawnfix.cures.remedy import Blocker, Remedy
from spawnfix.processes.doubts import lost_at
from spawnfix.processes.gaps.gap import Lack
from spawnfix.program import Program
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import reading_order
from spawnfix.syntax.scopes import BUILTINS


def failure(program: Program, faulty: LaunchGaps) -> str:
    """Returns the sentence that says what the children lack, and how that shows."""
    launch, names = faulty.launch, faulty.names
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
    )


def remedy(program: Program, faulty: LaunchGaps, choice: Choice) -> Remedy:
    if isinstance(choice, Blocker):
        return Remedy(choice.sentence)
    if isinstance(choice, ByFork):
        return Remedy("The fix forks the children, so that they have the whole notebook.", choice.fix)
    sentences: list[str | None]
    if isinstance(choice, ByValue):
        sentences = [_by_value(program, choice)]
    else:
        sentences = [_by_move(program, faulty, choice), _saved_objects(program, faulty)]
    sentences.append(_never_bound(program, faulty))
    if choice.doubt:
        sentences.append(f"That is a guess: {choice.doubt.sentence}")
    else:
        sentences.append(_unknown_arguments(faulty, choice))
    return Remedy(" ".join(filter(None, sentences)), choice.fix)


def _by_value(program: Program, choice: ByValue) -> str:
    subject = "The fix"
    if choice.move_blocker:
        subject = f"`{choice.move_blocker.name}` ties the code to the notebook, so the fix"
    install = "" if program.target.host else ", which it installs if it is missing"
    return f"{subject} adds a cell that sends the code to each process with cloudpickle{install}."


def _by_move(program: Program, faulty: LaunchGaps, choice: ByMove) -> str:
    module = _module_for(program, faulty, choice.move)
    file = f"{choice.move.names[module]}.py"
    acts = [f"gives {file} what it lacks" if faulty.is_in_module else f"moves what they need to {file}"]
    if values := sorted({read.name.id for read in faulty.reads} & module.values):
        acts.append(f"hands over {_some_names(values)}")
    if faulty.launch in choice.by_torchrun:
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


def _unknown_arguments(faulty: LaunchGaps, choice: Choice) -> str | None:
    """Returns a doubt that leaves the fix safe: at worst a child fails as it does today, for another name."""
    for run in faulty.launch.runs:
        if isinstance(choice, ByValue) and not run.send.is_queued:
            continue  # cloudpickle sends whatever is there.
        for node in sorted(run.sent.unknown, key=reading_order):
            return f"The children may need more, because {lost_at(node, faulty.launch)}."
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
