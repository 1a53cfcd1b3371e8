"""Where a notebook changes its working folder."""

import ast

from spawnfix.documents.syntax import MagicCall
from spawnfix.project.entry import Entry
from spawnfix.semantics.names import calls_to
from spawnfix.semantics.routes import statements_running
from spawnfix.syntax.facts import fact
from spawnfix.syntax.nodes import start, top_statement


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
