"""Which globals the user's code looks up while one statement of the notebook runs.

Code that moves is still used by the notebook, and has to find the same things there as before.
"""

import ast

from spawnfix.program import Program
from spawnfix.semantics.calls import CallGraph
from spawnfix.semantics.needs import Read
from spawnfix.semantics.related import related_to
from spawnfix.syntax.facts import fact
from spawnfix.syntax.flow import Moment
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import start


def graph_of(program: Program, statement: ast.stmt) -> CallGraph:
    """Returns what a statement runs in the kernel. Other modules matter only if moved code may be in them."""
    return program.graph_at(statement, bool(program.worker_modules()))


def statements_near(program: Program, nodes: list[ast.AST]) -> list[ast.stmt]:
    """Returns, in reading order, at least the statements whose `graph_of` can come to one of the nodes."""
    if program.worker_modules():
        return program.index.statements
    own = [node for node in nodes if module_of(node) is program.main]
    return sorted(related_to(program, program.main, own), key=start)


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
