"""Which of a notebook's constants can move with its code, and which are part of that code rather than settings."""

import ast

from spawnfix.editing.lines import (
    in_same_paragraph,
    line_end,
    line_start,
    stands_alone,
)
from spawnfix.program import Program
from spawnfix.syntax.flow import loops_around, may_be_global, resolve
from spawnfix.syntax.functions import set_through_globals
from spawnfix.syntax.nodes import ancestors, function_of, source_of
from spawnfix.syntax.parts import ANY
from spawnfix.syntax.percent import cell_of, marker_of
from spawnfix.syntax.scopes import BUILTINS, Binding, binding_at, owner_of

_LONGEST_CHAIN = 20
"""A constant that is made from more other constants in a row than this is handed over as a value."""


def is_movable(program: Program, binding: Binding, moved: set[ast.stmt], depth: int = 0) -> bool:
    """Tells whether nothing changes the variable, and it is made only of imports and other such constants."""
    statement = binding.statement
    if binding.is_outer_write or depth > _LONGEST_CHAIN or not program.is_constant(binding):
        return False
    if loops_around(statement) or not stands_alone(statement) or _is_set_from_outside(program, statement):
        return False
    if may_be_set_through_globals(program, binding.name):
        return False
    for name in _inputs(program, statement):
        match resolve(name):
            case []:
                is_known = name.id in BUILTINS and name.id != "__name__"
            case [only] if only.kind != "import":
                is_known = only.statement in moved or is_movable(program, only, moved, depth + 1)
            case found:
                is_known = all(each.kind == "import" for each in found)
        if not is_known:
            return False
    return True


def own_constants(program: Program, moved: set[ast.stmt]) -> set[ast.stmt]:
    """Returns the constants that stand in a cell with this code, apart from any settings, and that only it reads."""
    cells = {cell_of(statement) for statement in moved}
    found: dict[ast.stmt, Binding] = {}
    for statement in program.index.statements:
        binding = _binding_of(statement) if cell_of(statement) in cells else None
        if binding and len(program.index.globals.all(binding.name)) == 1 and is_movable(program, binding, moved):
            found[statement] = binding
    while misfits := [each for each in found if not _belongs(program, found[each], moved | found.keys())]:
        for statement in misfits:
            del found[statement]
    return set(found)


def _belongs(program: Program, binding: Binding, code: set[ast.stmt]) -> bool:
    reads = [read for read in program.index.reads[binding.name] if owner_of(read).parent is None]
    if not reads or not all(any(outer in code for outer in ancestors(read)) for read in reads):
        return False
    for name in _inputs(program, binding.statement):
        if any(each.kind != "import" and each.statement not in code for each in resolve(name)):
            return False
    return all(other in code or _binding_of(other) is None for other in in_same_paragraph(binding.statement))


def _binding_of(statement: ast.stmt) -> Binding | None:
    match statement:
        case ast.Assign(targets=[ast.Name() as target]) | ast.AnnAssign(target=ast.Name() as target, value=ast.expr()):
            return binding_at(target)
    return None


def _inputs(program: Program, statement: ast.stmt) -> list[ast.Name]:
    return [name for name in program.index.reads_in[statement] if function_of(name) is None and reads_global(name)]


def reads_global(name: ast.Name) -> bool:
    return isinstance(name.ctx, ast.Load) and may_be_global(name)


def _is_set_from_outside(program: Program, assignment: ast.stmt) -> bool:
    """Tells whether a Colab form, papermill or a later cell that could not be read may give another value."""
    source = source_of(assignment)
    if any(unread.cell > source.cell for unread in program.project.unread_cells):
        return True
    line = source.text[line_start(assignment) : line_end(assignment)]
    if (marker := marker_of(assignment)) and '"parameters"' in marker.title:
        return True
    return "@param" in line or "parameters" in program.document.cells[source.cell].tags


def may_be_set_through_globals(program: Program, name: str) -> bool:
    """Tells whether `globals()[key] = ...` or `globals().update(...)` can bind the name."""
    return any(key is ANY or key == name for key, _ in set_through_globals(program.main))
