"""Names torch_xla's modules in a program, and lets the parent do without its runtime."""

import ast

from spawnfix.documents.edits import Edit
from spawnfix.editing.expressions import always, operand, substitute
from spawnfix.editing.imports import add_import_after, add_local_import, refer_to, spelling
from spawnfix.editing.lines import line_end
from spawnfix.editing.statements import edit
from spawnfix.editing.style import free_name
from spawnfix.libraries.commands import TORCHRUN
from spawnfix.libraries.xla import ANSWERS_IN_PARENT, USUAL_ALIASES, XM
from spawnfix.processes.command_words import names_launcher
from spawnfix.processes.sides import may_reach_children
from spawnfix.processes.xla_usage import xla_imports
from spawnfix.program import Program
from spawnfix.syntax.flow import resolve
from spawnfix.syntax.guards import under_main_guard
from spawnfix.syntax.module import Module, module_of
from spawnfix.syntax.nodes import function_of, moment_of, parent, root_name, source_of, span, start, statement_of, text
from spawnfix.syntax.scopes import imported_name


def xla_name(program: Program, dotted: str, at: ast.AST) -> tuple[str, list[Edit]]:
    """Works like `refer_to` for a name in `xm` or `xr`, but keeps a new import under torch_xla's own `if` or `try`."""
    package, _, word = dotted.rpartition(".")
    spelled = spelling(dotted, at)
    # `import torch_xla` alone does not promise that a submodule is loaded.
    if spelled and (spelled != dotted or _is_spelled_out(program, module_of(at), package)):
        return spelled, []
    alias = alias_for(package, module_of(at))
    statement = f"import {package} as {alias}"
    anchors = _anchors(at)
    if not anchors:
        return f"{alias}.{word}", add_local_import(statement, at)
    edits = []
    for anchor in anchors:
        edits += add_import_after(statement, anchor, at)
    return f"{alias}.{word}", edits


def _is_spelled_out(program: Program, module: Module, package: str) -> bool:
    uses = module.index.attributes[package.rpartition(".")[2]]
    return any(program.qualified_name(use) == package for use in uses)


def alias_for(package: str, module: Module) -> str:
    """Returns the module's own name for a package, or else the usual one if that is free: xarray is also `xr`."""
    for binding in xla_imports(module):
        if imported_name(binding) == package:
            return binding.name
    return free_name(module, USUAL_ALIASES[package])


def _anchors(at: ast.AST) -> list[ast.stmt]:
    """Returns the imports of torch_xla that a new one should follow."""
    every_import = xla_imports(module_of(at))
    imports = [binding for binding in every_import if binding.is_global and not binding.is_outer_write]
    unindented = [binding for binding in imports if isinstance(parent(binding.statement), ast.Module)]
    earlier = [binding for binding in unindented if binding.position < start(moment_of(at))]
    if earlier:
        first_cell = [binding for binding in earlier if source_of(binding.node) is source_of(earlier[0].node)]
        of_xm = [binding for binding in first_cell if imported_name(binding) == XM]
        return [of_xm[0].statement] if of_xm else [first_cell[-1].statement]
    usable = []
    if root := root_name(at):
        usable = [binding for binding in resolve(root) if binding in every_import and not binding.is_outer_write]
    if not usable:
        usable = [binding for binding in imports if not under_main_guard(binding.node)][:1]
    return list(dict.fromkeys(binding.statement for binding in usable))


def is_shared_with_workers(program: Program, node: ast.AST) -> bool:
    """Tells whether workers may run a node too. A function in a module that launches nothing has unseen callers."""
    if function_of(node) is None:
        return False
    launches = [each for each in program.launch_calls(module_of(node)) if each.launcher.runtime == "XLA"]
    return not launches or any(may_reach_children(launch, node) for launch in launches)


def may_run_under_torchrun(program: Program, node: ast.AST) -> bool:
    """Tells whether the workers may have no parent process, so that code cannot tell by that which side it is on."""
    if program.environment_reads("LOCAL_RANK", module_of(node)):
        return True
    for entry in program.document_entries:
        if names_launcher(entry):
            from spawnfix.processes.command_launches import command_launches, launches_in_strings

            if any(each.launcher is TORCHRUN for each in (*command_launches(entry), *launches_in_strings(entry))):
                return True
        if not entry.in_kernel and any(launch.launcher.runs_under_torchrun for launch in entry.launch_calls()):
            return True
    return False


def only_in_workers(node: ast.expr, in_worker: str, in_parent: str) -> list[Edit]:
    """Makes an expression that both sides run depend on the side."""
    has_parent, imports = refer_to("multiprocessing.parent_process", node)
    return [*imports, substitute(node, f"{in_worker} if {has_parent}() else {in_parent}")]


def answer_in_parent(program: Program, call: ast.Call, successor: str | None = None) -> list[Edit]:
    """Gives the parent its answer without asking the runtime. Workers still ask, by the new name if there is one."""
    value = ANSWERS_IN_PARENT[program.qualified_name(call.func)]
    if is_shared_with_workers(program, call):
        if successor is None:
            return only_in_workers(call, operand(call), value)
        name, imports = xla_name(program, successor, call.func)
        return [*imports, *only_in_workers(call, f"{name}()", value)]
    if value == "True":
        return always(call)
    return [*_fold(call, value), *_remark(call)]


def _fold(call: ast.Call, value: str) -> list[Edit]:
    """Writes the number without leaving `x * 1` or `f"{1}"`."""
    source, outer = source_of(call), parent(call)
    first, last = span(call)
    if isinstance(outer, ast.BinOp) and value == "1" and outer.right is call:
        gap = source.text[span(outer.left)[1] : first]
        if gap.strip(" ") == "*" and span(outer)[1] == last:
            return [edit(source, first - len(gap), last, "")]
    if isinstance(outer, ast.FormattedValue) and source.text[first - 1] + source.text[last] == "{}":
        edits = [edit(source, first - 1, last + 1, value)]
        string = parent(outer)
        if text(string).count("{") == 1 and text(string).startswith(('f"', "f'")):
            prefix = span(string)[0]
            edits.insert(0, edit(source, prefix, prefix + 1, ""))
        return edits
    return [substitute(call, value)]


def _remark(call: ast.Call) -> list[Edit]:
    """Explains the number at the end of its line, if the statement has no block and the line no comment."""
    statement, source = statement_of(call), source_of(call)
    last = line_end(statement)
    if "body" in statement._fields or source.text[span(statement)[1] : last].strip():
        return []
    return [edit(source, last, last, "  # outside a worker there is one replica")]
