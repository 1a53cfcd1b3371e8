"""The names of worker modules. Each is called after what it holds, and no two notebooks in a folder share one."""

import ast
import re
import unicodedata
from itertools import count
from pathlib import Path

from spawnfix.codemods.worker_in_main.launch_gaps import LaunchGaps
from spawnfix.codemods.worker_in_main.layout import WorkerModule
from spawnfix.codemods.worker_in_main.units import definitions_in, first_name
from spawnfix.program import Program
from spawnfix.syntax.nodes import start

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
    """Returns the name of what is sent, if the module holds that, or else of its last definition."""
    units = sorted(module.statements, key=lambda unit: (bool(definitions_in(unit)), start(unit)))
    sent = [gap.node for faulty in group for gap in faulty.gaps if gap.node in units]
    unit = max(sent, key=start) if sent else units[-1]
    assert isinstance(unit, ast.stmt)
    return _identifier(re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", first_name(unit))).removesuffix("_worker")


def _wanted(program: Program, subject: str) -> str:
    path = program.document.path
    notebooks = sorted(
        name for name in program.project.files.names(path.parent) | {path.name} if name.endswith(".ipynb")
    )
    stem = _identifier(path.stem) or "notebook"
    namesakes = [name for name in notebooks if _identifier(Path(name).stem) == _identifier(path.stem)]
    version = f"_v{namesakes.index(path.name) + 1}" if path.name in namesakes[1:] else ""
    if _SAYS_NOTHING.fullmatch(subject) or stem.endswith(subject):
        words = stem
    elif len(notebooks) > 1:
        words = f"{stem}_{subject}"
    else:
        words = subject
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
