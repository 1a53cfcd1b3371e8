"""Writes a planned move: the modules, the imports that take the code's place, and what hands values over."""

import ast
from collections.abc import Callable, Iterator

from spawnfix.codemods.worker_in_main.layout import WorkerModule
from spawnfix.codemods.worker_in_main.module_text import Extras, import_block, module_parts, without_coding_line
from spawnfix.codemods.worker_in_main.move import Move
from spawnfix.codemods.worker_in_main.notebook_edits import cell_for_import, from_import, import_in_place, is_inside
from spawnfix.codemods.worker_in_main.search_path import search_path_edits
from spawnfix.cures.contexts import match_contexts
from spawnfix.cures.helper import (
    CLOUDPICKLE_NOTE,
    extend_call,
    helper_steps,
    import_line,
    inherit_line,
    place_for_import,
)
from spawnfix.cures.passing import open_worker, pass_values
from spawnfix.cures.remedy import Fix
from spawnfix.documents.edits import Edit, NewCell, NewFile, Step
from spawnfix.editing.lines import block_end
from spawnfix.editing.statements import edit, insert_after, insert_before, remove
from spawnfix.editing.style import definition_gap, free_name
from spawnfix.processes.gaps.notebook import items_sent
from spawnfix.processes.inheriting import inherit_calls
from spawnfix.program import Program
from spawnfix.settings import ModuleStyle
from spawnfix.syntax.guards import is_main_guard
from spawnfix.syntax.module import Module
from spawnfix.syntax.nodes import Definition, parent, source_of, start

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
        by_cell: dict[int, list[ast.stmt]] = {}
        for unit in move.moved:
            by_cell.setdefault(source_of(unit).cell, []).append(unit)
        self._moving = [
            each for each in self._edits if any(is_inside(each, unit) for unit in by_cell.get(each.cell, ()))
        ]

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
            later_cell = cell_for_import(program, module, self._edits)
            yield from _write_module(program, module, name, extras, self._moving, is_in_place=later_cell is not None)
            yield from import_in_place(program, module, name, list(initializers), later_cell, returned)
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
        if module.existing and names:
            for call in inherit_calls(module.existing):
                yield from extend_call(call, names or set())


def _imports_from_others(program: Program, move: Move, module: WorkerModule) -> list[str]:
    """Returns the lines by which a module imports from the worker modules before it."""
    lines = []
    for other in move.modules[: move.modules.index(module)]:
        theirs = set(other.statements)
        if other.existing:
            theirs.update(other.existing.index.statements)
        if names := [name for name, meaning in module.meanings.items() if meaning in theirs]:
            lines.append(from_import(program, move.names[other], names))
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
