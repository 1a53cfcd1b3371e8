"""A parent that has filled torch's OpenMP pool, before forked children that wait for it."""

import ast
import math
from collections.abc import Iterator
from functools import partial

from spawnfix.codemods.rule import Problem
from spawnfix.cures.forking import thread_guard
from spawnfix.cures.remedy import Fix
from spawnfix.old import calls_ahead_of, constant, program_of, qualified_name
from spawnfix.processes.launches import Launch
from spawnfix.syntax.nodes import argument, parent, where

_LARGE = 100_000
"""torch shares work among threads from 32,768 elements."""


def stuck_threads(launch: Launch) -> Iterator[Problem]:
    program = program_of(launch.call)
    if launch.launcher.family in ("loader", "xla") or not program.mentions("torch"):
        return
    if not program.mentions("ones(", "zeros(", " @ ") or program.mentions("num_threads", "NUM_THREADS"):
        return
    if any(map(_uses_threads, launch.nodes())) and (
        early := next(filter(_uses_threads, calls_ahead_of(launch.call)), None)
    ):
        yield Problem(
            launch.call,
            f"The parent starts torch's threads at {where(early, launch.call)}, so on several cores a forked child "
            "hangs in its first large operation. The fix keeps each child to one thread.",
            Fix("Use one thread in the children", partial(thread_guard, launch)),
        )


def _uses_threads(node: ast.AST) -> bool:
    """Whether it fills a tensor that is evidently large and on the CPU, or makes one for a matrix product."""
    if not isinstance(node, ast.Call) or not node.args or argument(node, "device"):
        return False
    name, outer = qualified_name(node.func), parent(node)
    is_factor = isinstance(outer, ast.BinOp) and isinstance(outer.op, ast.MatMult)
    if name not in ("torch.ones", "torch.zeros") and not (is_factor and name in ("torch.rand", "torch.randn")):
        return False
    shape = node.args[0].elts if isinstance(node.args[0], ast.Tuple | ast.List) else node.args
    sizes = [size for size in map(constant, shape) if type(size) is int]
    return len(sizes) == len(shape) and math.prod(sizes) >= _LARGE
