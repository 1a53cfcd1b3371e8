"""Where a notebook changes its working folder."""

import ast

from spawnfix.documents.syntax import MagicCall
from spawnfix.old import moments
from spawnfix.program import Program
from spawnfix.syntax.facts import fact
from spawnfix.syntax.nodes import start, top_statement


@fact
def folder_changes(notebook: Program) -> list[ast.stmt]:
    found = [at for call in notebook.calls_to("os.chdir") for at in moments(call) if at]
    for statement in notebook.index.statements:
        match statement:
            case ast.Expr(value=MagicCall(magic=magic)) if magic.name in ("cd", "pushd", "popd"):
                found.append(statement)
    return sorted(map(top_statement, found), key=start)
