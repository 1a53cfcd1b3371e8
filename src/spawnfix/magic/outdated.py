"""The user's own modules of which a kernel holds an old copy, once a fix has rewritten their files."""

import sys
from collections.abc import Collection
from pathlib import Path

from spawnfix.project.project import Project
from spawnfix.syntax.module import Module


def outdated_modules(project: Project, rewritten: Collection[Path]) -> list[Module]:
    """Returns the modules that the notebook imports and that were rewritten, and those that lead to them."""
    imported = project.loaded_with(project.imports_of(project.main))
    found = [module for module in imported if module.path in rewritten]
    for outdated in found:
        found += [module for module in imported if module not in found and outdated in project.imports_of(module)]
    return found


def loaded_names(project: Project, modules: list[Module]) -> list[str]:
    """Returns the names under which this process has imported the modules."""
    found = []
    for module in modules:
        loaded = [name for name in _names_by_path(module) if name in sys.modules]
        # A module that the notebook cannot name lies in a folder that another one has put on the search path.
        for importer in [project.main, *modules]:
            if names := [name for name in loaded if project.imported(importer, name) is module]:
                found += names
                break
    return found


def _names_by_path(module: Module) -> list[str]:
    """Returns `c`, `b.c` and `a.b.c` for `a/b/c.py`."""
    assert module.path
    parts = module.path.with_suffix("").parts
    if parts[-1] == "__init__":
        parts = parts[:-1]
    return [".".join(parts[-count:]) for count in range(1, len(parts) + 1)]
