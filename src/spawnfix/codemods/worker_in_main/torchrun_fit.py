"""Whether a launch needs torchrun, and whether torchrun can take its place."""

import ast

from spawnfix.codemods.worker_in_main import blockers
from spawnfix.codemods.worker_in_main.picklability import items_sent
from spawnfix.cures.remedy import Blocker
from spawnfix.libraries.pickling import MEMORY_SHARERS
from spawnfix.libraries.state import ADDRESS_VARIABLES, RANK_VARIABLES
from spawnfix.processes.environment import EnvironmentWrite
from spawnfix.processes.launches import Launch
from spawnfix.processes.primitives import is_shared
from spawnfix.program import Program
from spawnfix.syntax.conditions import UNKNOWN
from spawnfix.syntax.facts import fact
from spawnfix.syntax.module import Module, module_of
from spawnfix.syntax.nodes import argument, has_unpacking, parent, walk


@fact
def needs_torchrun(program: Program, launch: Launch) -> bool:
    """Tells whether the worker cannot do without an environment variable that only torchrun would set."""
    if not launch.launcher.torchrun_replaces:
        return False
    modules = _modules_run(program, launch)
    for variable in RANK_VARIABLES:
        reads = []
        for module in modules:
            reads += program.environment_reads(variable, module)
        is_needed = any(launch.children_run(read) and _fails_if_unset(program, read) for read in reads)
        if variable == "RANK":
            is_needed |= any(_asks_environment(program, call) for call in _group_set_ups(program, launch))
        is_tested = any(isinstance(read, ast.Compare) for read in reads)
        if is_needed and not is_tested and not any(program.environment_writes(variable, each) for each in modules):
            return True
    return False


def _modules_run(program: Program, launch: Launch) -> list[Module]:
    """Returns the notebook, and the user's other modules in which the children run code."""
    modules = [program.main]
    for graph in launch.children:
        modules += map(module_of, graph.functions)
    return list(dict.fromkeys(modules))


def _fails_if_unset(program: Program, read: ast.expr) -> bool:
    """Tells whether this is `os.environ["RANK"]`, or `int(os.getenv("RANK"))`, which fails on None."""
    match read, parent(read):
        case ast.Subscript(), _:
            return True
        case ast.Call(args=[_], keywords=[]), ast.Call(func=converter):
            return program.qualified_name(converter) == "int"
    return False


def _group_set_ups(program: Program, launch: Launch) -> list[ast.Call]:
    """Returns the children's calls of `init_process_group`."""
    found: list[ast.Call] = []
    for module in _modules_run(program, launch):
        calls = program.calls_to("torch.distributed.init_process_group", module=module)
        found += filter(launch.children_run, calls)
    return found


def _asks_environment(program: Program, set_up: ast.Call) -> bool:
    if has_unpacking(set_up) or argument(set_up, "rank", 4) or argument(set_up, "store"):
        return False
    return program.constant(argument(set_up, "init_method", 1)) in (UNKNOWN, None, "env://")


def torchrun_blocker(program: Program, launch: Launch) -> Blocker | None:
    """Returns why torchrun cannot take the place of this launch."""
    call = launch.call
    if not launch.launcher.torchrun_replaces or has_unpacking(call) or launch.is_indirect:
        return blockers.unfit_launch(call, "is not a plain `mp.spawn`, which is what torchrun replaces")
    join = launch.argument(launch.launcher.join)
    if not isinstance(parent(call), ast.Expr) or (join is not None and program.constant(join) is not True):
        return blockers.unfit_launch(call, "goes on while its ranks run, and torchrun waits for them")
    if _may_share_with_ranks(program, launch):
        return blockers.unfit_launch(call, "shares a queue or memory with its ranks, which torchrun's cannot")
    for write in _address_writes(program, launch):
        if not write.only_if_unset and not _plain_assignment(write):
            return blockers.unfit_launch(write.node, "sets an address in a way that would override torchrun's")
    return None


def _may_share_with_ranks(program: Program, launch: Launch) -> bool:
    # A proxy or a shared tensor can get to the ranks inside any library's object.
    if any(program.index.calls[word] for word in ("Manager", "SyncManager", *MEMORY_SHARERS)):
        return True
    return any(isinstance(item, ast.Call) and is_shared(program, item) for item in items_sent(launch))


def _address_writes(program: Program, launch: Launch) -> list[EnvironmentWrite]:
    writes = []
    for module in _modules_run(program, launch):
        for variable in ADDRESS_VARIABLES:
            writes += program.environment_writes(variable, module)
    return [write for write in writes if launch.children_run(write.node)]


def _plain_assignment(write: EnvironmentWrite) -> ast.Assign | None:
    statement = parent(write.node)
    if isinstance(statement, ast.Assign) and statement.targets == [write.node]:
        return statement
    return None


def own_addresses(program: Program, launch: Launch) -> list[ast.Assign | ast.expr]:
    """Returns the assignments and URLs by which the worker names an address. It would wait there for half an hour."""
    found: list[ast.Assign | ast.expr] = []
    found += filter(None, map(_plain_assignment, _address_writes(program, launch)))
    for set_up in _group_set_ups(program, launch):
        url = argument(set_up, "init_method", 1)
        if url is not None and _may_be_tcp(program, url):
            found.append(url)
    return found


def _may_be_tcp(program: Program, url: ast.expr) -> bool:
    starts = [text.prefix for text in program.strings(url)]
    # A format that cannot be worked out still shows how it starts.
    for origin in program.origins(url):
        starts += [str(node.value) for node in walk(origin) if isinstance(node, ast.Constant)]
    return any(each.startswith("tcp://") for each in starts)
