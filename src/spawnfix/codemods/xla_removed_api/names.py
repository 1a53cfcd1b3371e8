"""Imports and attributes that name something that torch_xla no longer has."""

import ast
import re
from collections.abc import Iterator
from functools import partial

from spawnfix.codemods.rule import Problem
from spawnfix.cures.remedy import Fix
from spawnfix.cures.xla import (
    alias_for,
    answer_in_parent,
    is_shared_with_workers,
    may_run_under_torchrun,
    value_in_parent,
    xla_name,
)
from spawnfix.documents.edits import Edit
from spawnfix.editing.calls import realign, remove_arguments
from spawnfix.editing.expressions import always, substitute
from spawnfix.editing.imports import remove_imports
from spawnfix.editing.lines import indent_of, stands_alone
from spawnfix.editing.statements import insert_after, replace
from spawnfix.libraries import xla_removed
from spawnfix.libraries.xla import XM, XR
from spawnfix.old import conditions, early_returns, program_of, qualified_name
from spawnfix.processes.device_starts import early_xla_starts
from spawnfix.processes.xla_usage import xla_imports
from spawnfix.program import Program
from spawnfix.syntax.flow import resolve
from spawnfix.syntax.nodes import ancestors, arguments, called_name, parent, root_name, text, where
from spawnfix.syntax.scopes import Binding

_VERSION_TEST = re.compile(r"hasattr|_GREATER|__version__|(?i:xla_version|is_torch_version)")


def is_fallback(node: ast.AST) -> bool:
    """Whether the author already provides for several versions of torch_xla here."""
    tests = [*(condition.test for condition in conditions(node)), *early_returns(node)]
    if any(_VERSION_TEST.search(text(test)) for test in tests):
        return True
    attempts = [outer for outer in ancestors(node) if isinstance(outer, ast.Try)]
    is_in_handler = any(isinstance(outer, ast.ExceptHandler) for outer in ancestors(node))
    others = [part for attempt in attempts[:1] for part in (attempt.body if is_in_handler else attempt.handlers)]
    return any(re.search(r"\bxr\.|torch_xla\.runtime|import runtime", text(part)) for part in others)


def removed_imports(program: Program) -> Iterator[Problem]:
    statements: dict[ast.stmt, dict[Binding, str]] = {}
    for binding in xla_imports(program):
        old = _full_name(binding)
        moved = xla_removed.relocated(old)
        if advice := xla_removed.advice_for(moved):
            yield Problem(binding.node, f"torch_xla no longer has `{old}`, so this import fails. {advice}")
        elif moved == xla_removed.ALWAYS_TRUE:
            yield Problem(binding.node, f"torch_xla no longer has `{old}`, so this import fails. It is always True.")
        elif (new := xla_removed.SUCCESSORS.get(moved, moved)) != old:
            statements.setdefault(binding.statement, {})[binding] = new
    for statement, renamed in statements.items():
        fix = Fix("Import it from its new place", partial(_reimport, statement, renamed))
        for binding, new in renamed.items():
            message = f"torch_xla no longer has `{_full_name(binding)}`, so this import fails. The fix imports `{new}`."
            yield Problem(binding.node, message, fix)


def _full_name(binding: Binding) -> str:
    alias, statement = binding.node, binding.statement
    assert isinstance(alias, ast.alias)
    return f"{statement.module}.{alias.name}" if isinstance(statement, ast.ImportFrom) else alias.name


def _reimport(statement: ast.stmt, renamed: dict[Binding, str]) -> list[Edit]:
    assert isinstance(statement, ast.Import | ast.ImportFrom)
    lines = []
    for binding, new in renamed.items():
        module, _, word = new.rpartition(".")
        if isinstance(statement, ast.ImportFrom):
            lines.append(f"from {module} import {word}" + ("" if word == binding.name else f" as {binding.name}"))
        else:
            lines.append(f"import {new}" + ("" if binding.name == "torch_xla" else f" as {binding.name}"))
    if len(renamed) < len(statement.names):
        return [*remove_imports(renamed), *insert_after(statement, "\n".join(lines))]
    return [replace(statement, (f"\n{indent_of(statement)}" if stands_alone(statement) else "; ").join(lines))]


def removed_attributes(program: Program) -> Iterator[Problem]:
    for word in sorted(xla_removed.WORDS):
        uses = program.index.attributes.get(word, [])
        supplied = {qualified_name(use) for use in uses if isinstance(use.ctx, ast.Store)}
        for use in uses:
            if (old := qualified_name(use)).startswith("torch_xla.") and old not in supplied:
                yield from _attribute(use, old)


def _attribute(use: ast.Attribute, old: str) -> Iterator[Problem]:
    name, call = xla_removed.relocated(old), parent(use)
    failure = f"This raises `module '{old.rpartition('.')[0]}' has no attribute '{use.attr}'`."
    is_called = isinstance(call, ast.Call) and call.func is use
    if advice := xla_removed.WITHOUT_SUCCESSOR.get(name):
        yield Problem(use, f"{failure} {advice}")
    elif name == xla_removed.ALWAYS_TRUE:
        test = call if isinstance(call, ast.Call) and is_called else None
        fix = Fix("Use True", lambda: always(test) if test else [substitute(use, "lambda: True")])
        yield Problem(use, f"{failure} The fix uses True: PJRT is the only runtime.", fix)
    elif old in xla_removed.MOVED_MODULES and text(use) == old:
        yield Problem(use, f"{failure} The fix uses `{name}`.", Fix(f"Use {name}", lambda: [replace(use, name)]))
    elif new := xla_removed.SUCCESSORS.get(name):
        if isinstance(call, ast.Call) and is_called and _runs_before_launch(call):
            yield _in_parent(call, new, failure)
            return
        stand_ins = _stand_ins(use)
        odd = [binding for binding in stand_ins if not _is_namespace(binding.value)]
        note = f" Give the stand-in at {where(odd[0].node)} a twin for it." if odd else ""
        fix = Fix(f"Use {new}", partial(_rename, use, new, stand_ins), safe=not odd)
        yield Problem(use, f"{failure} The fix uses `{new}`.{note}", fix)


def _runs_before_launch(call: ast.Call) -> bool:
    return any(call in early_xla_starts(program) for program in program_of(call).project.programs)


def _in_parent(call: ast.Call, new: str, failure: str) -> Problem:
    value = value_in_parent(call)
    message = f"{failure} Its successor would start the runtime before the launch"
    if is_shared_with_workers(call) and may_run_under_torchrun(call):
        return Problem(call.func, f"{message}. Call `{new}` in the workers only.")
    fix = Fix(f"Use {value} in the parent", lambda: answer_in_parent(call, new))
    return Problem(call.func, f"{message}, so the fix gives the parent {value}, as XRT did.", fix)


def _stand_ins(use: ast.Attribute) -> list[Binding]:
    """What the module's name is bound to where torch_xla is missing, other than None."""
    root = root_name(use)
    others = [binding for binding in resolve(root) if binding.kind != "import"] if root else []
    return [b for b in others if not isinstance(b.value, ast.Constant) and not (b.value and qualified_name(b.value))]


def _is_namespace(value: ast.expr | None) -> bool:
    return isinstance(value, ast.Call) and called_name(value) == "SimpleNamespace"


def _rename(use: ast.Attribute, new: str, stand_ins: list[Binding]) -> list[Edit]:
    name, edits = xla_name(new, use)
    edits.append(replace(use, name))
    if isinstance(call := parent(use), ast.Call) and call.func is use:
        if new in xla_removed.DROPPED_KEYWORDS:
            edits += remove_arguments(call, arguments(call))
        else:
            edits += realign(call, len(name) - len(text(use)))
    return [*edits, *(edit for binding in stand_ins for edit in _twin(binding))]


def _twin(stand_in: Binding) -> list[Edit]:
    """A stand-in for `xr` with the functions of that for `xm`."""
    value, program = stand_in.value, stand_in.program
    alias = alias_for(XR, program)
    if not (isinstance(value, ast.Call) and _is_namespace(value)):
        return []
    if any(binding.kind == "assign" for binding in stand_in.scope.all(alias)):
        return []
    entries = [
        f"{xla_removed.SUCCESSORS[old].rpartition('.')[2]}={text(keyword.value)}"
        for keyword in value.keywords
        if (old := f"{XM}.{keyword.arg}") in xla_removed.SUCCESSORS
    ]
    return insert_after(stand_in.statement, f"{alias} = {text(value.func)}({', '.join(entries)})") if entries else []
