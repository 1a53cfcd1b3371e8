"""Take a queue or a lock from a named context rather than from the default one."""

import ast

from spawnfix.documents.edits import Edit
from spawnfix.editing.imports import refer_to
from spawnfix.editing.statements import replace
from spawnfix.editing.style import literal
from spawnfix.old import program_of, qualified_name


def make_in_context(call: ast.Call, method: str) -> list[Edit]:
    module, _, word = qualified_name(call.func).rpartition(".")
    getter, imports = refer_to(f"{module}.get_context", call, statement=f"from {module} import get_context")
    return [*imports, replace(call.func, f"{getter}({literal(program_of(call), method)}).{word}")]
