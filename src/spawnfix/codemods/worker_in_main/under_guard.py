"""The script half of the rule: a child does not find the function or class that it is sent under its name."""

from collections.abc import Iterator

from spawnfix.codemods.rule import Problem
from spawnfix.cures.gap_words import children_of
from spawnfix.cures.script_findings import gaps_for
from spawnfix.processes.gaps.gap import Gap, Lack
from spawnfix.program import Program
from spawnfix.syntax.nodes import function_of


def check(program: Program) -> Iterator[Problem]:
    for gap, launches in gaps_for(program, "worker-in-main"):
        # Most scripts have no gap, and need none of this code.
        from spawnfix.cures.script_gaps import remedy_for

        if gap.lack is Lack.REDEFINED:
            failure, advice = _redefined(gap), "Give that one a name of its own."
        else:
            failure, advice = _hidden(gap), "Define it above the guard, and pass it what it needs as arguments."
        remedy = remedy_for(program, gap, advice)
        yield Problem(gap.node, f"{failure} {remedy.sentence}", remedy.fix, launches)


def _hidden(gap: Gap) -> str:
    place = "by a call under" if function_of(gap.node) else "under"
    return (
        f"`{gap.name}` is defined {place} the `__main__` guard, which {children_of(gap)} skip:"
        f" they fail with `Can't get attribute '{gap.name}'`."
    )


def _redefined(gap: Gap) -> str:
    return (
        f"This changes what `{gap.name}` means after the launch, but {children_of(gap)} import the whole script first,"
        " so they do not get the earlier definition."
    )
