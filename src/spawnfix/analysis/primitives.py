"""Queues, locks and shared memory: objects that join processes only if they all have the same one."""

import ast

from spawnfix.analysis.launchers import MULTIPROCESSING
from spawnfix.analysis.names import qualified
from spawnfix.analysis.program import Program, fact
from spawnfix.analysis.tree import called_name, start
from spawnfix.analysis.values import origins

_WITH_LOCKS = frozenset(
    {"Queue", "SimpleQueue", "JoinableQueue", "Lock", "RLock", "Condition", "Semaphore", "BoundedSemaphore"}
    | {"Event", "Barrier", "Value", "Array"}
)
_PRIMITIVES = _WITH_LOCKS | {"Pipe", "RawValue", "RawArray"}


def makes_primitive(node: ast.AST) -> bool:
    if not isinstance(node, ast.Call) or called_name(node) not in _PRIMITIVES:
        return False
    receivers = origins(node.func.value) if isinstance(node.func, ast.Attribute) else []
    makers = [node.func, *(o.func for o in receivers if isinstance(o, ast.Call) and called_name(o) == "get_context")]
    return any(qualified(maker).startswith(MULTIPROCESSING) for maker in makers)


@fact
def default_context_primitives(program: Program) -> list[ast.Call]:
    """Those that are tied to the default start method of the moment, and settle it."""
    calls = program.calls_to(*(f"{module}.{word}" for module in MULTIPROCESSING for word in _WITH_LOCKS))
    return sorted(calls, key=start)
