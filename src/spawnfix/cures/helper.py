"""Brings the helper file to a program, and writes the one call of it."""

import ast
from collections.abc import Collection, Iterable

from spawnfix import support
from spawnfix.cures.places import first_launching
from spawnfix.cures.remedy import Blocker
from spawnfix.documents.edits import Edit, NewCell, NewFile, Step
from spawnfix.editing.calls import add_argument, bracketed
from spawnfix.editing.imports import add_import, add_import_to_cell, first_statement
from spawnfix.editing.lines import indent_of, stands_alone
from spawnfix.editing.statements import define_before, edit, insert_before, remove, replace
from spawnfix.editing.style import free_name, indent_unit, literal
from spawnfix.libraries.unknown import UnknownLibrary
from spawnfix.processes.folders import folder_changes
from spawnfix.processes.inheriting import (
    call_in_effect,
    helper_folder,
    helper_imports,
    helper_source,
    inherit_calls,
    listed,
)
from spawnfix.processes.launches import Launch
from spawnfix.program import Program
from spawnfix.project.entry import Entry
from spawnfix.settings import ModuleStyle
from spawnfix.syntax.guards import is_main_guard
from spawnfix.syntax.module import Module, module_of
from spawnfix.syntax.nodes import function_of, parent, source_of, start, statement_of, text, top_statement

_LONGEST_BEFORE_REMARK = 36
_REMARK = "# new processes get these, as they are when each starts"
_REMARK_WITHOUT_NAMES = "# new processes get their own copies, as forked ones would"
CLOUDPICKLE_NOTE = f"{support.FILE} needs cloudpickle to send this code: pip install cloudpickle"


def helper_blocker(program: Entry, launches: Iterable[Launch] = ()) -> Blocker | None:
    for launch in launches:
        if launch.serves_unseen_caller:
            return Blocker(f"a test or a library should not depend on `{support.FILE}`")
        if isinstance(launch.launcher, UnknownLibrary) and not launch.launcher.uses_multiprocessing:
            return Blocker(f"{launch.launcher.label} starts them without multiprocessing, which the helper needs")
    folder = helper_folder(program)
    source = helper_source(program)
    is_taken = source is None and support.FILE in program.project.files.names(folder)
    if is_taken or (source is not None and support.version_in(source) is None):
        return Blocker(f"`{support.FILE}` is there already, and is not spawnfix's helper", advice="rename that file")
    return None


def helper_steps(program: Program, first_user: ast.AST) -> list[Step]:
    """Returns what makes the helper importable at this place, in its newest version."""
    project, newest = program.project, support.helper_text()
    path, present = helper_folder(program) / support.FILE, helper_source(program)
    as_cell = f"%%writefile {support.FILE}\n{newest.rstrip()}"
    cell = project.helper_cell if path.parent == program.document.path.parent else None
    is_outdated = (support.version_in(present or "") or 0) < (support.version_in(newest) or 0)
    if cell and cell.cell < source_of(first_user).cell:
        return [edit(cell, 0, len(cell.text), as_cell)] if is_outdated else []
    if cell or (present is None and _travels_alone(program)):
        return [NewCell(program.document.path, source_of(first_user).cell, as_cell, is_folded=True)]
    if present is None:
        return [NewFile(path, newest)]
    return [Edit(path, 0, 0, len(present), newest)] if is_outdated else []


def _travels_alone(program: Program) -> bool:
    settings, document = program.settings, program.document
    if not document.is_notebook or settings.module_style is ModuleStyle.FILE:
        return False
    return helper_folder(program) == document.path.parent and (settings.travels_alone or bool(program.target.host))


def inherit_steps(program: Program, launches: Collection[Launch], names: Iterable[str]) -> list[Step]:
    """Returns `inherit_edits`, and the steps that bring the helper."""
    statement = place_for_import(program, first_launching(program, launches))
    first = min([statement, *(binding.node for binding in helper_imports(program.main, "inherit"))], key=start)
    return [*helper_steps(program, first), *inherit_edits(program, launches, names)]


def inherit_edits(program: Program, launches: Collection[Launch], names: Iterable[str]) -> list[Edit]:
    """Returns the edits after which one call, before the first of the launches, lists these names too."""
    statement = place_for_import(program, first_launching(program, launches))
    calls = inherit_calls(program.main)
    wanted = set(names).union(*map(listed, calls))
    is_in_effect = all(call_in_effect(run) for launch in launches for run in launch.runs)
    if program.in_kernel and program.settings.keeps_cells:
        # To change a call in an earlier cell, the user would have to run that cell's launch again.
        calls = [call for call in calls if source_of(call).cell >= source_of(statement).cell]
        is_in_effect = is_in_effect and any(source_of(call) is source_of(statement) for call in calls)
    if is_in_effect or (calls and not helper_source(program)):
        return [change for call in calls for change in extend_call(call, wanted)]
    function, import_line, imports = _imported(program, "inherit", statement)
    line, remark = inherit_line(program.main, function, wanted), _REMARK if wanted else _REMARK_WITHOUT_NAMES
    line = f"{line}  {remark}" if len(line) <= _LONGEST_BEFORE_REMARK else f"{remark}\n{line}"
    edits = [*imports, *(each for call in calls for each in _superseded(call, wanted))]
    if not program.in_kernel or not stands_alone(statement):
        return [*edits, *insert_before(statement, import_line + line)]
    if import_line:
        gap = "" if program.settings.keeps_cells else "\n"
        return [*edits, *insert_before(statement, f"{import_line}{gap}{line}\n")]
    return [*edits, define_before(statement, line)]


def extend_call(call: ast.Call, names: set[str]) -> list[Edit]:
    """Makes a call of `inherit` list these names too. What the user has written other than as a string stays."""
    module = module_of(call)
    if all(isinstance(value, ast.Constant) for value in call.args):
        return [replace(call, inherit_line(module, text(call.func), names | listed(call), indent_of(call)))]
    return add_argument(call, *(literal(module, name) for name in sorted(names - listed(call))))


def _superseded(call: ast.Call, names: set[str]) -> list[Edit]:
    """A later call replaces the list. So it goes if the new one does all its work, and otherwise gets the names."""
    statement = statement_of(call)
    is_plain = all(isinstance(value, ast.Constant) for value in call.args)
    if is_plain and (top_statement(call) is statement or is_main_guard(parent(statement))):
        return remove([statement])
    return extend_call(call, names)


def refer_to_helper(program: Program, function: str, launches: Iterable[Launch]) -> tuple[str, ast.stmt, list[Edit]]:
    """Returns the name by which launches can call one of the helper's functions, where it is imported, and how."""
    statement = place_for_import(program, first_launching(program, launches))
    name, line, imports = _imported(program, function, statement)
    if line:
        imports += insert_before(statement, line.rstrip())
    return name, statement, imports


def place_for_import(program: Program, statement: ast.stmt) -> ast.stmt:
    """Returns the statement, or an earlier change of folder, after which a notebook would not find the helper."""
    if not program.in_kernel:
        return statement
    return min([top_statement(statement), *folder_changes(program)], key=start)


def _imported(program: Program, function: str, at: ast.stmt) -> tuple[str, str, list[Edit]]:
    """Returns a function's name, and its import: as a line for a notebook, and as an edit among a script's imports."""
    present = [binding for binding in helper_imports(program.main, function) if not function_of(binding.node)]
    for binding in present:
        if binding.position <= start(at):
            return binding.name, "", []
    name = present[0].name if present else free_name(program.main, function)
    line = import_line(program.main, function, name)
    # Lines that may be pasted by hand stand together.
    if program.in_kernel and (first_statement(at) is at or program.settings.keeps_cells):
        return name, f"{line}\n", []
    if program.in_kernel:
        return name, "", add_import_to_cell(line, at)
    return name, "", add_import(line, at)


def import_line(module: Module, function: str, name: str) -> str:
    """A script that imports its siblings by relative names is run as part of a package, and so is the helper."""
    statements = [binding.statement for binding in module.index.imports]
    relative = [each for each in statements if isinstance(each, ast.ImportFrom) and each.level]
    dot = "." if not module.in_kernel and any(top_statement(each) is each for each in relative) else ""
    alias = "" if name == function else f" as {name}"
    return f"from {dot}{support.MODULE} import {function}{alias}"


def inherit_line(module: Module, function: str, names: Iterable[str], indent: str = "") -> str:
    words = [literal(module, name) for name in sorted(names, key=lambda name: (name.lower(), name))]
    return function + bracketed(words, len(function), indent, indent_unit(module))
