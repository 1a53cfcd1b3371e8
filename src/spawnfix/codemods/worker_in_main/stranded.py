"""The launches whose children need something that only the notebook has."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from spawnfix.analysis.program import Program
from spawnfix.codemods.worker_in_main.handover import handed_over
from spawnfix.codemods.worker_in_main.units import defined_name
from spawnfix.processes.launches import Launch, Run, launches
from spawnfix.processes.markers import worker_modules
from spawnfix.semantics.contents import CLASS_FACTORIES, Contents, contents
from spawnfix.semantics.names import qualified_name, resolve_across_imports
from spawnfix.semantics.needs import Reach, Read
from spawnfix.syntax.ignores import is_ignored
from spawnfix.syntax.nodes import (
    Definition,
    Function,
    function_of,
    outermost_code,
    parent,
    program_of,
    start,
    statement_of,
)
from spawnfix.syntax.scopes import Binding

NAME = "worker-in-main"


@dataclass(eq=False)
class Stranded:
    launch: Launch
    call: ast.Call
    """The launch, or the first task of its pool that fails."""
    names: list[str]
    """What the children cannot find."""
    is_moved: bool
    """The worker is in a module already, and it is that module which lacks the names."""

    @cached_property
    def reaches(self) -> list[Reach]:
        return [found for run in self.launch.runs for found in run.reaches]

    @cached_property
    def lent(self) -> list[Read]:
        """The reads by which code that has moved already means a name of the notebook."""
        return [read for found in self.reaches for read in found.reads if is_lent(read, program_of(self.call))]

    @cached_property
    def definitions(self) -> list[ast.stmt]:
        """All the notebook's functions and classes that the children can meet."""
        return sorted({d for run in self.launch.runs for d in definitions_needed(run)}, key=start)


def stranded_launches(notebook: Program) -> list[Stranded]:
    found = []
    for launch in launches(notebook):
        if not launch.imports_main:
            continue
        lacking = [(run, *_missing(notebook, run)) for run in launch.runs if not is_ignored(run.send.call, NAME)]
        lacking = [entry for entry in lacking if entry[1]]
        if lacking and not is_ignored(launch.call, NAME):
            names = list(dict.fromkeys(name for _, names, _ in lacking for name in names))
            found.append(Stranded(launch, lacking[0][0].send.call, names, all(moved for _, _, moved in lacking)))
    return found


def _missing(notebook: Program, run: Run) -> tuple[list[str], bool]:
    sent = run.sent
    workers = contents(run.send.functions, run.at).possible if not run.workers else frozenset(run.workers)
    direct = [*_definitions(notebook, workers), *_definitions(notebook, sent.certain)]
    names = [defined_name(definition) for definition in dict.fromkeys(direct)]
    is_moved = not names
    modules = worker_modules(notebook).values()
    if modules and any(program_of(code) in modules for found in run.reaches for code in found.code):
        names += [defined_name(definition) for definition in definitions_needed(run) if not names]
        lent = [read.name.id for found in run.reaches for read in found.reads if is_lent(read, notebook)]
        names += [name for name in lent if name not in made_by_children(run)]
    if names and notebook.mentions("share", "inherit"):
        given = handed_over(run)
        names = [name for name in names if name not in given]
    return list(dict.fromkeys(names)), is_moved


def is_lent(read: Read, notebook: Program) -> bool:
    """Whether code in a worker module reads a name that only the notebook binds."""
    return program_of(read.code) is not notebook and any(b.scope is notebook.index.globals for b in read.bindings)


def definitions_needed(run: Run) -> list[ast.stmt]:
    notebook = program_of(run.send.call)
    held = [run.sent, *(value for found in run.reaches for value in found.variables.values())]
    items = {*(code for found in run.reaches for code in found.code), *(i for value in held for i in value.possible)}
    return _definitions(notebook, items)


def _definitions(notebook: Program, items: Iterable[ast.AST]) -> list[ast.stmt]:
    """The statements that define those items which are pickled by their name in the notebook."""
    found: set[ast.stmt] = set()
    for item in items:
        if program_of(item) is not notebook or function_of(item) is not None:
            continue
        if isinstance(item, Definition):
            found.add(statement_of(outermost_code(item) or item))
        elif isinstance(item, ast.Call) and qualified_name(item.func) in CLASS_FACTORIES and not outermost_code(item):
            match parent(item):
                case ast.Assign(targets=[ast.Name()]) as statement:
                    found.add(statement)
    return sorted(found, key=start)


def variables_sent(run: Run, *, even_replaced: bool = False) -> Iterator[tuple[Binding, Contents]]:
    """The notebook's variables that the children read, with what they hold."""
    scope = program_of(run.send.call).index.globals
    replaced = set() if even_replaced else made_by_children(run)
    for found in run.reaches:
        for binding, held in found.variables.items():
            is_theirs = binding.name in replaced or (binding.is_outer_write and found.covers(binding.node))
            if binding.scope is scope and not is_theirs:
                yield binding, held


def made_by_children(run: Run) -> set[str]:
    """The globals that each child binds before it can read them, as a pool's initializer does."""
    launch = run.send.launch
    entries = list(dict.fromkeys(worker for first in launch.sends[0].runs for worker in first.workers))
    if len(entries) != 1 or not isinstance(entry := entries[0], Function) or launch.launcher.family == "loader":
        return set()
    made: set[str] = set()
    read: set[str] = set()
    declared = program_of(entry).index.inner[entry].declared
    for statement in entry.body if declared else ():
        names = [node for node in ast.walk(statement) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)]
        if any(binding.kind in ("function", "class") for name in names for binding in resolve_across_imports(name)):
            break
        read |= {name.id for name in names}
        if isinstance(statement, ast.Assign):
            made |= {t.id for t in statement.targets if isinstance(t, ast.Name) and t.id in declared} - read
    # A grandchild needs the child's value, so the name stays on the list.
    return set() if made and any(launch.reaches(inner.call) for inner in launches(program_of(launch.call))) else made
