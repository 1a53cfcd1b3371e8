"""What this process has learned of the user's modules, which all its jobs share."""

from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spawnfix.project.cache import ModuleCache


@cache
def shared_modules() -> "ModuleCache":
    from spawnfix.project.cache import ModuleCache

    return ModuleCache()
