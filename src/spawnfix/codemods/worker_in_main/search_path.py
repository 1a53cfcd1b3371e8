"""Keeps a worker module importable in a notebook that changes its folder."""

import ast

from spawnfix.documents.edits import Edit
from spawnfix.editing.imports import refer_to
from spawnfix.editing.statements import insert_above
from spawnfix.processes.folders import folder_changes
from spawnfix.program import Program
from spawnfix.settings import ModuleStyle
from spawnfix.syntax.nodes import source_of, start


def search_path_edits(program: Program, anchors: list[ast.stmt]) -> list[Edit]:
    """Returns the edits that put each new module's folder on `sys.path`, while that is still the current one.

    For a child, the "" in `sys.path` means the folder in which the kernel started.
    """
    changes = folder_changes(program)
    if not changes or not anchors:
        return []
    if program.settings.module_style is ModuleStyle.FILE:
        places = [changes[0]]
    else:
        places = [_last_in_module_folder(anchor, changes) for anchor in anchors]
    edits: list[Edit] = []
    for place in dict.fromkeys(places):
        insert, for_sys = refer_to("sys.path.insert", place)
        getcwd, for_os = refer_to("os.getcwd", place)
        line = f"{insert}(0, {getcwd}())  # the workers' module must be found from any folder"
        edits += [*for_os, *for_sys, *insert_above(place, line)]
    return edits


def _last_in_module_folder(anchor: ast.stmt, changes: list[ast.stmt]) -> ast.stmt:
    """Returns the anchor, or a change of folder above it in its cell. The module is written just before that cell."""
    for change in changes:
        if source_of(change) is source_of(anchor) and start(change) < start(anchor):
            return change
    return anchor
