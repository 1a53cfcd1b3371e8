"""Name torch_xla's modules in a program, and do without its runtime in the parent."""

import ast

from spawnfix.documents.edits import Edit
from spawnfix.editing.expressions import always, operand, substitute
from spawnfix.editing.imports import add_import_after, add_local_import, refer_to, spelling
from spawnfix.editing.lines import line_end
from spawnfix.editing.statements import edit
from spawnfix.editing.style import free_name
from spawnfix.libraries.launchers import XLA_LAUNCH
from spawnfix.libraries.xla import ORDINALS, WORLD_SIZES, XM, XR
from spawnfix.old import launch_calls, program_of, qualified_name
from spawnfix.processes.xla_usage import xla_imports
from spawnfix.program import Program
from spawnfix.syntax.flow import resolve
from spawnfix.syntax.guards import under_main_guard
from spawnfix.syntax.nodes import function_of, moment_of, parent, root_name, source_of, span, start, statement_of, text
from spawnfix.syntax.scopes import Binding, imported_name

_ALIASES = {XM: "xm", XR: "xr"}
_IN_PARENT = {**dict.fromkeys(WORLD_SIZES, "1"), **dict.fromkeys(ORDINALS, "0"), f"{XM}.is_master_ordinal": "True"}


def xla_name(dotted: str, at: ast.AST) -> tuple[str, list[Edit]]:
    """Like `refer_to` for a name in `xm` or `xr`, but an import stays under the same `if` or `try` as torch_xla's."""
    spelled = spelling(dotted, at)
    if spelled and (spelled != dotted or program_of(at).mentions(f"{dotted.rpartition('.')[0]}.")):
        return spelled, []
    module, _, word = dotted.rpartition(".")
    anchors = _anchors(at)
    alias = alias_for(module, program_of(at))
    statement = f"import {module} as {alias}"
    if not anchors:
        return f"{alias}.{word}", add_local_import(statement, at)
    edits = []
    for anchor in anchors:
        edits += add_import_after(statement, anchor, at)
    return f"{alias}.{word}", edits


def alias_for(module: str, program: Program) -> str:
    """The program's own name for the module, else the usual one, unless that is taken: xarray is also `xr`."""
    own = [binding.name for binding in xla_imports(program) if imported_name(binding) == module]
    return own[0] if own else free_name(program, _ALIASES[module])


def _anchors(at: ast.AST) -> list[ast.stmt]:
    """The imports of torch_xla that a new one should follow."""
    imports = [b for b in xla_imports(program_of(at)) if b.is_global and not b.is_outer_write]
    certain = [b for b in imports if isinstance(parent(b.statement), ast.Module) and b.position < start(moment_of(at))]
    if certain:
        first_cell = [b for b in certain if source_of(b.node) is source_of(certain[0].node)]
        return [next((b for b in first_cell if imported_name(b) == XM), first_cell[-1]).statement]
    root = root_name(at)
    behind: list[Binding] = [b for b in resolve(root) if b in xla_imports(program_of(at))] if root else []
    usable = [b for b in behind if not b.is_outer_write] or [b for b in imports if not under_main_guard(b.node)][:1]
    return list(dict.fromkeys(binding.statement for binding in usable))


def value_in_parent(call: ast.Call) -> str | None:
    """What a question about the replicas gives outside a worker."""
    return _IN_PARENT.get(qualified_name(call.func))


def is_shared_with_workers(node: ast.AST) -> bool:
    """A function in a module that launches nothing is taken to be: it has other callers."""
    if function_of(node) is None:
        return False
    own = [launch for launch in launch_calls(program_of(node)) if launch.launcher.family == "xla"]
    return not own or any(launch.reaches(node) for launch in own)


def may_run_under_torchrun(node: ast.AST) -> bool:
    """Workers then have no parent process, so code cannot tell by that which side it is on."""
    home = program_of(node)
    scripts = [program for program in home.project.programs if not program.in_kernel]
    is_elastic = any(launch.launcher is XLA_LAUNCH for script in scripts for launch in launch_calls(script))
    return is_elastic or home.mentions("torchrun", "LOCAL_RANK")


def only_in_workers(node: ast.expr, in_worker: str, in_parent: str) -> list[Edit]:
    """Makes an expression that both sides run depend on the side."""
    has_parent, imports = refer_to("multiprocessing.parent_process", node)
    return [*imports, substitute(node, f"{in_worker} if {has_parent}() else {in_parent}")]


def answer_in_parent(call: ast.Call, successor: str | None = None) -> list[Edit]:
    """Gives the parent its answer without asking the runtime. Workers still ask, by the new name if there is one."""
    value = value_in_parent(call)
    assert value is not None
    if not is_shared_with_workers(call):
        return always(call) if value == "True" else [*_fold(call, value), *_remark(call)]
    name, imports = xla_name(successor, call.func) if successor else (None, [])
    return [*imports, *only_in_workers(call, f"{name}()" if name else operand(call), value)]


def _fold(call: ast.Call, value: str) -> list[Edit]:
    """Writes the number without leaving `x * 1` or `f"{1}"`."""
    source, outer, (first, last) = source_of(call), parent(call), span(call)
    if isinstance(outer, ast.BinOp) and value == "1" and outer.right is call:
        gap = source.text[span(outer.left)[1] : first]
        if gap.strip(" ") == "*" and span(outer)[1] == last:
            return [edit(source, first - len(gap), last, "")]
    if isinstance(outer, ast.FormattedValue) and source.text[first - 1] + source.text[last] == "{}":
        string = parent(outer)
        is_last_field = text(string).count("{") == 1 and text(string)[:2] in ('f"', "f'")
        prefix = [edit(source, span(string)[0], span(string)[0] + 1, "")] if is_last_field else []
        return [*prefix, edit(source, first - 1, last + 1, value)]
    return [substitute(call, value)]


def _remark(call: ast.Call) -> list[Edit]:
    statement, source = statement_of(call), source_of(call)
    last = line_end(statement)
    if hasattr(statement, "body") or source.text[span(statement)[1] : last].strip():
        return []
    return [edit(source, last, last, "  # outside a worker there is one replica")]
