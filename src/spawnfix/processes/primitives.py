"""Queues, locks and shared memory: objects that join processes only if they all have the same one."""

import ast

from spawnfix.libraries.launchers import MULTIPROCESSING
from spawnfix.old import origins, qualified_name, threaded
from spawnfix.program import Program
from spawnfix.syntax.facts import fact
from spawnfix.syntax.nodes import called_name, start

_WITH_LOCKS = frozenset(
    {"Queue", "SimpleQueue", "JoinableQueue", "Lock", "RLock", "Condition", "Semaphore", "BoundedSemaphore"}
    | {"Event", "Barrier", "Value", "Array"}
)
_PRIMITIVES = _WITH_LOCKS | {"Pipe", "RawValue", "RawArray"}


def makes_primitive(node: ast.AST) -> bool:
    return _primitive(node) in _PRIMITIVES


def lock_made(node: ast.AST) -> str | None:
    """The kind of primitive that a call makes, if that holds a lock: it can only go to a process as that starts."""
    return word if (word := _primitive(node)) in _WITH_LOCKS else None


def _primitive(node: ast.AST) -> str | None:
    if not isinstance(node, ast.Call):
        return None
    module, _, word = qualified_name(node.func).rpartition(".")
    word = word or called_name(node)
    if word not in _PRIMITIVES:
        return None
    receivers = origins(node.func.value) if isinstance(node.func, ast.Attribute) else []
    is_on_context = any(isinstance(o, ast.Call) and called_name(o) == "get_context" for o in receivers)
    return word if is_on_context or (module.startswith(MULTIPROCESSING) and "dummy" not in module) else None


@threaded
def is_shared(program: Program, value: ast.AST | None) -> bool:
    """Whether the expression makes something that a forked child shares with its parent."""
    calls = [node for node in ast.walk(value) if isinstance(node, ast.Call)] if value else []
    return any(makes_primitive(call) or called_name(call) in ("share_memory", "share_memory_") for call in calls)


@fact
def default_context_primitives(program: Program) -> list[ast.Call]:
    """Those that are tied to the default start method of the moment, and settle it."""
    calls = program.calls_to(*(f"{module}.{word}" for module in MULTIPROCESSING for word in _WITH_LOCKS))
    return sorted(calls, key=start)
