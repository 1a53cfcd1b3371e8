"""Takes a queue or a lock from a named context rather than from the default one."""

import ast

from spawnfix.documents.edits import Edit
from spawnfix.editing.imports import refer_to
from spawnfix.editing.statements import replace
from spawnfix.editing.style import literal
from spawnfix.program import Program
from spawnfix.syntax.module import module_of


def make_in_context(program: Program, call: ast.Call, method: str) -> list[Edit]:
    """Turns `mp.Queue()` into `mp.get_context(method).Queue()`."""
    library, _, word = program.qualified_name(call.func).rpartition(".")
    getter, imports = refer_to(f"{library}.get_context", call, statement=f"from {library} import get_context")
    return [*imports, replace(call.func, f"{getter}({literal(module_of(call), method)}).{word}")]
