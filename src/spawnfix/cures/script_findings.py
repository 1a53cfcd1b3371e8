"""Which of a script's gaps each rule reports. A sound script needs no more of the cures than this."""

from collections.abc import Iterator

from spawnfix.processes.gaps.gap import Gap, Lack
from spawnfix.processes.launches import Launch
from spawnfix.program import Program
from spawnfix.syntax.ignores import is_ignored


def rule_of(gap: Gap) -> str:
    """Returns the name of the rule that reports a gap."""
    if gap.is_sent_code:
        return "worker-in-main"
    return "parent-only-global"


def open_gaps(program: Program, launch: Launch) -> list[Gap]:
    """Returns the gaps that a fix can close. Locks have a rule of their own."""
    return [gap for gap in program.all_gaps(launch) if gap.lack is not Lack.LOCK and not gap.is_doubt]


def gaps_for(program: Program, rule: str) -> Iterator[tuple[Gap, tuple[Launch, ...]]]:
    """Yields one gap for each name that a rule reports, with all the launches that lack it."""
    if program.in_kernel:
        return
    groups: dict[tuple[str, bool], list[Gap]] = {}
    for launch in program.launches():
        for gap in open_gaps(program, launch):
            if rule_of(gap) == rule and not gap.is_lesser:
                groups.setdefault((gap.name, is_ignored(gap.node, rule)), []).append(gap)
    for group in groups.values():
        yield group[0], tuple(dict.fromkeys(gap.launch for gap in group))
