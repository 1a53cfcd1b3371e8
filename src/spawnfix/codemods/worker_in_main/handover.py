"""How moved code gets the notebook's values: passed at the launch if that is exact, or else by the helper."""

import ast
from dataclasses import dataclass, field

from spawnfix.codemods.worker_in_main import blockers
from spawnfix.codemods.worker_in_main.launch_gaps import LaunchGaps
from spawnfix.codemods.worker_in_main.layout import WorkerModule
from spawnfix.codemods.worker_in_main.name_resolution import NameResolution
from spawnfix.codemods.worker_in_main.notebook_use import reads_in_kernel
from spawnfix.codemods.worker_in_main.picklability import difference_after_move
from spawnfix.cures.helper import helper_blocker
from spawnfix.cures.passing import open_worker, why_not_passable
from spawnfix.cures.remedy import BlockedError, Blocker
from spawnfix.processes.copies import Takes
from spawnfix.processes.gaps.notebook import made_by_children
from spawnfix.processes.handed import listed_by_machinery
from spawnfix.processes.inheriting import listed_in_module
from spawnfix.processes.launches import Launch
from spawnfix.program import Program
from spawnfix.semantics.needs import Read
from spawnfix.semantics.set_up import registers_arguments
from spawnfix.semantics.unseen_calls import finders_of_code
from spawnfix.syntax.flow import always_bound, resolve
from spawnfix.syntax.guards import is_main_only
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import function_of, start, top_statement, where
from spawnfix.syntax.scopes import Binding

_MOST_MODULES_WITH_VALUES = 2


@dataclass(frozen=True)
class Handover:
    passed: dict[Launch, list[str]] = field(default_factory=dict)
    first_use: ast.stmt | None = None
    """From this statement on, the notebook itself runs code that reads the passed values."""
    inherited: dict[WorkerModule, set[str]] = field(default_factory=dict)
    """Each of these modules calls the helper, with these names."""
    returned: dict[WorkerModule, list[Binding]] = field(default_factory=dict)
    """These constants and functions go back from a module to the notebook, which has begun to change them."""


class TooLargeError(BlockedError):
    """Nothing but the size of a value speaks against passing it."""


def plain_handover(names: NameResolution, group: list[LaunchGaps], modules: list[WorkerModule]) -> Handover:
    """Returns the arguments and initializers that give the children their values, or raises BlockedError."""
    program = names.program
    for faulty in group:
        if faulty.states:
            raise BlockedError(Blocker(f"the children also need `{faulty.states[0]}` as the notebook has set it up"))
    holders = [module for module in modules if _values_of(names, module)]
    if len(holders) > 1 or any(module.existing for module in holders):
        raise BlockedError(Blocker("several modules, or one that is there already, would need the notebook's values"))
    if holders and sum(not module.existing for module in modules) > _MOST_MODULES_WITH_VALUES:
        raise BlockedError(Blocker(f"the code would need {len(modules)} modules, and the notebook's values too"))
    if holders and (finders := finders_of_code(program)):
        place = where(finders[0])
        raise BlockedError(Blocker(f"a library may call that code at {place}, where it needs the values too"))
    passed = _needed_by_launch(names, holders[0]) if holders else {}
    for launch, values in passed.items():
        reason = why_not_passable(program, launch, values)
        if reason or names.moves(launch.call) or launch not in [faulty.launch for faulty in group]:
            raise BlockedError(Blocker(reason or f"the launch at {where(launch.call)} cannot pass `{values[0]}`"))
        worker = open_worker(program, launch)
        if worker and names.reader_of(worker) not in holders[0].statements:
            raise BlockedError(Blocker(f"`{worker.name}` would be given `{values[0]}`, which another module reads"))
    handover = Handover(passed, _first_use(names, holders[0], passed) if holders else None)
    too_large = []
    for faulty in group:
        if difference := difference_after_move(faulty.launch, names.moves):
            blocker = Blocker(f"`{difference.name}` ({where(difference.node)}) holds {difference.what}")
            if difference.takes is not Takes.ROOM:
                raise BlockedError(blocker)
            if difference.name in passed.get(faulty.launch, ()):
                too_large.append(blocker)
    if too_large:
        raise TooLargeError(too_large[0])
    return handover


def helper_handover(names: NameResolution, group: list[LaunchGaps], modules: list[WorkerModule]) -> Handover:
    """Returns the lists by which each module reads the notebook's values, or raises BlockedError."""
    if blocker := helper_blocker(names.program):
        raise BlockedError(blocker)
    inherited = {}
    returned: dict[WorkerModule, list[Binding]] = {}
    for module in modules:
        if values := _values_of(names, module):
            inherited[module] = values
            _check_importing_children(names, module)
        if module.existing:
            for name in sorted(values):
                if constant := _returnable(names, module, name):
                    returned.setdefault(module, []).append(constant)
    if not inherited:
        used = [module for module in modules if module.statements] or modules
        inherited[used[0]] = set()
    for faulty in group:
        next(iter(inherited.values())).update(faulty.states)
    return Handover(inherited=inherited, returned=returned)


def _check_importing_children(names: NameResolution, module: WorkerModule) -> None:
    """Raises BlockedError if a script's children would run the code as they import it, before the values arrive."""
    if names.program.is_script_in_kernel:
        for statement, values in _needed_by_notebook(names, module).items():
            if not is_main_only(statement):
                cause = f"`{min(values)}` would be missing when a child imports the script and runs {{place}}"
                raise BlockedError(Blocker(cause, statement, "put that line under a `__main__` guard"))


def _returnable(names: NameResolution, module: WorkerModule, name: str) -> Binding | None:
    """Returns the module's own constant or function of this name, which the kernel would find before the notebook's.

    Raises BlockedError if the module has to keep such a name, and the notebook runs code that reads it.
    """
    assert module.existing
    index = module.existing.index
    own = index.globals.bindings.get(name, [])
    if len(own) == 1 and all(map(function_of, index.reads[name])) and _can_stand_in_notebook(names.program, own[0]):
        return own[0]
    for statement, read in _needed_by_notebook(names, module).items():
        if own and name in read:
            raise BlockedError(blockers.rebound(name, statement))
    return None


def _can_stand_in_notebook(program: Program, binding: Binding) -> bool:
    reads = module_of(binding.node).index.reads_in[binding.statement]
    if binding.kind == "assign":
        return program.is_constant(binding) and not reads
    is_plain = isinstance(binding.node, ast.FunctionDef) and all(map(function_of, reads))
    return is_plain and all(program.index.globals.all(read.id) for read in reads if _means_global(read))


def _means_global(read: ast.Name) -> bool:
    return any(binding.is_global for binding in resolve(read))


def _values_of(names: NameResolution, module: WorkerModule) -> set[str]:
    """Returns the values that the module has to be given, by children or by the notebook's own calls."""
    found: set[str] = set()
    for values in (*_needed_by_launch(names, module).values(), *_needed_by_notebook(names, module).values()):
        found.update(values)
    return found


def _among(names: NameResolution, module: WorkerModule, reads: list[Read]) -> set[str]:
    """Returns the module's values that its own code looks up in these reads, unless it has asked for them."""
    values, readers = module.values, {*module.statements, module.existing}
    if module.existing:
        values = values - listed_in_module(names.program, module.existing)
    return {read.name.id for read in reads if read.name.id in values and names.reader_of(read.code) in readers}


def _read_by_children(names: NameResolution, module: WorkerModule, launch: Launch) -> set[str]:
    found: set[str] = set()
    for run in launch.runs:
        for needs in run.needs:
            found |= _among(names, module, needs.reads) - listed_by_machinery(run)
    return found - made_by_children(names.program, launch)


def _needed_by_launch(names: NameResolution, module: WorkerModule) -> dict[Launch, list[str]]:
    found = {}
    for launch in names.program.launches():
        if launch.imports_main and (values := _read_by_children(names, module, launch)):
            found[launch] = sorted(values)
    return found


def _needed_by_notebook(names: NameResolution, module: WorkerModule) -> dict[ast.stmt, set[str]]:
    """Returns the values that the module's code reads during each statement, in the kernel or in a fork of it."""
    program = names.program
    found: dict[ast.stmt, set[str]] = {}
    for statement in names.users:
        if not names.moves(statement):
            found[statement] = _among(names, module, reads_in_kernel(program, statement))
    for launch in program.launches():
        if not launch.imports_main:
            for run in launch.runs:
                for at in filter(None, run.starts):
                    found.setdefault(at, set()).update(_read_by_children(names, module, launch))
    given = set(module.existing.index.globals.outer_writes) if module.existing else set()
    return {statement: values - given for statement, values in found.items() if values - given}


def _first_use(names: NameResolution, module: WorkerModule, passed: dict[Launch, list[str]]) -> ast.stmt | None:
    """Returns where one call of the initializer serves all the notebook's own uses, or raises BlockedError."""
    program, uses = names.program, _needed_by_notebook(names, module)
    if not uses:
        return None
    first = top_statement(min(uses, key=start))
    needed = set().union(*uses.values())
    lists = {tuple(values) for values in passed.values()}
    blocker = Blocker(f"the notebook's own calls of that code ({where(first)}) need `{min(needed)}` too")
    if len(lists) != 1 or any(open_worker(program, launch) for launch in passed) or start(first) < start(module.anchor):
        raise BlockedError(blocker)
    targets = lists.pop()
    if not needed <= set(targets):
        raise BlockedError(blocker)
    calls = [each.value for each in uses if isinstance(each, ast.Expr) and isinstance(each.value, ast.Call)]
    is_kept = any(registers_arguments(program, call) for call in calls)
    last = top_statement(max(program.index.statements if is_kept else uses, key=start))
    for name in targets:
        bindings = program.index.globals.all(name)
        changes_between = any(
            each.is_outer_write or (each.position > start(first) and start(top_statement(each.node)) <= start(last))
            for each in bindings
        )
        if changes_between or not any(always_bound(each, first) for each in bindings):
            raise BlockedError(blocker)
    return first
