"""The fork cure: the children copy their parent, so that they lack nothing."""

import ast
from collections.abc import Iterable

from spawnfix.cures.fork_policy import platform_allows_fork
from spawnfix.cures.places import first_launching
from spawnfix.cures.remedy import Blocker, Fix
from spawnfix.cures.threads import thread_guard
from spawnfix.documents.edits import Edit
from spawnfix.editing.calls import realign, set_argument
from spawnfix.editing.expressions import operand
from spawnfix.editing.imports import refer_from, refer_to, spelling
from spawnfix.editing.statements import insert_before, replace
from spawnfix.editing.style import literal
from spawnfix.libraries.launchers import Parameter
from spawnfix.processes.device_starts import possible_device_starts
from spawnfix.processes.launches import Launch
from spawnfix.processes.tensors import uses_torch
from spawnfix.program import Program
from spawnfix.project.entry import OutOfStepsError
from spawnfix.semantics.launcher_classes import launching_base
from spawnfix.semantics.moved_code import has_unseen_callers
from spawnfix.semantics.testing import holds_tests, is_among_tests
from spawnfix.syntax.nodes import has_unpacking, source_of, text, where

_LONGEST_QUOTE = 60
_ADVICE = "use another strategy"


def fork_blocker(program: Program, launches: Iterable[Launch]) -> Blocker | None:
    """Returns why a fork is unsafe, or why one of these launches cannot be told to fork."""
    for launch in _with_inner(program, launches):
        if not platform_allows_fork(program, launch):
            return Blocker(f"Fork is not safe on {program.target.name}", advice=_ADVICE)
        for each in (launch, *_switched_along(program, launch)):
            if blocker := _runtime_blocker(each):
                return blocker
        if predicate := _why_unfit(program, launch):
            return Blocker(f"This launch ({where(launch.call)}) {predicate}", advice=_ADVICE)
    return None


def _with_inner(program: Program, launches: Iterable[Launch]) -> list[Launch]:
    """Adds those that a script's children make with a start method of their own. They would import the script."""
    found = []
    for launch in launches:
        found.append(launch)
        if not program.in_kernel:
            found += [inner for inner in launch.with_descendants[1:] if inner.chosen_method and inner.imports_main]
    return list(dict.fromkeys(found))


def _runtime_blocker(launch: Launch) -> Blocker | None:
    try:
        starts = possible_device_starts(launch)
    except OutOfStepsError:
        launch.entry.grant_reserve()
        is_risky = uses_torch(launch.entry)
        return Blocker("It is not known whether the parent has started a GPU", advice=_ADVICE) if is_risky else None
    for started in starts:
        # A started XLA runtime breaks a spawning launch too, and device-before-fork deals with it.
        if started.runtime != "XLA":
            written = text(started.node.func if isinstance(started.node, ast.Call) else started.node)
            name = " ".join(written.split())[-_LONGEST_QUOTE:]
            cause = f"`{name}` ({where(started.node)}) starts {started.runtime}, which a forked child cannot use again"
            return Blocker(cause, advice=_ADVICE, name=name)
    return None


def _why_unfit(program: Program, launch: Launch) -> str | None:
    row = launch.launcher
    if row.spawns_with and launch.argument(row.spawns_with):
        return f"has `{row.spawns_with[0]}`, which rules a fork out"
    if launch.start_method.literal or _can_be_told(launch) or _follows_default(program, launch):
        return None
    if row.method_argument and has_unpacking(launch.call):
        return "unpacks its arguments, so the start method may be among them"
    if _is_shared(launch, launch.call):
        return "is in a module that other code may use too"
    return "has no argument for the start method"


def _can_be_told(launch: Launch) -> bool:
    row = launch.launcher
    if launch.subclass and launch.serves_unseen_caller:
        return _process_base(launch) is not None
    if launch.subclass or launch.is_indirect or row.options or row.method_takes == "strategy":
        return False
    if _is_shared(launch, launch.call):
        return False
    if row.method_argument and has_unpacking(launch.call):
        return False
    return bool(row.method_argument or row.forking_twin or row.context_modules)


def _is_shared(launch: Launch, node: ast.AST) -> bool:
    """Tells whether a node is in a module that other programs may use too. A test's own helpers serve only tests."""
    serves_tests = launch.serves_unseen_caller and is_among_tests(source_of(node).path)
    return has_unseen_callers(launch.entry, node) and not serves_tests


def _process_base(launch: Launch) -> ast.expr | None:
    """Returns the `Process` that a subclass derives from, if a context's can stand in its place."""
    found = launching_base(launch.entry, launch.subclass) if launch.subclass else None
    if found is None or not launch.launcher.context_modules or launch.context is not None:
        return None
    return None if _is_shared(launch, found[0]) else found[0]


def _follows_default(program: Program, launch: Launch) -> bool:
    is_unset = launch.start_method.is_default or launch.method == launch.launcher.method_if_unset
    is_tested = launch.serves_unseen_caller and holds_tests(program.document.path)
    return launch.chosen_method is None and is_unset and (is_tested or bool(program.routes(launch.call)))


def _switched_along(program: Program, launch: Launch) -> list[Launch]:
    """Returns the other launches that take their start method from the same string, or from the same default."""
    others = [other for other in program.every_launch() if other is not launch]
    if chosen := launch.start_method.literal:
        return [other for other in others if other.start_method.literal is chosen]
    if _can_be_told(launch):
        return []
    return [other for other in others if _follows_default(program, other)]


def fork_fix(program: Program, launches: list[Launch]) -> Fix:
    return Fix("Fork the children", lambda: fork_edits(program, launches))


def fork_edits(program: Program, launches: Iterable[Launch]) -> list[Edit]:
    wanted = _with_inner(program, launches)
    by_default = [launch for launch in wanted if not launch.start_method.literal and not _can_be_told(launch)]
    edits = _set_default(program, by_default[0]) if by_default else []
    for launch in wanted:
        if not (by_default and _follows_default(program, launch)):
            edits += _switch_to_fork(program, launch)
        for forking in (launch, *_switched_along(program, launch)):
            edits += thread_guard(program, forking)
    return list(dict.fromkeys(edits))


def _set_default(program: Program, launch: Launch) -> list[Edit]:
    statement = first_launching(program, [launch, *_switched_along(program, launch)])
    imports: list[Edit] = []
    setter = spelling("torch.multiprocessing.set_start_method", statement)
    if setter is None:
        setter, imports = refer_to("multiprocessing.set_start_method", statement)
    return [*imports, *insert_before(statement, f"{setter}({literal(program.main, 'fork')}, force=True)")]


def _switch_to_fork(program: Program, launch: Launch) -> list[Edit]:
    call, row = launch.call, launch.launcher
    fork = literal(program.main, "fork")
    if chosen := launch.start_method.literal:
        return [replace(chosen, fork)]
    callee = _process_base(launch) or call.func
    if row.forking_twin:
        twin, imports = _spelled_alike(program, call.func, row.forking_twin)
        shift = len(twin) - len(text(call.func))
        return [*imports, replace(call.func, twin), *realign(call, shift), *_set(call, row.ignored_method, fork, shift)]
    if row.method_argument and row.method_takes == "name":
        return _set(call, row.method_argument, _if_it_has_workers(program, launch, fork))

    is_torch = program.qualified_name(callee).startswith("torch.")
    module = "torch.multiprocessing" if is_torch else (row.context_modules or ("multiprocessing",))[0]
    get_context, imports = _spelled_alike(program, callee, f"{module}.get_context")
    context = f"{get_context}({fork})"
    if not row.context_modules:
        return [*imports, *_set(call, row.method_argument, context)]
    given = launch.argument(row.method_argument)
    if given and program.constant(given) is not None:
        return [*imports, replace(given, context)]
    return [*imports, replace(callee, f"{context}.{row.label}")]


def _if_it_has_workers(program: Program, launch: Launch, fork: str) -> str:
    """A loader refuses a start method if it has no workers."""
    if not launch.launcher.loads_data or launch.count is None or isinstance(launch.count, ast.Constant):
        return fork
    return f"{fork} if {operand(launch.count)} else None"


def _set(call: ast.Call, parameter: Parameter | None, value: str, shift: int = 0) -> list[Edit]:
    assert parameter and parameter[0]
    return set_argument(call, parameter[0], parameter[1], value, shift=shift)


def _spelled_alike(program: Program, launcher: ast.expr, dotted: str) -> tuple[str, list[Edit]]:
    """Returns how to name a function, through the same module as the launcher if that has it, and the import needed."""
    module, _, name = dotted.rpartition(".")
    if isinstance(launcher, ast.Attribute) and program.qualified_name(launcher.value) == module:
        return f"{text(launcher.value)}.{name}", []
    return refer_from(dotted, launcher)
