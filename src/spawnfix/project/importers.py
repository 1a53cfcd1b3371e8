"""Which of the project's other files import a module. Only a fix that could harm them asks."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from spawnfix.project.project import Project
from spawnfix.project.search_path import normal, package_root, project_root
from spawnfix.syntax.module import Module

_MOST_FILES = 3000


def importers_of(project: Project, module: Module) -> Iterator[Module]:
    """Yields those beside a script, and for a package's module those in its whole project."""
    if module.path is None:
        return
    path, names = normal(module.path), project.files.names
    top = package_root(path.parent, names)
    is_in_package = top != path.parent
    word = path.parent.name if path.name == "__init__.py" else path.stem
    if is_in_package:
        top = project_root(top, names) or top
    for candidate in islice(_scripts_in(project, top, below=is_in_package), _MOST_FILES):
        document = project.files.script(candidate) if candidate != path else None
        if document and any(word in cell.source for cell in document.cells):
            other = project.module_at(candidate)
            if other and any(each.path and normal(each.path) == path for each in project.imports_of(other)):
                yield other


def _scripts_in(project: Project, top: Path, *, below: bool) -> Iterator[Path]:
    folders = [top]
    for folder in islice(folders, _MOST_FILES):
        names = sorted(project.files.names(folder))
        if "pyvenv.cfg" not in names:
            yield from (folder / name for name in names if name.endswith(".py"))
            folders += [folder / name for name in names if below and name.isidentifier() and name != "__pycache__"]
