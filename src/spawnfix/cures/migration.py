"""Replaces the machinery that format 1 pasted into users' code with calls of the helper, which do the same."""

import ast
from collections.abc import Iterator

from spawnfix.cures.helper import helper_blocker, helper_steps, import_line, inherit_line
from spawnfix.cures.remedy import Fix
from spawnfix.documents.edits import Edit, Step
from spawnfix.editing.imports import add_import, remove_imports
from spawnfix.editing.lines import indent_of
from spawnfix.editing.statements import define_before, insert_after, remove, replace
from spawnfix.editing.style import free_name
from spawnfix.libraries.state import STATES_BY_GETTER
from spawnfix.processes.handed import handover_calls
from spawnfix.processes.inheriting import inherit_calls, listed
from spawnfix.processes.markers import inherited_calls, is_machinery, machinery_in, torchrun_name
from spawnfix.program import Program
from spawnfix.semantics.moved_code import worker_modules
from spawnfix.syntax.module import Module, module_of
from spawnfix.syntax.nodes import (
    Definition,
    children,
    inside,
    last_word,
    parent,
    start,
    statement_of,
    text,
    top_statement,
    walk,
)


def migration_fix(document: Program) -> Fix | None:
    """Returns None if the document holds no machinery, or if the helper would not do quite the same."""
    programs = [program for program in document.document_entries if _modules_to_migrate(program)]
    if not programs or any(helper_blocker(program) or _rebinds_own_name(program) for program in programs):
        return None
    if document.settings.travels_alone and not document.in_kernel:
        return None  # A script on stdin has no place for the helper file.
    return Fix("Replace the machinery with the helper", lambda: [step for each in programs for step in _steps(each)])


def _modules_to_migrate(program: Program) -> list[Module]:
    modules = dict.fromkeys([program.main, *program.worker_modules().values()])
    if program.is_script_in_kernel:
        return []
    if program.notebook and program.main in worker_modules(program.notebook).values():
        return []
    return [module for module in modules if machinery_in(module) and not inherit_calls(module)]


def _rebinds_own_name(program: Program) -> bool:
    """`share` could replace a name that the module binds itself. In the kernel, the helper cannot."""
    for function, calls in handover_calls(program).items():
        home = module_of(function)
        if home is not program.main and any(listed(call) & home.index.globals.bindings.keys() for call in calls):
            return True
    return False


def _steps(program: Program) -> Iterator[Step]:
    modules = _modules_to_migrate(program)
    users = [call for call, module in program.worker_modules().items() if module in modules]
    yield from helper_steps(program, min([*users, *machinery_in(program.main)], key=start))
    for module in modules:
        if module is not program.main:
            yield from _in_worker_module(program, module)
        elif program.in_kernel:
            yield from _in_notebook(program)
        else:
            yield from _in_script(program)
    yield from _notebook_imports(program, modules)


def _in_script(program: Program) -> Iterator[Edit]:
    script, machinery = program.main, machinery_in(program.main)
    function = free_name(script, "inherit")
    yield from add_import(import_line(script, "inherit", function), machinery[0])
    for call in inherited_calls(program):
        names = [str(node.value) for node in walk(call) if isinstance(node, ast.Constant)]
        yield replace(call, inherit_line(script, function, names, indent_of(call)))
    yield from _removed(script, machinery)


def _in_notebook(program: Program) -> Iterator[Edit]:
    notebook, machinery = program.main, machinery_in(program.main)
    states = _states_in(program, machinery)
    functions = [statement for statement in machinery if is_machinery(program, statement)]
    for function in functions:
        assert isinstance(function, Definition)
        yield replace(function, import_line(notebook, "inherit", function.name))
        above = None
        for call in handover_calls(program).get(function, ()):
            if listed(call) == above and isinstance(parent(statement_of(call)), ast.Module):
                yield from remove([statement_of(call)])
            elif states:
                yield replace(call, inherit_line(notebook, function.name, listed(call) | states, indent_of(call)))
            above = listed(call) if top_statement(call) is statement_of(call) else None
    yield from remove([statement for statement in machinery if statement not in functions], comments=True)


def _in_worker_module(program: Program, module: Module) -> Iterator[Edit]:
    machinery = machinery_in(module)
    names = _states_in(program, machinery)
    for function, calls in handover_calls(program).items():
        if module_of(function) is module:
            names = names.union(*map(listed, calls))
            yield from remove(map(statement_of, calls))
    inherit = free_name(module, "inherit")
    top = [each for each in module.index.statements if isinstance(parent(each), ast.Module)]
    first_code = next(each for each in top if not isinstance(each, ast.Import | ast.ImportFrom))
    only_starts_torchrun = all(_is_for_torchrun(statement) for statement in machinery)
    if not only_starts_torchrun:
        opening = f"{import_line(module, 'inherit', inherit)}\n\n{inherit_line(module, inherit, names)}"
        yield define_before(first_code, opening)
    yield from _removed(module, machinery)


def _is_for_torchrun(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.If) or (
        isinstance(statement, Definition) and statement.name.startswith("torchrun")
    )


def _notebook_imports(program: Program, modules: list[Module]) -> Iterator[Edit]:
    """Takes `share` and `torchrun` out of the notebook's imports from its modules."""
    machinery = [statement for module in modules if module is not program.main for statement in machinery_in(module)]
    gone = []
    for binding in program.index.imports:
        if any(behind.node in machinery for behind in program.imported_bindings(binding)):
            gone.append(binding)
            if binding.name == torchrun_name(program):
                yield from insert_after(binding.statement, import_line(program.main, "torchrun", binding.name))
    yield from remove_imports(gone)


def _removed(module: Module, machinery: list[ast.stmt]) -> list[Edit]:
    """Removes the machinery, and the imports that only it has used."""
    unused = []
    for binding in module.index.imports:
        reads = module.index.reads[binding.name]
        is_own = binding.is_global and top_statement(binding.node) is binding.statement
        if is_own and reads and all(any(inside(read, statement) for statement in machinery) for read in reads):
            unused.append(binding)
    aliases = {binding.node for binding in unused}
    emptied = [each.statement for each in unused if aliases.issuperset(children(each.statement))]
    partly = [binding for binding in unused if binding.statement not in emptied]
    return [*remove([*emptied, *machinery]), *remove_imports(partly)]


def _states_in(program: Program, machinery: list[ast.stmt]) -> set[str]:
    """Returns the helper's names for what the class `_Settings` has carried."""
    found = set()
    for statement in machinery:
        if not isinstance(statement, ast.ClassDef) or statement.name != "_Settings":
            continue
        for node in walk(statement):
            if state := STATES_BY_GETTER.get(last_word(node)):
                found.add(state.name)
            elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
                found.add(program.qualified_name(node) or text(node))
    return found
