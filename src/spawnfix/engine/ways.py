"""How an entry comes to a launch in another file, for the finding that stands there."""

import ast

from spawnfix.codemods.rule import Problem
from spawnfix.processes.launches import Launch, Run
from spawnfix.program import Program
from spawnfix.project.entry import OutOfStepsError
from spawnfix.syntax.nodes import source_of, where


def way_to(launch: Launch) -> list[ast.AST]:
    """Returns the calls that lead to the launch, and then the launch itself."""
    try:
        run = launch.sends[0].runs[0]
        return [*_way_to_run(run)[:-1], launch.call]
    except OutOfStepsError:
        return [launch.call]


def _way_to_run(run: Run) -> list[ast.AST]:
    routes = sorted(run.routes_to_call, key=lambda route: (not route.is_evident, len(route.steps)))
    steps: list[ast.AST] = [*routes[0].steps] if routes else [run.send.call]
    return [*_way_to_run(run.within), *steps] if run.within else steps


def way_in_words(problem: Problem) -> str:
    """Returns a sentence that names the way to the problem's launch, unless all of that is in the problem's file."""
    steps = way_to(problem.launches[0]) if problem.launches else []
    if len(steps) < 2 or all(source_of(step).path == source_of(problem.node).path for step in steps):
        return ""
    return f" The way to the launch: {' -> '.join(dict.fromkeys(map(where, steps)))}."


def place_in_document(program: Program, problem: Problem) -> ast.AST:
    """Returns the problem's node, or if that is in another file, the document's last step towards it."""
    path = program.document.path
    nodes = [problem.node]
    for launch in problem.launches:
        same = [each for each in program.launch_calls() if where(each.call) == where(launch.call)]
        nodes += [step for each in (*same, launch) for step in reversed(way_to(each))]
    home = source_of(problem.node).path
    for binding in program.index.imports:
        module = program.project.loaded_by(binding.node)
        nodes += [binding.node] if module and module.document.path == home else []
    return next((node for node in nodes if source_of(node).path == path), program.index.statements[0])
