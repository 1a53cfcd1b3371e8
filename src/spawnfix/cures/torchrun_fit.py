"""Whether a launch needs torchrun, and whether torchrun can take its place."""

import ast

from spawnfix.cures.rank_settings import group_set_ups, modules_run, overrides
from spawnfix.cures.remedy import Blocker
from spawnfix.cures.rendezvous import address_blocker
from spawnfix.libraries.pickling import MEMORY_SHARERS
from spawnfix.libraries.state import RANK_VARIABLES
from spawnfix.processes.gaps.notebook import items_sent
from spawnfix.processes.launches import Launch
from spawnfix.processes.primitives import is_shared
from spawnfix.program import Program
from spawnfix.syntax.conditions import UNKNOWN
from spawnfix.syntax.facts import fact
from spawnfix.syntax.nodes import ancestors, argument, has_unpacking, parent, where


@fact
def needs_torchrun(program: Program, launch: Launch) -> bool:
    """Tells whether the worker cannot do without an environment variable that only torchrun would set."""
    if not launch.launcher.torchrun_replaces:
        return False
    modules = modules_run(program, launch)
    for variable in RANK_VARIABLES:
        reads = []
        for module in modules:
            reads += program.environment_reads(variable, module)
        needs = [read for read in reads if launch.children_run(read) and _fails_if_unset(program, read)]
        if variable == "RANK":
            needs += [call for call in group_set_ups(program, launch) if _asks_environment(program, call)]
        if not program.in_kernel:
            needs = [node for node in needs if _script_surely_needs(program, launch, node)]
        is_tested = any(isinstance(read, ast.Compare) for read in reads)
        if needs and not is_tested and not _is_set(program, launch, variable):
            return True
    return False


def _is_set(program: Program, launch: Launch, variable: str) -> bool:
    modules = [*modules_run(program, launch), *program.modules_naming(variable)]
    if any(program.environment_writes(variable, module) for module in modules):
        return True
    return any(override.variable == variable for override in overrides(program, launch))


def _script_surely_needs(program: Program, launch: Launch, node: ast.expr) -> bool:
    """A cluster may start a script once on each machine, and give it the machine's number and their count."""
    for variable in RANK_VARIABLES:
        if any(map(launch.routes_before, program.environment_reads(variable))):
            return False
    if any(
        isinstance(outer, ast.BinOp) or (isinstance(outer, ast.Try) and outer.handlers) for outer in ancestors(node)
    ):
        return False
    return any(route.is_evident and program.is_unconditional(route) for route in launch.child_routes(node))


def _fails_if_unset(program: Program, read: ast.expr) -> bool:
    """Tells whether this is `os.environ["RANK"]`, or `int(os.getenv("RANK"))`, which fails on None."""
    match read, parent(read):
        case ast.Subscript(), _:
            return True
        case ast.Call(args=[_], keywords=[]), ast.Call(func=converter):
            return program.qualified_name(converter) == "int"
    return False


def _asks_environment(program: Program, set_up: ast.Call) -> bool:
    if has_unpacking(set_up) or argument(set_up, "rank", 4) or argument(set_up, "store"):
        return False
    return program.constant(argument(set_up, "init_method", 1)) in (UNKNOWN, None, "env://")


def torchrun_blocker(program: Program, launch: Launch) -> Blocker | None:
    """Returns why torchrun cannot take the place of this launch."""
    call = launch.call
    if not launch.launcher.torchrun_replaces or has_unpacking(call) or launch.is_indirect:
        return unfit(call, "is not a plain `mp.spawn`, which is what torchrun replaces")
    join = launch.argument(launch.launcher.join)
    if join is not None and program.constant(join) is not True:
        return unfit(call, "goes on while its ranks run, and torchrun waits for them")
    if not isinstance(parent(call), ast.Expr):
        return unfit(call, "is used for its result, and torchrun gives none")
    if _may_share_with_ranks(program, launch):
        return unfit(call, "shares a queue or memory with its ranks, which torchrun's cannot")
    return address_blocker(program, launch)


def unfit(call: ast.Call, predicate: str) -> Blocker:
    """Returns the blocker for a launch that does something which torchrun cannot."""
    return Blocker(f"This launch ({where(call)}) {predicate}", advice="use another strategy")


def _may_share_with_ranks(program: Program, launch: Launch) -> bool:
    # A proxy or a shared tensor can get to the ranks inside any library's object.
    if any(program.index.calls[word] for word in ("Manager", "SyncManager", *MEMORY_SHARERS)):
        return True
    return any(isinstance(item, ast.Call) and is_shared(program, item) for item in items_sent(launch))
