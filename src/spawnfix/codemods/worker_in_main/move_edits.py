"""Writes a planned move: the modules, the imports that take the code's place, and the `share` lines."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from spawnfix.codemods.worker_in_main import machinery
from spawnfix.codemods.worker_in_main.handover_lines import bracketed, write_lines
from spawnfix.codemods.worker_in_main.layout import WorkerModule
from spawnfix.codemods.worker_in_main.library_settings import may_share_tensors, settings_snippet
from spawnfix.codemods.worker_in_main.module_text import Extras, import_block, module_parts
from spawnfix.codemods.worker_in_main.move import Move
from spawnfix.codemods.worker_in_main.picklability import match_contexts
from spawnfix.codemods.worker_in_main.search_path import search_path_edits
from spawnfix.codemods.worker_in_main.units import first_name, names_of, unit_of
from spawnfix.cures.remedy import Fix
from spawnfix.documents.edits import Edit, NewCell, NewFile, Step
from spawnfix.editing.imports import refer_to
from spawnfix.editing.indentation import indented
from spawnfix.editing.lines import block_end, comment_start, indent_of, next_statement, stands_alone
from spawnfix.editing.statements import edit, insert_after, insert_before, replace
from spawnfix.editing.style import definition_gap, free_name, indent_unit, literal
from spawnfix.processes.markers import carries_settings, copies_tensors, is_machinery
from spawnfix.program import Program
from spawnfix.semantics.moved_code import RELOAD_COMMENT
from spawnfix.settings import ModuleStyle
from spawnfix.syntax.guards import is_main_guard
from spawnfix.syntax.module import Module
from spawnfix.syntax.nodes import Definition, block_of, parent, source_of, span, start
from spawnfix.syntax.scopes import BUILTINS, imported_name


@dataclass(frozen=True)
class Addition:
    """What the torchrun strategy adds to a move."""

    extras: Extras = field(default_factory=Extras)
    """The first module holds these too."""
    imported: tuple[str, ...] = ()
    """The notebook also imports these names from it."""
    edits: tuple[Edit, ...] = ()
    """These change the notebook, inside and outside the code that moves."""


def move_fix(program: Program, move: Move, *, safe: bool) -> Fix:
    return Fix("Move the worker to a module", lambda: move_steps(program, move, Addition()), safe, tuple(move.moved))


def move_steps(program: Program, move: Move, addition: Addition) -> Iterator[Step]:
    """Yields the whole change. An edit inside a statement that moves is made to the module's copy of it."""
    edits = list(addition.edits)
    for launch in move.launches:
        edits += match_contexts(program, launch)
    moving_edits = []
    for change in dict.fromkeys(edits):
        if any(_is_inside(change, statement) for statement in move.moved):
            moving_edits.append(change)
        else:
            yield change
    yield from search_path_edits(program, [module.anchor for module in move.modules if not module.existing])

    share_names: set[str] = set()
    for module in move.modules:
        own = addition if module is move.modules[0] else Addition()
        snippets = [*_process_wide_snippets(program, move, module), *own.extras.snippets]
        renamed, imported = dict(own.extras.renamed), list(own.imported)
        share = _existing_share(program, module)
        if move.lines[module] and share is None:
            share = renamed["share"] = free_name(program.main, "share", frozenset(share_names))
            share_names.add(share)
            snippets.insert(0, machinery.SHARE)
            imported.append(share)
        extras = Extras(snippets, renamed, _imports_from_others(program, move, module), own.extras.ending)
        yield from _write_module(program, module, move.names[module], extras, moving_edits)
        yield from _import_in_place(program, module, move.names[module], imported)
        if share:
            yield from write_lines(move.lines[module], share)


def _is_inside(change: Edit, statement: ast.stmt) -> bool:
    source, (first, last) = source_of(statement), span(statement)
    return (change.path, change.cell) == (source.path, source.cell) and first <= change.start < last


def _existing_share(program: Program, module: WorkerModule) -> str | None:
    """Returns the name by which the notebook calls the `share` that an earlier fix put into this module."""
    if module.existing is None:
        return None
    for statement in module.existing.index.statements:
        if is_machinery(program, statement):
            for binding in program.index.imports:
                if imported_name(binding).endswith(f".{first_name(statement)}"):
                    return binding.name
    return None


def _process_wide_snippets(program: Program, move: Move, module: WorkerModule) -> list[machinery.Snippet]:
    """Returns the machinery that acts on the whole process. The first module that gets code holds it for all."""
    filled = [each for each in move.modules if each.statements]
    if module is not (filled or move.modules)[0]:
        return []
    existing = [each.existing for each in move.modules if each.existing]
    snippets = []
    if not any(map(copies_tensors, existing)) and any(may_share_tensors(program, each) for each in move.launches):
        snippets.append(machinery.OWN_TENSORS)
    if not any(map(carries_settings, existing)) and (settings := settings_snippet(program, move.launches)):
        snippets.append(settings)
    return snippets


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


def _write_module(program: Program, module: WorkerModule, name: str, extras: Extras, edits: list[Edit]) -> list[Step]:
    imports, body = module_parts(program, module, extras, edits)
    gap = definition_gap(program.main)
    if module.existing:
        return [*_add_imports(module.existing, imports, gap), *_add_code(program, module.existing, body, gap)]
    if not isinstance(min(module.statements, key=start), Definition):
        gap = "\n\n"
    text = gap.join(filter(None, [import_block(imports), body]))
    path = program.document.path
    if program.settings.module_style is ModuleStyle.FILE:
        return [NewFile(path.with_name(f"{name}.py"), f"{text}\n")]
    return [NewCell(path, source_of(module.anchor).cell, f"%%writefile {name}.py\n{text}")]


def _unindented(module: Module) -> list[ast.stmt]:
    return [statement for statement in module.index.statements if isinstance(parent(statement), ast.Module)]


def _add_imports(existing: Module, imports: list[str], gap: str) -> list[Edit]:
    statements = _unindented(existing)
    present = [statement for statement in statements if isinstance(statement, ast.Import | ast.ImportFrom)]
    known = {ast.dump(statement) for statement in statements if not isinstance(statement, Definition)}
    for statement in present:
        if isinstance(statement, ast.Import):
            known.update(ast.dump(ast.Import([alias])) for alias in statement.names)
    lacking = "\n".join(line for line in imports if ast.dump(ast.parse(line).body[0]) not in known)
    if not lacking:
        return []
    if present:
        return insert_after(present[-1], lacking)
    return insert_before(statements[0], lacking + gap[1:])


def _add_code(program: Program, existing: Module, body: str, gap: str) -> list[Edit]:
    """Returns the edit that puts code below the user's own in a worker module, and above its machinery."""
    if not body:
        return []
    statements = _unindented(existing)
    users_own = []
    for statement in statements:
        if is_machinery(program, statement):
            break
        if not is_main_guard(statement):
            users_own.append(statement)
    last = (users_own or statements)[-1]
    return [edit(source_of(last), block_end(last), block_end(last), gap + body)]


def _import_in_place(program: Program, module: WorkerModule, name: str, also: list[str]) -> Iterator[Edit]:
    """Yields one import at the anchor, and a comment wherever else code stood.

    After an edit, running that one line again renews every name. Imports spread over the cells would leave old
    functions behind, which cannot be pickled. Only a name that means something else until its turn is imported there.
    """
    anchor, units = module.anchor, sorted(module.statements, key=start)
    early = [unit for unit in units if start(unit) <= start(anchor) or _can_come_early(program, unit)]
    names = [*_names(early), *also]
    reloading, remark = "", ""
    if module.existing:
        yield from _extend_import(program, name, anchor, names)
    else:
        pop, imports = refer_to("sys.modules.pop", anchor)
        yield from imports
        reloading = f"{pop}({literal(program.main, name)}, None)"
        home = "the cell above" if program.settings.module_style is ModuleStyle.CELL else f"{name}.py"
        remark = f"  {RELOAD_COMMENT} {home}"
    opening = [_import_line(program, name, names)] if names else []
    if reloading and anchor not in units:
        yield from insert_before(anchor, "\n".join([reloading + remark, *opening]))
    for stretch in _stretches(units):
        first = stretch[0]
        lines = []
        if anchor in stretch:
            lines += [reloading + remark if stands_alone(first) else reloading, *opening]
        if later := _names(unit for unit in stretch if unit not in early):
            lines.append(_import_line(program, name, later))
        if stands_alone(first):
            code = "\n".join(lines) or f"# Moved to {name}.py: {_some(_names(stretch))}"
            yield edit(source_of(first), comment_start(first), block_end(stretch[-1]), indented(code, indent_of(first)))
        else:
            yield replace(first, "; ".join(lines) or "pass")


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


def _extend_import(program: Program, module: str, anchor: ast.stmt, names: list[str]) -> list[Edit]:
    """Returns the edit that adds names to the import below an earlier fix's `sys.modules.pop`."""
    if not names:
        return []
    line = next_statement(anchor)
    if isinstance(line, ast.ImportFrom) and line.module == module and line.names[0].name != "*":
        return [replace(line, _import_line(program, module, [*map(ast.unparse, line.names), *names]))]
    return insert_after(anchor, _import_line(program, module, names))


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
