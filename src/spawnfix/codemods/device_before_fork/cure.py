"""What can be done about one start of a device."""

from dataclasses import dataclass

from spawnfix.cures.remedy import Fix

BY_HAND = "Move it into the worker, or after the last launch."


@dataclass(frozen=True)
class Cure:
    sentence: str
    """What the fix does, or what the user can do."""
    fix: Fix | None = None
