"""How an entry comes to a launch in another file, for the finding that stands there."""

import ast

from spawnfix.codemods.rule import Problem
from spawnfix.engine.places import place_of
from spawnfix.processes.launches import Launch, Run
from spawnfix.program import Program
from spawnfix.project.entry import OutOfStepsError
from spawnfix.semantics.following import is_turned_away
from spawnfix.syntax.excerpts import Excerpt
from spawnfix.syntax.nodes import source_of, where


def way_to(launch: Launch) -> list[ast.AST]:
    """Returns the calls that lead to the launch, and then the launch itself."""
    try:
        run = launch.sends[0].runs[0]
        return [*_way_to_run(run)[:-1], launch.call]
    except OutOfStepsError:
        return [launch.call]


def _way_to_run(run: Run) -> list[ast.AST]:
    routes = [route for route in run.routes_to_call if not is_turned_away(run.entry, route, run.at)]
    routes.sort(key=lambda route: (not route.is_evident, len(route.steps)))
    steps: list[ast.AST] = [*routes[0].steps] if routes else [run.send.call]
    return [*_way_to_run(run.within), *steps] if run.within else steps


def way_in_words(problem: Problem) -> str:
    """Returns a sentence that names the way to the problem's launch, unless all of that is in the problem's file."""
    steps = way_to(problem.launches[0]) if problem.launches else []
    if len(steps) < 2 or all(source_of(step).path == source_of(problem.node).path for step in steps):
        return ""
    return f" The way to the launch: {' -> '.join(dict.fromkeys(map(where, steps)))}."


def steps_in_document(program: Program, problem: Problem) -> list[ast.AST]:
    """Returns the document's own calls and imports that lead to a problem in another file, the nearest first."""
    path, home = program.document.path, source_of(problem.node).path
    nodes: list[ast.AST] = []
    for launch in problem.launches:
        for each in (*_same_launches(program, launch), launch):
            nodes += [*(send.call for send in reversed(each.sends)), *reversed(way_to(each))]
    for binding in program.index.imports:
        module = program.project.loaded_by(binding.node)
        nodes += [binding.node] if module and module.document.path == home else []
    return [node for node in nodes if source_of(node).path == path]


def _same_launches(program: Program, launch: Launch) -> list[Launch]:
    """Returns the launch as this program has it, which another file's own check has found."""
    try:
        return [each for each in program.launch_calls() if place_of(each.call) == place_of(launch.call)]
    except OutOfStepsError:
        return []


def place_in_document(program: Program, problem: Problem) -> ast.AST:
    """Returns where a problem in another file is shown, if only this document can be."""
    return next(iter(steps_in_document(program, problem)), None) or Excerpt(program.project.sources[0], 0, 0)
