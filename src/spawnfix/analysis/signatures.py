"""How many arguments a launcher gives its worker."""

import ast

from spawnfix.analysis.launches import Send
from spawnfix.analysis.tree import argument, called_name, has_unpacking


def worker_arguments(send: Send) -> ast.expr | None:
    """The `args` of a launch or of a pool's `apply`, or the `initargs` of a pool."""
    launch = send.launch
    if send.call is not launch.call:
        return argument(send.call, "args", 1) if called_name(send.call) in ("apply", "apply_async") else None
    return None if launch.launcher.family in ("loader", "map") else launch.argument(launch.launcher.data[0])


def passes_index(send: Send) -> bool:
    return send.launch.launcher.family in ("torch", "xla")


def passed_count(send: Send) -> int | None:
    """The number of positional arguments with which the worker is called, where the call shows it."""
    call, word, family = send.call, called_name(send.call), send.launch.launcher.family
    if has_unpacking(call) or send.launch.subclass or "starmap" in word or word == "run_in_executor":
        return None
    if family == "loader" or (family == "pool" and "map" in word):
        return 1
    if word in ("submit", "map") or family == "map":
        return len(call.args) - 1
    given = worker_arguments(send)
    if given is None:
        return int(passes_index(send))
    if isinstance(given, ast.Tuple | ast.List) and not any(isinstance(e, ast.Starred) for e in given.elts):
        return passes_index(send) + len(given.elts)
    return None
