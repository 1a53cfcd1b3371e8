"""Which globals the user's code looks up while one statement of the notebook runs.

Code that moves is still used by the notebook, and has to find the same things there as before.
"""

import ast

from spawnfix.program import Program
from spawnfix.semantics.calls import CallGraph
from spawnfix.semantics.needs import Read
from spawnfix.syntax.facts import fact
from spawnfix.syntax.flow import Moment


def graph_of(program: Program, statement: ast.stmt) -> CallGraph:
    """Returns what a statement runs in the kernel. Other modules matter only if moved code may be in them."""
    return program.graph_at(statement, bool(program.worker_modules()))


@fact
def reads_in_kernel(program: Program, statement: ast.stmt) -> list[Read]:
    """Returns the reads of the functions that a statement runs in the kernel, and of the classes that it has at hand.

    A class counts with all its methods, because showing an instance or a library's use of it may call any.
    """
    graph = graph_of(program, statement)
    of_functions = [read for read in program.needs(statement, graph.functions).reads if read.code in graph.edges]
    return of_functions + program.needs(statement, graph.classes).reads


@fact
def reads_in_children(program: Program) -> dict[Moment, list[Read]]:
    """Returns the reads of the code that goes to other processes, by each statement that sends it or starts those."""
    found: dict[Moment, list[Read]] = {}
    for launch in program.every_launch():
        for run in launch.runs:
            for at, needs in zip(run.starts, run.needs, strict=True):
                found.setdefault(at, []).extend(needs.reads)
            if run.at not in run.starts:
                found.setdefault(run.at, []).extend(program.needs(run.at, run.sent.code).reads)
    return found


def reads_during(program: Program, statement: ast.stmt) -> list[Read]:
    """Returns the reads of all the code that a statement runs, in the kernel or in the processes that it starts."""
    return reads_in_kernel(program, statement) + reads_in_children(program).get(statement, [])
