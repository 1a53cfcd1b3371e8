"""The names of worker modules. Each is called after what it holds, and no two notebooks in a folder share one."""

import re
import unicodedata
from itertools import count
from pathlib import Path

from spawnfix.codemods.worker_in_main.launch_gaps import LaunchGaps
from spawnfix.codemods.worker_in_main.layout import WorkerModule
from spawnfix.codemods.worker_in_main.units import definitions_in, first_name
from spawnfix.program import Program
from spawnfix.syntax.nodes import last_word, start

_SAYS_NOTHING = re.compile(r"(mp_)?([a-z]{1,2}|foo|func|function|job|main|run|target|task|work|worker)?(_?\d*|_fn)")


def module_names(program: Program, modules: list[WorkerModule], group: list[LaunchGaps]) -> dict[WorkerModule, str]:
    names: dict[WorkerModule, str] = {}
    for module in modules:
        if module.existing and module.existing.path:
            names[module] = module.existing.path.stem
        else:
            names[module] = _free(program, _wanted(program, _subject(module, group)), set(names.values()))
    return names


def _subject(module: WorkerModule, group: list[LaunchGaps]) -> str:
    """Returns the name of the first thing in the module that is sent to do work, or else of its last definition."""
    units = sorted(module.statements, key=lambda unit: (bool(definitions_in(unit)), start(unit)))
    given = [faulty.launch.argument(faulty.launch.launcher.initializer) for faulty in group]
    initializers = [last_word(value) for value in given if value]
    sent = {gap.node for faulty in group for gap in faulty.gaps if gap.name not in initializers}
    return first_name(next((unit for unit in units if unit in sent), units[-1]))


def _wanted(program: Program, name: str) -> str:
    """Adds the notebook's own name if the subject says nothing, or if another notebook may write such a module too."""
    path, files = program.document.path, program.project.files
    suffixes = (".ipynb", ".py") if program.is_script_in_kernel else ".ipynb"
    notebooks = sorted(each for each in files.names(path.parent) | {path.name} if each.endswith(suffixes))
    subject = _identifier(re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name)).removesuffix("_worker")
    stem = _identifier(path.stem) or "notebook"
    others = [path.with_name(each) for each in notebooks if each != path.name]
    if not _SAYS_NOTHING.fullmatch(subject):
        marks = (f"def {name}(", f"class {name}", f"{subject}_workers")
        is_another_stem = any(_identifier(other.stem) == subject for other in others)
        if not is_another_stem and not any(files.mentions(other, marks) for other in others):
            return f"{subject}_workers"
    namesakes = [each for each in notebooks if _identifier(Path(each).stem) == _identifier(path.stem)]
    version = f"_v{namesakes.index(path.name) + 1}" if path.name in namesakes[1:] else ""
    words = stem if _SAYS_NOTHING.fullmatch(subject) or stem.endswith(subject) else f"{stem}_{subject}"
    return f"{'nb_' if words[0].isdigit() else ''}{words}_workers{version}"


def _free(program: Program, wanted: str, planned: set[str]) -> str:
    project = program.project
    taken = {name.casefold().removesuffix(".py") for name in project.files.names(program.document.path.parent)}
    taken |= {module.path.stem for module in project.written if module.path} | planned
    # Strings, shell lines and cells that could not be read may name a module too.
    for source in (*program.main.sources, *project.unread_cells):
        taken.update(re.findall(rf"\b{wanted}\w*", source.text))
    candidates = (wanted if number == 1 else f"{wanted}_{number}" for number in count(1))
    return next(name for name in candidates if name not in taken)


def _identifier(words: str) -> str:
    plain = unicodedata.normalize("NFKD", words).encode("ascii", "ignore").decode().lower()
    return "_".join(re.findall(r"[a-z0-9]+", plain))[:60].rstrip("_")
