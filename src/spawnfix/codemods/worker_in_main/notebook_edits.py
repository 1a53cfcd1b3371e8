"""What stands in the notebook once code has left it: one import, and nothing where the rest was."""

import ast
from collections.abc import Iterable, Iterator

from spawnfix.codemods.worker_in_main.layout import WorkerModule, section_of
from spawnfix.codemods.worker_in_main.units import names_of, unit_of
from spawnfix.documents.edits import Edit
from spawnfix.editing.calls import bracketed
from spawnfix.editing.imports import refer_to
from spawnfix.editing.indentation import indented
from spawnfix.editing.lines import block_end, comment_start, indent_of, next_statement, stands_alone
from spawnfix.editing.statements import edit, insert_after, insert_before, lifted, remove, replace
from spawnfix.editing.style import indent_unit, literal
from spawnfix.processes.folders import folder_changes
from spawnfix.program import Program
from spawnfix.semantics.moved_code import RELOAD_COMMENT
from spawnfix.settings import ModuleStyle
from spawnfix.syntax.nodes import Definition, Source, block_of, parent, source_of, span, start, top_statement
from spawnfix.syntax.percent import Marker, cell_end, cell_start, marker_of
from spawnfix.syntax.scopes import BUILTINS, Binding


def is_inside(change: Edit, statement: ast.stmt) -> bool:
    source, (first, last) = source_of(statement), span(statement)
    return (change.path, change.cell) == (source.path, source.cell) and first <= change.start < last


def cell_for_import(program: Program, module: WorkerModule, edits: list[Edit]) -> ast.stmt | None:
    """Returns the first statement of a later cell that the move empties, if the module can take over the anchor's.

    The module then stays where its first definition was, and one cell fewer is left empty.
    """
    if module.existing or program.settings.module_style is not ModuleStyle.CELL or folder_changes(program):
        return None
    emptied = [source for source in program.main.sources if _is_emptied(source, module)]
    if len(emptied) < 2 or emptied[0] is not source_of(module.anchor):
        return None
    own = [change for change in edits if change.cell == emptied[0].cell]
    if not all(any(is_inside(change, unit) for unit in module.statements) for change in own):
        return None
    first = min((unit for unit in module.statements if source_of(unit) is emptied[1]), key=start)
    between = [each for each in program.index.statements if start(module.anchor) <= start(each) < start(first)]
    is_needed_by_others = any(top_statement(each) not in module.statements for each in between)
    return (
        None if is_needed_by_others or not all(_can_come_early(program, each) for each in module.statements) else first
    )


def _is_emptied(source: Source, module: WorkerModule) -> bool:
    """Tells whether all of a cell moves, comments included."""
    units = sorted((unit for unit in module.statements if source_of(unit) is source), key=start)
    if not units or not all(map(stands_alone, units)) or len(_stretches(units)) > 1:
        return False
    return not (source.text[: comment_start(units[0])] + source.text[block_end(units[-1]) :]).strip()


def import_in_place(
    program: Program,
    module: WorkerModule,
    name: str,
    also: list[str],
    later_cell: ast.stmt | None,
    returned: list[Binding],
) -> Iterator[Edit]:
    """Yields one import at the anchor, or in the later cell if the module has taken the anchor's, and removes the code.

    After an edit, running that one line again renews every name. Imports spread over the cells would leave old
    functions behind, which cannot be pickled. Only a name that means something else until its turn is imported there.
    """
    anchor, units = later_cell or module.anchor, sorted(module.statements, key=start)
    early = [unit for unit in units if start(unit) <= start(anchor) or _can_come_early(program, unit)]
    names = [*_names(early), *also]
    reloading, remark = "", ""
    if module.existing:
        yield from _extend_import(program, name, anchor, names, returned)
    else:
        pop, imports = refer_to("sys.modules.pop", anchor)
        yield from imports
        reloading = f"{pop}({literal(program.main, name)}, None)"
        home = "the cell above" if program.settings.module_style is ModuleStyle.CELL else f"{name}.py"
        remark = f"  {RELOAD_COMMENT} {home}"
    opening = [from_import(program, name, names)] if names else []
    if reloading and anchor not in units:
        yield from insert_before(anchor, "\n".join([reloading + remark, *opening]))
    gone = []
    for stretch in _stretches(units):
        first = stretch[0]
        lines = []
        if anchor in stretch:
            lines += [reloading + remark if stands_alone(first) else reloading, *opening]
        if later := _names(unit for unit in stretch if unit not in early):
            lines.append(from_import(program, name, later))
        if later_cell and start(first) < start(later_cell):
            continue
        is_under_prose = section_of(program, first) != section_of(program, anchor)
        if not stands_alone(first):
            yield replace(first, "; ".join(lines) or "pass")
        elif not lines and (marker := _bare_marker(stretch)) and not is_under_prose:
            yield edit(source_of(first), marker.start, cell_end(first), "")
        elif lines or is_under_prose or _fills_marked_cell(stretch):
            # Prose or a title that describes the code should not stand above nothing.
            code = "\n".join(lines) or f"# Moved to {name}.py: {_some(_names(stretch))}"
            yield edit(source_of(first), comment_start(first), block_end(stretch[-1]), indented(code, indent_of(first)))
        else:
            gone += stretch
    yield from remove(gone, comments=True)


def _fills_marked_cell(stretch: list[ast.stmt]) -> bool:
    """Tells whether the units, with their comments, are all of a cell in a script."""
    first, code = stretch[0], source_of(stretch[0]).text
    rest = code[cell_start(first) : comment_start(first)] + code[block_end(stretch[-1]) : cell_end(first)]
    return marker_of(first) is not None and not rest.strip()


def _bare_marker(stretch: list[ast.stmt]) -> Marker | None:
    """Returns the marker that goes with the units, since it has no title and would open an empty cell."""
    marker = marker_of(stretch[0])
    return marker if marker and not marker.title and _fills_marked_cell(stretch) else None


def _names(units: Iterable[ast.stmt]) -> list[str]:
    found = []
    for unit in units:
        found += names_of(unit)
    return found


def _can_come_early(program: Program, unit: ast.stmt) -> bool:
    """Tells whether the unit's names mean nothing else above it."""
    notebook = program.index.globals
    if not isinstance(parent(unit), ast.Module) or program.index.star_imports:
        return False
    if any(source.cell < source_of(unit).cell for source in program.project.unread_cells):
        return False
    for name in names_of(unit):
        is_first = unit_of(program, notebook.bindings[name][0].node) is unit
        if not is_first or name in BUILTINS or name in notebook.outer_writes:
            return False
    return True


def _extend_import(
    program: Program, module: str, anchor: ast.stmt, names: list[str], returned: list[Binding]
) -> list[Edit]:
    """Returns the edit that adds names to the import below an earlier `sys.modules.pop`, and takes others out."""
    if not names and not returned:
        return []
    constants = [_as_paragraph(binding.statement) for binding in returned]
    line = next_statement(anchor)
    if isinstance(line, ast.ImportFrom) and line.module == module and line.names[0].name != "*":
        kept = [ast.unparse(alias) for alias in line.names if all(alias.name != each.name for each in returned)]
        code = "\n".join([from_import(program, module, [*kept, *names]), *constants])
        return [replace(line, indented(code, indent_of(line)).lstrip())]
    return insert_after(anchor, "\n".join([*([from_import(program, module, names)] if names else []), *constants]))


def _as_paragraph(statement: ast.stmt) -> str:
    if isinstance(statement, Definition):
        return f"\n{lifted(statement)}"
    return lifted(statement)


def _some(names: list[str]) -> str:
    if len(names) <= 5:
        return ", ".join(names)
    return f"{', '.join(names[:4])} and {len(names) - 4} more"


def _stretches(units: list[ast.stmt]) -> list[list[ast.stmt]]:
    """Groups the units that have only blank lines between them."""
    found: list[list[ast.stmt]] = []
    for unit in units:
        if found and _follows_directly(unit, found[-1][-1]):
            found[-1].append(unit)
        else:
            found.append([unit])
    return found


def _follows_directly(unit: ast.stmt, above: ast.stmt) -> bool:
    if block_of(above) is not block_of(unit) or not stands_alone(above) or not stands_alone(unit):
        return False
    return not source_of(unit).text[block_end(above) : comment_start(unit)].strip()


def from_import(program: Program, module: str, names: list[str]) -> str:
    opening = f"from {module} import "
    listed = bracketed(sorted(set(names)), len(opening), "", indent_unit(program.main))
    if "\n" in listed:
        return opening + listed
    return opening + listed[1:-1]
