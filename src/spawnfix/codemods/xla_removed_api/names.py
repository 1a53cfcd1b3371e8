"""Imports and attributes that name something that torch_xla no longer has."""

import ast
from collections.abc import Iterator
from functools import partial

from spawnfix.codemods.rule import Problem
from spawnfix.cures.remedy import Fix, Remedy
from spawnfix.cures.xla import alias_for, answer_in_parent, is_shared_with_workers, may_run_under_torchrun, xla_name
from spawnfix.documents.edits import Edit
from spawnfix.editing.calls import realign, remove_arguments
from spawnfix.editing.expressions import always, substitute
from spawnfix.editing.imports import remove_imports
from spawnfix.editing.lines import indent_of, stands_alone
from spawnfix.editing.statements import insert_after, replace
from spawnfix.libraries import xla_removed
from spawnfix.libraries.xla import ANSWERS_IN_PARENT, XM, XR
from spawnfix.processes.device_starts import early_xla_starts
from spawnfix.processes.xla_usage import loaded_name, xla_imports
from spawnfix.program import Program
from spawnfix.syntax.flow import resolve
from spawnfix.syntax.module import Module, module_of
from spawnfix.syntax.nodes import arguments, called_name, parent, root_name, text, where
from spawnfix.syntax.scopes import Binding


def removed_imports(program: Program, module: Module) -> Iterator[Problem]:
    new_names: dict[ast.stmt, dict[Binding, str]] = {}
    for binding in xla_imports(module):
        old = loaded_name(binding)
        moved = xla_removed.relocated(old)
        new = xla_removed.SUCCESSORS.get(moved, moved)
        if advice := xla_removed.advice_for(moved):
            yield _failed_import(binding, Remedy(advice))
        elif moved == xla_removed.ALWAYS_TRUE:
            yield _failed_import(binding, Remedy("It is always True."))
        elif new != old:
            new_names.setdefault(binding.statement, {})[binding] = new
    for statement, renamed in new_names.items():
        fix = Fix("Import it from its new place", partial(_reimport, statement, renamed))
        for binding, new in renamed.items():
            yield _failed_import(binding, Remedy(f"The fix imports `{new}`.", fix))


def _failed_import(binding: Binding, remedy: Remedy) -> Problem:
    message = f"torch_xla no longer has `{loaded_name(binding)}`, so this import fails. {remedy.sentence}"
    return Problem(binding.node, message, remedy.fix)


def _reimport(statement: ast.stmt, renamed: dict[Binding, str]) -> list[Edit]:
    assert isinstance(statement, ast.Import | ast.ImportFrom)
    lines = []
    for binding, new in renamed.items():
        package, _, word = new.rpartition(".")
        if isinstance(statement, ast.ImportFrom):
            line, bound = f"from {package} import {word}", word
        else:
            line, bound = f"import {new}", "torch_xla"
        if bound != binding.name:
            line += f" as {binding.name}"
        lines.append(line)
    if len(renamed) < len(statement.names):
        return [*remove_imports(renamed), *insert_after(statement, "\n".join(lines))]
    separator = f"\n{indent_of(statement)}" if stands_alone(statement) else "; "
    return [replace(statement, separator.join(lines))]


def removed_attributes(program: Program, module: Module) -> Iterator[Problem]:
    for word in sorted(xla_removed.WORDS):
        uses = module.index.attributes[word]
        put_back = {program.qualified_name(use) for use in uses if isinstance(use.ctx, ast.Store)}
        for use in uses:
            old = program.qualified_name(use)
            if old.startswith("torch_xla.") and old not in put_back and (remedy := _remedy(program, use, old)):
                failure = f"This raises `module '{old.rpartition('.')[0]}' has no attribute '{word}'`."
                yield Problem(use, f"{failure} {remedy.sentence}", remedy.fix)


def _remedy(program: Program, use: ast.Attribute, old: str) -> Remedy | None:
    """Returns what to do about an attribute, or None if torch_xla still has it."""
    name, call = xla_removed.relocated(old), _call_of(use)
    if advice := xla_removed.WITHOUT_SUCCESSOR.get(name):
        return Remedy(advice)
    if name == xla_removed.ALWAYS_TRUE:
        return Remedy("The fix uses True: PJRT is the only runtime.", Fix("Use True", partial(_use_true, use)))
    if old in xla_removed.MOVED_MODULES and _is_spelled_out(use):
        return Remedy(f"The fix uses `{name}`.", Fix(f"Use {name}", lambda: [replace(use, name)]))
    new = xla_removed.SUCCESSORS.get(name)
    if new is None:
        return None
    if call and old in ANSWERS_IN_PARENT and any(call in early_xla_starts(each) for each in program.document_entries):
        return _remedy_in_parent(program, call, new)
    stand_ins = _stand_ins(program, use)
    odd = [binding for binding in stand_ins if not _namespace_of(binding)]
    sentence = f"The fix uses `{new}`."
    if odd:
        sentence += f" Give the stand-in at {where(odd[0].node)} a twin for it."
    return Remedy(sentence, Fix(f"Use {new}", partial(_rename, program, use, new, stand_ins), safe=not odd))


def _call_of(use: ast.Attribute) -> ast.Call | None:
    call = parent(use)
    return call if isinstance(call, ast.Call) and call.func is use else None


def _is_spelled_out(use: ast.Attribute) -> bool:
    root = root_name(use)
    return root is not None and root.id == "torch_xla"


def _use_true(use: ast.Attribute) -> list[Edit]:
    if call := _call_of(use):
        return always(call)
    return [substitute(use, "lambda: True")]


def _remedy_in_parent(program: Program, call: ast.Call, new: str) -> Remedy:
    danger = "Its successor would start the runtime before the launch"
    if is_shared_with_workers(program, call) and may_run_under_torchrun(program, call):
        return Remedy(f"{danger}. Call `{new}` in the workers only.")
    value = ANSWERS_IN_PARENT[program.qualified_name(call.func)]
    fix = Fix(f"Use {value} in the parent", partial(answer_in_parent, program, call, new))
    return Remedy(f"{danger}, so the fix gives the parent {value}, as XRT did.", fix)


def _stand_ins(program: Program, use: ast.Attribute) -> list[Binding]:
    """Returns what the module's name is bound to where torch_xla is missing, other than None or another module."""
    root = root_name(use)
    if root is None:
        return []
    found = []
    for binding in resolve(root):
        if binding.kind == "import" or isinstance(binding.value, ast.Constant):
            continue
        if binding.value is None or not program.qualified_name(binding.value):
            found.append(binding)
    return found


def _namespace_of(binding: Binding) -> ast.Call | None:
    value = binding.value
    return value if isinstance(value, ast.Call) and called_name(value) == "SimpleNamespace" else None


def _rename(program: Program, use: ast.Attribute, new: str, stand_ins: list[Binding]) -> list[Edit]:
    name, edits = xla_name(program, new, use)
    edits.append(replace(use, name))
    if call := _call_of(use):
        if new in xla_removed.DROPPED_KEYWORDS:
            edits += remove_arguments(call, arguments(call))
        else:
            edits += realign(call, len(name) - len(text(use)))
    for binding in stand_ins:
        edits += _add_twin(binding)
    return edits


def _add_twin(stand_in: Binding) -> list[Edit]:
    """Adds a stand-in for `xr` with the functions of that for `xm`."""
    namespace = _namespace_of(stand_in)
    alias = alias_for(XR, module_of(stand_in.node))
    if namespace is None or any(binding.kind == "assign" for binding in stand_in.scope.all(alias)):
        return []
    entries = []
    for keyword in namespace.keywords:
        if new := xla_removed.SUCCESSORS.get(f"{XM}.{keyword.arg}"):
            entries.append(f"{new.rpartition('.')[2]}={text(keyword.value)}")
    if not entries:
        return []
    return insert_after(stand_in.statement, f"{alias} = {text(namespace.func)}({', '.join(entries)})")
