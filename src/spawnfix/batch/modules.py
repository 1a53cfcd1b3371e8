"""What this process has learned of the user's modules, which all its jobs share."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from spawnfix.disk.files import DiskFiles
from spawnfix.libraries.launcher_table import launcher_table
from spawnfix.libraries.own_launchers import OwnLauncher

if TYPE_CHECKING:
    from spawnfix.project.cache import ModuleCache

_CHANGES_SEARCH_PATH = ("sys.path", "chdir", "%cd")


@cache
def shared_modules() -> "ModuleCache":
    from spawnfix.project.cache import ModuleCache

    return ModuleCache()


def may_import_launch(code: str, path: Path, *, is_notebook: bool, own: tuple[OwnLauncher, ...] = ()) -> bool:
    """Tells whether a file that names no launcher may come to one through the user's other modules."""
    from spawnfix.project.search_path import normal
    from spawnfix.project.surroundings import imported_names

    reach, files = shared_modules().reach(launcher_table(own)), DiskFiles()
    if not is_notebook:
        return reach.leads_on(normal(path), code, files)
    if any(word in code for word in _CHANGES_SEARCH_PATH):
        return True
    return bool(reach.on_the_way(code, reach.files_named(imported_names(code), normal(path).parent, files), files))
