"""The module strategy: the worker, and all that it reaches, move to a module that the children can import."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from spawnfix.codemods.worker_in_main import machinery
from spawnfix.codemods.worker_in_main.blockers import BlockedError
from spawnfix.codemods.worker_in_main.folders import search_path_edits
from spawnfix.codemods.worker_in_main.handover import Line, bracketed, write_lines
from spawnfix.codemods.worker_in_main.layout import Module, check_globals_together, lay_out
from spawnfix.codemods.worker_in_main.library_state import may_share_tensors, settings_snippet
from spawnfix.codemods.worker_in_main.meanings import Meanings
from spawnfix.codemods.worker_in_main.module_text import Extras, import_block, module_names, module_parts
from spawnfix.codemods.worker_in_main.sharing import share_lines
from spawnfix.codemods.worker_in_main.stranded import Stranded
from spawnfix.codemods.worker_in_main.tangles import check_untangled
from spawnfix.codemods.worker_in_main.travel import match_contexts
from spawnfix.codemods.worker_in_main.units import defined_name, names_of, unit_of
from spawnfix.cures.remedy import Fix
from spawnfix.documents.edits import Edit, NewCell, NewFile, Step
from spawnfix.editing.imports import refer_to
from spawnfix.editing.indentation import indented
from spawnfix.editing.lines import block_end, comment_start, indent_of, stands_alone
from spawnfix.editing.statements import edit, insert_after, insert_before, replace
from spawnfix.editing.style import definition_gap, free_name, indent_unit, literal
from spawnfix.old import program_of
from spawnfix.processes.markers import carries_settings, copies_tensors, is_machinery
from spawnfix.program import Program
from spawnfix.semantics.moved_code import RELOAD_COMMENT
from spawnfix.settings import ModuleStyle
from spawnfix.syntax.guards import is_main_guard
from spawnfix.syntax.nodes import Definition, block_of, parent, source_of, span, start
from spawnfix.syntax.scopes import BUILTINS, imported_name


@dataclass
class Move:
    notebook: Program
    group: list[Stranded]
    modules: list[Module]
    lines: dict[Module, list[Line]]
    shares_computed_values: bool
    names: dict[Module, str] = field(default_factory=dict)

    @property
    def moved(self) -> list[ast.stmt]:
        return [statement for module in self.modules for statement in module.statements]

    @property
    def sharing(self) -> list[Module]:
        return [module for module in self.modules if self.lines[module]]


@dataclass
class Addition:
    """What the torchrun strategy adds to the first module."""

    extras: Extras
    imported: list[str]
    edits: list[Edit]
    """To the notebook, inside and outside the code that moves."""


def plan_move(notebook: Program, group: list[Stranded]) -> Move:
    """Constants move with the code; but where values are handed over anyway, they stay where they were written."""
    try:
        staying = _plan(notebook, group, move_constants=False)
    except BlockedError:
        return _plan(notebook, group, move_constants=True)
    if not staying.sharing or (len(staying.modules) == 1 and staying.shares_computed_values):
        return staying
    try:
        moving = _plan(notebook, group, move_constants=True)
    except BlockedError:
        return staying
    is_simpler = len(moving.modules) <= len(staying.modules) and len(moving.sharing) < len(staying.sharing)
    return moving if is_simpler else staying


def _plan(notebook: Program, group: list[Stranded], *, move_constants: bool) -> Move:
    meanings = Meanings(notebook, group, move_constants=move_constants)
    check_untangled(meanings, group)
    modules = lay_out(meanings)
    check_globals_together(modules, meanings, group)
    lines = {module: share_lines(module, meanings) for module in modules}
    shared = {name for own in lines.values() for line in own for name in line.need.names}
    move = Move(notebook, group, modules, lines, bool(shared - meanings.constants_left))
    fresh = module_names(notebook)
    move.names = {m: m.existing.path.stem if m.existing and m.existing.path else next(fresh) for m in modules}
    return move


def module_fix(move: Move, *, safe: bool) -> Fix:
    return Fix("Move the worker to a module", lambda: move_steps(move), safe, tuple(move.moved))


def move_steps(move: Move, addition: Addition | None = None) -> Iterator[Step]:
    notebook = move.notebook
    launches = [stranded.launch for stranded in move.group]
    edits = [*(addition.edits if addition else ()), *(e for launch in launches for e in match_contexts(launch))]
    edits = list(dict.fromkeys(edits))
    spans = [(source_of(statement), *span(statement)) for statement in move.moved]
    inner = {
        e for e in edits for s, low, high in spans if (e.path, e.cell) == (s.path, s.cell) and low <= e.start < high
    }
    yield from (e for e in edits if e not in inner)
    yield from search_path_edits(notebook, [module.anchor for module in move.modules if not module.existing])
    taken: set[str] = set()
    for module in move.modules:
        is_first = module is move.modules[0]
        extras = addition.extras if addition and is_first else Extras()
        imported = [*addition.imported] if addition and is_first else []
        entry, extras.snippets = extras.snippets, _machinery_for(move, module)
        if move.lines[module]:
            function = _share_name(notebook, module)
            if function is None:
                function = extras.renamed["share"] = free_name(notebook, "share", frozenset(taken))
                extras.snippets.insert(0, machinery.SHARE)
                imported.append(function)
                taken.add(function)
        extras.snippets += entry
        extras.borrowed = _borrowed(move, module)
        yield from _write_module(move, module, extras, [e for e in edits if e in inner])
        yield from _import_in_place(move, module, imported)
        if move.lines[module]:
            yield from write_lines(move.lines[module], function or "")


def _share_name(notebook: Program, module: Module) -> str | None:
    """How the notebook calls the `share` that an earlier fix put into this module."""
    for statement in module.existing.index.statements if module.existing else ():
        if is_machinery(Program.latest, statement):
            wanted = f".{defined_name(statement)}"
            return next((b.name for b in notebook.index.imports if imported_name(b).endswith(wanted)), None)
    return None


def _machinery_for(move: Move, module: Module) -> list[machinery.Snippet]:
    """These act on the whole process, so the first module that is written holds them for all."""
    if module is not next((m for m in move.modules if m.statements), move.modules[0]):
        return []
    launches = [stranded.launch for stranded in move.group]
    present = [m.existing for m in move.modules if m.existing]
    lacks_copies = not any(map(copies_tensors, present)) and any(map(may_share_tensors, launches))
    wanted = [
        machinery.OWN_TENSORS if lacks_copies else None,
        None if any(map(carries_settings, present)) else settings_snippet(launches),
    ]
    return [snippet for snippet in wanted if snippet]


def _borrowed(move: Move, module: Module) -> list[str]:
    lines = []
    if {meaning for meaning in module.names.values() if isinstance(meaning, ast.stmt)} <= {*module.statements}:
        return []
    for other in move.modules[: move.modules.index(module)]:
        theirs = {*other.statements, *(other.existing.index.statements if other.existing else ())}
        names = [name for name, meaning in module.names.items() if isinstance(meaning, ast.stmt) and meaning in theirs]
        lines += [_import_line(move.notebook, move.names[other], sorted(names))] if names else []
    return lines


def _write_module(move: Move, module: Module, extras: Extras, edits: list[Edit]) -> Iterator[Step]:
    notebook, name = move.notebook, move.names[module]
    imports, body = module_parts(notebook, module, extras, edits)
    gap = definition_gap(notebook)
    if module.existing:
        yield from _extend(module.existing, imports, body, gap)
        return
    starts_with_definition = isinstance(min(module.statements, key=start), Definition)
    text = (gap if starts_with_definition else "\n\n").join(filter(None, [import_block(imports), body]))
    path = notebook.document.path
    if notebook.settings.module_style is ModuleStyle.FILE:
        yield NewFile(path.with_name(f"{name}.py"), f"{text}\n")
    else:
        yield NewCell(path, source_of(module.anchor).cell, f"%%writefile {name}.py\n{text}")


def _extend(existing: Program, imports: list[str], body: str, gap: str) -> Iterator[Edit]:
    top = [s for s in existing.index.statements if isinstance(parent(s), ast.Module)]
    present = [s for s in top if isinstance(s, ast.Import | ast.ImportFrom)]
    known = {f"import {ast.unparse(alias)}" for s in present if isinstance(s, ast.Import) for alias in s.names}
    if lacking := [line for line in imports if line not in known and f"\n{line}\n" not in f"\n{existing.text}\n"]:
        lines = "\n".join(lacking)
        yield from insert_after(present[-1], lines) if present else insert_before(top[0], lines + gap[1:])
    if body:
        own = [s for s in top if not is_machinery(Program.latest, s) and not is_main_guard(s)]
        last = max(
            [s for s in own if not any(is_machinery(Program.latest, m) and start(m) < start(s) for m in top)] or top,
            key=start,
        )
        yield edit(source_of(last), block_end(last), block_end(last), gap + body)


def _import_in_place(move: Move, module: Module, also: list[str]) -> Iterator[Edit]:
    """One import at the anchor, and a comment wherever else code stood.

    After an edit, running that one line again renews every name. Imports spread over the cells would leave old
    functions behind, which cannot be pickled. Only a name that means something else until its turn is imported there.
    """
    notebook, name, anchor = move.notebook, move.names[module], module.anchor
    statements = sorted(module.statements, key=start)
    at_anchor = {s: None for s in statements if start(s) <= start(anchor) or _can_come_early(s)}
    names = [*_names(at_anchor), *also]
    opening = [_import_line(notebook, name, names)] if names else []
    if module.existing:
        yield from _extend_import(notebook, name, anchor, names)
    else:
        pop, imports = refer_to("sys.modules.pop", anchor)
        yield from imports
        home = "the cell above" if notebook.settings.module_style is ModuleStyle.CELL else f"{name}.py"
        opening.insert(0, f"{pop}({literal(notebook, name)}, None)  {RELOAD_COMMENT} {home}")
        yield from insert_before(anchor, "\n".join(opening)) if anchor not in statements else ()
    for run in _runs(statements):
        later = _names(statement for statement in run if statement not in at_anchor)
        lines = [*(opening if anchor in run else ()), *([_import_line(notebook, name, later)] if later else ())]
        if stands_alone(run[0]):
            code = "\n".join(lines) or f"# Moved to {name}.py: {_some(_names(run))}"
            yield edit(source_of(run[0]), comment_start(run[0]), block_end(run[-1]), indented(code, indent_of(run[0])))
        else:
            yield replace(run[0], "; ".join(line.partition("  #")[0] for line in lines) or "pass")


def _names(units: Iterable[ast.stmt]) -> list[str]:
    return [name for unit in units for name in names_of(unit)]


def _can_come_early(unit: ast.stmt) -> bool:
    index, names = program_of(unit).index, names_of(unit)
    is_first = all(unit_of(index.globals.bindings[name][0].node) is unit for name in names)
    is_taken = any(name in BUILTINS or name in index.globals.outer_writes for name in names) or bool(index.star_imports)
    return isinstance(parent(unit), ast.Module) and is_first and not is_taken


def _extend_import(notebook: Program, module: str, anchor: ast.stmt, names: list[str]) -> list[Edit]:
    block = block_of(anchor)
    match block[block.index(anchor) + 1 :]:
        case [ast.ImportFrom() as line, *_] if names and line.module == module and line.names[0].name != "*":
            return [replace(line, _import_line(notebook, module, [*map(ast.unparse, line.names), *names]))]
    return insert_after(anchor, _import_line(notebook, module, names)) if names else []


def _some(names: list[str]) -> str:
    return ", ".join(names) if len(names) <= 5 else f"{', '.join(names[:4])} and {len(names) - 4} more"


def _runs(statements: list[ast.stmt]) -> list[list[ast.stmt]]:
    runs: list[list[ast.stmt]] = []
    for statement in statements:
        last = runs[-1][-1] if runs else None
        is_next = last and block_of(last) is block_of(statement) and stands_alone(last) and stands_alone(statement)
        if last and is_next and not source_of(last).text[block_end(last) : comment_start(statement)].strip():
            runs[-1].append(statement)
        else:
            runs.append([statement])
    return runs


def _import_line(notebook: Program, module: str, names: list[str]) -> str:
    opening = f"from {module} import "
    listed = bracketed(sorted(set(names)), len(opening), "", indent_unit(notebook))
    return opening + (listed if "\n" in listed else listed[1:-1])
