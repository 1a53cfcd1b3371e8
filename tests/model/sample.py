"""Small programs for asking the model directly. A call such as `probe(x)` marks the place that a test is about."""

import ast
from pathlib import Path
from textwrap import dedent

from spawnfix.documents.model import Cell, Document
from spawnfix.program import Program
from spawnfix.project.project import Project
from spawnfix.settings import Platform, Settings
from spawnfix.syntax.nodes import start

FOLDER = Path("/project")


class Folder:
    def __init__(self, modules):
        self._modules = {FOLDER / f"{name}.py": dedent(code) for name, code in modules.items()}

    def script(self, path):
        return Document(path, (Cell(self._modules[path]),), is_notebook=False) if path in self._modules else None

    def enables(self, path, rule):
        return True

    def stamp(self, path):
        return None

    def names(self, folder):
        return frozenset(path.relative_to(folder).parts[0] for path in self._modules if path.is_relative_to(folder))


def document_of(code):
    """A list of strings is a notebook."""
    if isinstance(code, str):
        return Document(FOLDER / "main.py", (Cell(dedent(code)),), is_notebook=False)
    return Document(FOLDER / "main.ipynb", tuple(Cell(dedent(cell)) for cell in code), is_notebook=True)


def settings_of(platform="linux", python=(3, 11), **more):
    return Settings(platform=Platform(platform), python_version=python, **more)


def program_of(code, platform="linux", python=(3, 11), **modules):
    return Program(Project(document_of(code), settings_of(platform, python), Folder(modules)))


def calls(program, word, module=None) -> list[ast.Call]:
    home = program.imported(program.main, module) if module else program.main
    return sorted(home.index.calls[word], key=start)


def probed(program, module=None):
    (call,) = calls(program, "probe", module)
    return call.args[0]
