"""Uses of what a torch_xla function returned under XRT, and no longer does."""

import ast
from collections.abc import Iterator
from functools import partial

from spawnfix.codemods.rule import Problem
from spawnfix.cures.remedy import Fix
from spawnfix.documents.edits import Edit
from spawnfix.editing.expressions import substitute
from spawnfix.editing.statements import edit, remove
from spawnfix.libraries.launchers import XMP_SPAWN
from spawnfix.libraries.xla import XM
from spawnfix.old import conditions, launch_calls, origins, qualified_name
from spawnfix.program import Program
from spawnfix.syntax.nodes import parent, source_of, span, text, walk


def changed_results(program: Program) -> Iterator[Problem]:
    yield from _joins(program)
    yield from _memory_keys(program)


def _joins(program: Program) -> Iterator[Problem]:
    spawns = {launch.call for launch in launch_calls(program) if launch.launcher is XMP_SPAWN}
    for call in program.index.calls.get("join", ()) if spawns else ():
        if isinstance(call.func, ast.Attribute) and spawns.issuperset(origins(call.func.value)):
            if any(text(call.func.value) in text(condition.test) for condition in conditions(call)):
                continue  # the author provides for None
            failure = (
                "`xmp.spawn` now waits and returns None, so this raises `'NoneType' object has no attribute 'join'`."
            )
            if isinstance(statement := parent(call), ast.Expr):
                fix = Fix("Drop the join", partial(_drop_join, statement, call.func.value))
                yield Problem(call, f"{failure} The fix drops the call.", fix)
            else:
                yield Problem(call, f"{failure} Delete the code that waits.")


def _drop_join(statement: ast.Expr, context: ast.expr) -> list[Edit]:
    if not isinstance(context, ast.Call):
        return remove([statement])
    source, last = source_of(statement), span(statement.value)[1]
    return [edit(source, source.text.index(".", span(context)[1]), last, "")]


def _memory_keys(program: Program) -> Iterator[Problem]:
    trees = [source.parsed.tree for source in program.sources if "kb_" in source.text]
    for node in (node for tree in trees if tree for node in walk(tree)):
        match node:
            case ast.Subscript(value=info, slice=ast.Constant(value="kb_free" | "kb_total" as key), ctx=ast.Load()):
                if all(
                    isinstance(o, ast.Call) and qualified_name(o.func) == f"{XM}.get_memory_info" for o in origins(info)
                ):
                    message = f"`get_memory_info` now counts bytes, so this raises `KeyError: '{key}'`."
                    fix = Fix("Compute it from the bytes", partial(_in_kilobytes, node, key))
                    yield Problem(node, f"{message} The fix computes the same figure.", fix)


def _in_kilobytes(entry: ast.Subscript, key: str) -> list[Edit]:
    limit, used = (text(entry).replace(key, new) for new in ("bytes_limit", "bytes_used"))
    return [substitute(entry, f"{limit} // 1024" if key == "kb_total" else f"({limit} - {used}) // 1024")]
