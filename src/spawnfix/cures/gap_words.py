"""What a finding says of the gaps that scripts and notebooks have alike."""

from spawnfix.processes.gaps.gap import Gap, Lack
from spawnfix.processes.gaps.library_state import StateGap
from spawnfix.syntax.nodes import where

GUESSED_SEED = "the program runs as it is, and with the parent's seed all children draw the same numbers"


def children_of(gap: Gap) -> str:
    return f"the children of {gap.launch.launcher.label} at {where(gap.launch.call)}"


def is_about_state(gap: Gap) -> bool:
    return gap.lack in (Lack.LIBRARY_STATE, Lack.NEIGHBOUR)


def is_seed(gap: Gap) -> bool:
    return isinstance(gap, StateGap) and gap.state.is_seed


def lost_state(gap: Gap) -> str:
    """Returns the sentence that says which state of a library or a neighbour the children lack."""
    if gap.what:
        return f"`{gap.name}` is made anew by each of {children_of(gap)}, so theirs {gap.what}."
    if not isinstance(gap, StateGap):
        return (
            f"Only the parent changes `{gap.name}` ({where(gap.node)}): {children_of(gap)} silently read its old value."
        )
    if gap.state.is_seed and not gap.settings:
        return f"Only the parent draws at {where(gap.node)}: {children_of(gap)} set the seed again, and repeat that."
    return f"Only the parent has {gap.state.words} ({where(gap.node)}): {children_of(gap)} silently go without it."
