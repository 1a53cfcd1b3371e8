"""Where a program changes its working folder, and which files it reads, lists and makes there."""

import ast
from pathlib import PureWindowsPath

from spawnfix.documents.syntax import MagicCall
from spawnfix.libraries import effects as table
from spawnfix.project.entry import Entry
from spawnfix.semantics.names import calls_to
from spawnfix.semantics.routes import statements_running
from spawnfix.semantics.values import constant
from spawnfix.syntax.facts import fact
from spawnfix.syntax.module import Module
from spawnfix.syntax.nodes import called_name, start, top_statement


@fact
def folder_changes(entry: Entry) -> list[ast.stmt]:
    """Returns the unindented statements that change the folder of the entry's own process, in reading order."""
    found = []
    for call in calls_to(entry, "os.chdir"):
        found += statements_running(entry, call)
    for statement in entry.main.index.statements:
        match statement:
            case ast.Expr(value=MagicCall(magic=magic)) if magic.name in ("cd", "pushd", "popd"):
                found.append(statement)
    return sorted(map(top_statement, found), key=start)


def relative_file_read(entry: Entry, node: ast.AST) -> str | None:
    """Returns the name of the file, if this call may read one that is found from the current folder."""
    if not isinstance(node, ast.Call) or not node.args or not table.FILE_READERS.fullmatch(called_name(node)):
        return None
    return relative_path(entry, node.args[0])


def relative_path(entry: Entry, value: ast.expr) -> str | None:
    """Returns the path, if the value is always one that is found from the current folder."""
    path = constant(entry, value)
    return path if isinstance(path, str) and not PureWindowsPath(path).anchor else None


def lists_files(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and called_name(node) in table.FILE_LISTERS


def file_makers(module: Module) -> list[ast.Call]:
    """Returns the calls that may make a file or a folder, judging by their last word."""
    words = (*table.FOLDER_MAKERS, *table.FILE_WRITERS, *table.DATA_SAVERS)
    return [call for word in sorted(words) for call in module.index.calls[word]]
