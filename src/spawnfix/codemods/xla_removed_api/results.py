"""Uses of what a torch_xla function returned under XRT, and no longer does."""

import ast
import re
from collections.abc import Iterator
from functools import partial

from spawnfix.codemods.rule import Problem
from spawnfix.cures.remedy import Fix
from spawnfix.documents.edits import Edit
from spawnfix.editing.expressions import substitute
from spawnfix.editing.statements import edit, remove, replace
from spawnfix.libraries.xla import XM
from spawnfix.program import Program
from spawnfix.syntax.conditions import conditions
from spawnfix.syntax.module import Module
from spawnfix.syntax.nodes import parent, source_of, span, text, walk

_UP_TO_DOT = re.compile(r"(?:[^.#]|#.*)*")


def changed_results(program: Program, module: Module) -> Iterator[Problem]:
    yield from _joins(program, module)
    yield from _memory_keys(program, module)


def _joins(program: Program, module: Module) -> Iterator[Problem]:
    spawns = [launch for launch in program.launch_calls(module) if launch.launcher.runtime == "XLA"]
    if not spawns:
        return
    for call in module.index.calls["join"]:
        if not isinstance(call.func, ast.Attribute):
            continue
        origins = set(program.origins(call.func.value))
        joined = tuple(launch for launch in spawns if launch.call in origins)
        if not joined or len(joined) < len(origins) or _is_tested_first(program, call, origins):
            continue
        label = joined[0].launcher.label
        failure = f"`{label}` now waits and returns None, so this raises `'NoneType' object has no attribute 'join'`."
        if isinstance(statement := parent(call), ast.Expr):
            fix = Fix("Drop the join", partial(_drop_join, statement, call.func.value))
            yield Problem(call, f"{failure} The fix drops the call.", fix, joined)
        else:
            yield Problem(call, f"{failure} Delete the code that waits.", None, joined)


def _is_tested_first(program: Program, join: ast.Call, results: set[ast.AST]) -> bool:
    """Tells whether the author provides for None, as in `if context is not None:`."""
    for condition in conditions(join):
        for node in walk(condition.test):
            if isinstance(node, ast.expr) and not results.isdisjoint(program.origins(node)):
                return True
    return False


def _drop_join(statement: ast.Expr, context: ast.expr) -> list[Edit]:
    if not isinstance(context, ast.Call):
        return remove([statement])
    source = source_of(statement)
    gap = _UP_TO_DOT.match(source.text, span(context)[1])
    assert gap
    return [edit(source, gap.end(), span(statement.value)[1], "")]


def _memory_keys(program: Program, module: Module) -> Iterator[Problem]:
    if not module.mentions("kb_"):
        return
    for node in module.nodes:
        match node:
            case ast.Subscript(value=info, slice=ast.Constant(value="kb_free" | "kb_total" as key), ctx=ast.Load()):
                if all(_is_memory_info(program, origin) for origin in program.origins(info)):
                    message = f"`get_memory_info` now counts bytes, so this raises `KeyError: '{key}'`."
                    fix = Fix("Compute it from the bytes", partial(_in_kilobytes, node, key))
                    yield Problem(node, f"{message} The fix computes the same figure.", fix)


def _is_memory_info(program: Program, value: ast.AST) -> bool:
    return isinstance(value, ast.Call) and program.qualified_name(value.func) == f"{XM}.get_memory_info"


def _in_kilobytes(entry: ast.Subscript, key: str) -> list[Edit]:
    head, _, tail = text(entry).rpartition(key)
    limit, used = f"{head}bytes_limit{tail}", f"{head}bytes_used{tail}"
    in_bytes = limit if key == "kb_total" else f"({limit} - {used})"
    match parent(entry):
        case ast.BinOp(op=ast.Div(), left=left) if left is entry:
            return [replace(entry, f"{in_bytes} / 1024")]
    return [substitute(entry, f"{in_bytes} // 1024")]
