"""The script half of the rule: a function or class that exists only under the `__main__` guard is sent to a child."""

from collections.abc import Iterator

from spawnfix.codemods.rule import Problem
from spawnfix.cures.script_gaps import cure, cure_fix, first_of_each, still_hidden
from spawnfix.program import Program
from spawnfix.syntax.nodes import where


def check(program: Program) -> Iterator[Problem]:
    for item in first_of_each([item for item in still_hidden(program) if item.kind == "sent"]):
        launch = f"{item.launch.launcher.label} at {where(item.launch.call)}"
        failure = (
            f"`{item.name}` is defined under the `__main__` guard, which the children of {launch} skip:"
            f" they fail with `Can't get attribute '{item.name}'`."
        )
        if blocker := cure(program).blockers.get(item.name):
            advice = "Define it above the guard, and pass it what it needs as arguments."
            yield Problem(item.node, f"{failure} It cannot move, because {blocker}. {advice}")
        else:
            yield Problem(
                item.node, f"{failure} The fix moves it above the guard, with what it needs.", cure_fix(program)
            )
