"""The script half of the rule: a child does not find the function or class that it is sent under its name."""

from collections.abc import Iterator

from spawnfix.codemods.rule import Problem
from spawnfix.cures.script_gaps import gaps_for, plan_fix, plan_for
from spawnfix.processes.gaps.gap import Gap, Lack
from spawnfix.program import Program
from spawnfix.syntax.nodes import function_of, where


def check(program: Program) -> Iterator[Problem]:
    for gap, launches in gaps_for(program, "worker-in-main"):
        if gap.lack is Lack.REDEFINED:
            yield Problem(gap.node, _redefined(gap), None, launches)
        elif blocker := plan_for(program).blockers.get(gap.name):
            advice = "Define it above the guard, and pass it what it needs as arguments."
            message = f"{_hidden(gap)} It cannot move, because {blocker.clause}. {advice}"
            yield Problem(gap.node, message, None, launches)
        else:
            message = f"{_hidden(gap)} The fix moves it above the guard, with what it needs."
            yield Problem(gap.node, message, plan_fix(program), launches)


def _children(gap: Gap) -> str:
    return f"the children of {gap.launch.launcher.label} at {where(gap.launch.call)}"


def _hidden(gap: Gap) -> str:
    place = "by a call under" if function_of(gap.node) else "under"
    return (
        f"`{gap.name}` is defined {place} the `__main__` guard, which {_children(gap)} skip:"
        f" they fail with `Can't get attribute '{gap.name}'`."
    )


def _redefined(gap: Gap) -> str:
    return (
        f"This changes what `{gap.name}` means after the launch, but {_children(gap)} import the whole script first,"
        " so they do not get the earlier definition. Give that one a name of its own."
    )
