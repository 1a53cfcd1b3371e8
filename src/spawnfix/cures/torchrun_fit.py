"""Whether a launch needs torchrun, and whether torchrun can take its place."""

import ast

from spawnfix.cures.remedy import Blocker
from spawnfix.cures.rendezvous import address_blocker, group_set_ups, modules_run
from spawnfix.libraries.pickling import MEMORY_SHARERS
from spawnfix.libraries.state import RANK_VARIABLES
from spawnfix.processes.gaps.notebook import variables_sent
from spawnfix.processes.launches import Launch
from spawnfix.processes.primitives import is_shared
from spawnfix.program import Program
from spawnfix.syntax.conditions import UNKNOWN
from spawnfix.syntax.facts import fact
from spawnfix.syntax.nodes import argument, has_unpacking, parent, where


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
        is_needed = any(launch.children_run(read) and _fails_if_unset(program, read) for read in reads)
        if variable == "RANK":
            is_needed |= any(_asks_environment(program, call) for call in group_set_ups(program, launch))
        is_tested = any(isinstance(read, ast.Compare) for read in reads)
        if is_needed and not is_tested and not any(program.environment_writes(variable, each) for each in modules):
            return True
    return False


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
        return _unfit(call, "is not a plain `mp.spawn`, which is what torchrun replaces")
    join = launch.argument(launch.launcher.join)
    if not isinstance(parent(call), ast.Expr) or (join is not None and program.constant(join) is not True):
        return _unfit(call, "goes on while its ranks run, and torchrun waits for them")
    if _may_share_with_ranks(program, launch):
        return _unfit(call, "shares a queue or memory with its ranks, which torchrun's cannot")
    return address_blocker(program, launch)


def _unfit(call: ast.Call, predicate: str) -> Blocker:
    return Blocker(f"This launch ({where(call)}) {predicate}", advice="use another strategy")


def _may_share_with_ranks(program: Program, launch: Launch) -> bool:
    # A proxy or a shared tensor can get to the ranks inside any library's object.
    if any(program.index.calls[word] for word in ("Manager", "SyncManager", *MEMORY_SHARERS)):
        return True
    return any(isinstance(item, ast.Call) and is_shared(program, item) for item in _items_sent(launch))


def _items_sent(launch: Launch) -> set[ast.AST]:
    """Returns all that may go to the children, in the launch's arguments and in the variables that they read."""
    items: set[ast.AST] = set()
    for run in launch.runs:
        items |= run.sent.possible
        for _, held in variables_sent(run):
            items |= held.possible
    return items
