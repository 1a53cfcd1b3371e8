"""Writes a planned move: the modules, the imports that take the code's place, and what hands values over."""

import ast
from collections.abc import Callable, Iterable, Iterator

from spawnfix.codemods.worker_in_main.layout import WorkerModule, section_of
from spawnfix.codemods.worker_in_main.module_text import Extras, import_block, module_parts, without_coding_line
from spawnfix.codemods.worker_in_main.move import Move
from spawnfix.codemods.worker_in_main.search_path import search_path_edits
from spawnfix.codemods.worker_in_main.units import names_of, unit_of
from spawnfix.cures.contexts import match_contexts
from spawnfix.cures.helper import CLOUDPICKLE_NOTE, helper_steps, import_line, inherit_line, place_for_import
from spawnfix.cures.passing import open_worker, pass_values
from spawnfix.cures.remedy import Fix
from spawnfix.documents.edits import Edit, NewCell, NewFile, Step
from spawnfix.editing.calls import bracketed
from spawnfix.editing.imports import refer_to
from spawnfix.editing.indentation import indented
from spawnfix.editing.lines import block_end, comment_start, indent_of, next_statement, stands_alone
from spawnfix.editing.statements import edit, insert_after, insert_before, lifted, remove, replace
from spawnfix.editing.style import definition_gap, free_name, indent_unit, literal
from spawnfix.processes.folders import folder_changes
from spawnfix.processes.gaps.notebook import items_sent
from spawnfix.processes.inheriting import inherit_calls, listed
from spawnfix.program import Program
from spawnfix.semantics.moved_code import RELOAD_COMMENT
from spawnfix.settings import ModuleStyle
from spawnfix.syntax.guards import is_main_guard
from spawnfix.syntax.module import Module
from spawnfix.syntax.nodes import Definition, Source, block_of, parent, source_of, span, start, text, top_statement
from spawnfix.syntax.scopes import BUILTINS, Binding

_REMARK = "  # the code below reads these from the notebook"


def move_fix(
    program: Program,
    move: Move,
    *,
    safe: bool,
    title: str = "Move the worker to a module",
    extras: Extras | None = None,
    more_edits: Callable[[], list[Edit]] | None = None,
) -> Fix:
    """With `extras` and `more_edits`, the one module becomes a script, and the notebook changes further."""

    def steps() -> Iterator[Step]:
        return _MoveWriter(program, move, more_edits() if more_edits else []).steps(extras)

    workers = [open_worker(program, launch) for launch in move.handover.passed]
    unchanged = [] if more_edits else [statement for statement in move.moved if statement not in workers]
    returned = [binding for bindings in move.handover.returned.values() for binding in bindings]
    note = CLOUDPICKLE_NOTE if any(binding.kind == "function" for binding in returned) else ""
    return Fix(title, steps, safe, tuple(unchanged), note)


class _MoveWriter:
    """An edit inside a statement that moves is made to the module's copy of it."""

    def __init__(self, program: Program, move: Move, edits: list[Edit]) -> None:
        self._program = program
        self._move = move
        self._passing = pass_values(program, move.handover.passed)
        edits = [*edits, *self._passing.edits]
        for launch in move.launches:
            edits += match_contexts(program, launch, items_sent(launch))
        self._edits = list(dict.fromkeys(edits))
        self._moving = [each for each in self._edits if any(_is_inside(each, unit) for unit in move.moved)]

    def steps(self, of_script: Extras | None) -> Iterator[Step]:
        program, move = self._program, self._move
        if move.handover.inherited:
            yield from helper_steps(program, self._first_user_of_helper())
        yield from search_path_edits(program, [module.anchor for module in move.modules if not module.existing])
        for module in move.modules:
            initializers = self._passing.initializers if module.values and not module.existing else {}
            extras = of_script or self._extras(module, bool(initializers))
            name = move.names[module]
            returned = move.handover.returned.get(module, [])
            later_cell = _cell_for_import(program, module, self._edits)
            yield from _write_module(program, module, name, extras, self._moving, is_in_place=later_cell is not None)
            yield from _import_in_place(program, module, name, list(initializers), later_cell, returned)
            yield from remove([binding.statement for binding in returned], comments=True)
            yield from self._extend_list(module)
        if first_use := move.handover.first_use:
            [(function, values)] = self._passing.initializers.items()
            yield from insert_before(first_use, f"{function}({', '.join(values)})  # for the notebook's own calls")
        yield from (change for change in self._edits if change not in self._moving)

    def _first_user_of_helper(self) -> ast.AST:
        anchor = min((module.anchor for module in self._move.handover.inherited), key=start)
        return place_for_import(self._program, anchor)

    def _extras(self, module: WorkerModule, has_initializers: bool) -> Extras:
        program, names = self._program, self._move.handover.inherited.get(module)
        imports = _imports_from_others(program, self._move, module)
        if has_initializers:
            return Extras(imports, definition_gap(program.main).join(self._passing.definitions))
        if names is None or (module.existing and inherit_calls(module.existing)):
            return Extras(imports)
        function = "inherit" if "inherit" not in module.meanings else free_name(program.main, "inherit")
        line = inherit_line(program.main, function, names) + (_REMARK if names & module.values else "")
        return Extras([*imports, import_line(program.main, "inherit", function)], line)

    def _extend_list(self, module: WorkerModule) -> Iterator[Edit]:
        names = self._move.handover.inherited.get(module)
        for call in inherit_calls(module.existing) if module.existing and names else ():
            yield replace(call, inherit_line(self._program.main, text(call.func), listed(call).union(names or ())))


def _is_inside(change: Edit, statement: ast.stmt) -> bool:
    source, (first, last) = source_of(statement), span(statement)
    return (change.path, change.cell) == (source.path, source.cell) and first <= change.start < last


def _cell_for_import(program: Program, module: WorkerModule, edits: list[Edit]) -> ast.stmt | None:
    """Returns the first statement of a later cell that the move empties, if the module can take over the anchor's.

    The module then stays where its first definition was, and one cell fewer is left empty.
    """
    if module.existing or program.settings.module_style is not ModuleStyle.CELL or folder_changes(program):
        return None
    emptied = [source for source in program.main.sources if _is_emptied(source, module)]
    if len(emptied) < 2 or emptied[0] is not source_of(module.anchor):
        return None
    own = [change for change in edits if change.cell == emptied[0].cell]
    if not all(any(_is_inside(change, unit) for unit in module.statements) for change in own):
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


def _imports_from_others(program: Program, move: Move, module: WorkerModule) -> list[str]:
    """Returns the lines by which a module imports from the worker modules before it."""
    lines = []
    for other in move.modules[: move.modules.index(module)]:
        theirs = set(other.statements)
        if other.existing:
            theirs.update(other.existing.index.statements)
        if names := [name for name, meaning in module.meanings.items() if meaning in theirs]:
            lines.append(_import_line(program, move.names[other], names))
    return lines


def _write_module(
    program: Program, module: WorkerModule, name: str, extras: Extras, edits: list[Edit], *, is_in_place: bool
) -> list[Step]:
    gap = definition_gap(program.main)
    if module.existing:
        imports, body = module_parts(program, module, Extras(extras.imports), edits)
        return [*_add_imports(module.existing, imports, extras.opening, gap), *_add_code(module.existing, body, gap)]
    imports, body = module_parts(program, module, extras, edits)
    first = min(module.statements, key=start)
    if not (extras.opening.startswith("def ") or (isinstance(first, Definition) and not extras.opening)):
        gap = "\n\n"
    code = without_coding_line(gap.join(filter(None, [import_block(imports), body])))
    path, source = program.document.path, source_of(module.anchor)
    if program.settings.module_style is ModuleStyle.FILE:
        return [NewFile(path.with_name(f"{name}.py"), f"{code}\n")]
    if is_in_place:
        return [edit(source, 0, len(source.text), f"%%writefile {name}.py\n{code}")]
    return [NewCell(path, source.cell, f"%%writefile {name}.py\n{code}")]


def _unindented(module: Module) -> list[ast.stmt]:
    return [statement for statement in module.index.statements if isinstance(parent(statement), ast.Module)]


def _add_imports(existing: Module, imports: list[str], opening: str, gap: str) -> list[Edit]:
    statements = _unindented(existing)
    first_code = next((start(each) for each in statements if isinstance(each, Definition)), start(None))
    present = [
        each for each in statements if isinstance(each, ast.Import | ast.ImportFrom) and start(each) < first_code
    ]
    known = {ast.dump(statement) for statement in statements if not isinstance(statement, Definition)}
    for statement in present:
        if isinstance(statement, ast.Import):
            known.update(ast.dump(ast.Import([alias])) for alias in statement.names)
    lacking = "\n".join(line for line in imports if ast.dump(ast.parse(line).body[0]) not in known)
    code = "\n\n".join(filter(None, [lacking, opening]))
    if not code:
        return []
    if present:
        return insert_after(present[-1], code)
    return insert_before(statements[0], code + gap[1:])


def _add_code(existing: Module, body: str, gap: str) -> list[Edit]:
    """Returns the edit that puts code below the rest of a worker module, and above a script's entry point."""
    if not body:
        return []
    statements = _unindented(existing)
    last = ([each for each in statements if not is_main_guard(each)] or statements)[-1]
    return [edit(source_of(last), block_end(last), block_end(last), gap + body)]


def _import_in_place(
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
    opening = [_import_line(program, name, names)] if names else []
    if reloading and anchor not in units:
        yield from insert_before(anchor, "\n".join([reloading + remark, *opening]))
    gone = []
    for stretch in _stretches(units):
        first = stretch[0]
        lines = []
        if anchor in stretch:
            lines += [reloading + remark if stands_alone(first) else reloading, *opening]
        if later := _names(unit for unit in stretch if unit not in early):
            lines.append(_import_line(program, name, later))
        if later_cell and start(first) < start(later_cell):
            continue
        if not stands_alone(first):
            yield replace(first, "; ".join(lines) or "pass")
        elif lines or section_of(program, first) != section_of(program, anchor):
            # Prose that describes the code should not stand above nothing.
            code = "\n".join(lines) or f"# Moved to {name}.py: {_some(_names(stretch))}"
            yield edit(source_of(first), comment_start(first), block_end(stretch[-1]), indented(code, indent_of(first)))
        else:
            gone += stretch
    yield from remove(gone, comments=True)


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
    constants = ["\n" * isinstance(each.node, Definition) + lifted(each.statement) for each in returned]
    line = next_statement(anchor)
    if isinstance(line, ast.ImportFrom) and line.module == module and line.names[0].name != "*":
        kept = [ast.unparse(alias) for alias in line.names if all(alias.name != each.name for each in returned)]
        code = "\n".join([_import_line(program, module, [*kept, *names]), *constants])
        return [replace(line, indented(code, indent_of(line)).lstrip())]
    return insert_after(anchor, "\n".join([*([_import_line(program, module, names)] if names else []), *constants]))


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


def _import_line(program: Program, module: str, names: list[str]) -> str:
    opening = f"from {module} import "
    listed = bracketed(sorted(set(names)), len(opening), "", indent_unit(program.main))
    if "\n" in listed:
        return opening + listed
    return opening + listed[1:-1]
