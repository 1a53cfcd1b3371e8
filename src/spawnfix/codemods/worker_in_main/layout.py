"""Which module each moved statement goes to, and where the notebook first imports that module."""

import ast
from dataclasses import dataclass, field

from spawnfix.codemods.worker_in_main import blockers
from spawnfix.codemods.worker_in_main.import_order import can_wait, preparation_for
from spawnfix.codemods.worker_in_main.name_resolution import Imported, Meaning, NameResolution, Reader, Value
from spawnfix.codemods.worker_in_main.units import definitions_in, first_name, names_of, unit_of
from spawnfix.cures.remedy import BlockedError
from spawnfix.program import Program
from spawnfix.syntax.module import Module, module_of
from spawnfix.syntax.nodes import block_of, source_of, start, top_statement
from spawnfix.syntax.percent import cell_of, markers_above
from spawnfix.syntax.scopes import Binding, imported_name


@dataclass(eq=False)
class WorkerModule:
    """A module as it is planned: a new one, or one that an earlier fix wrote."""

    anchor: ast.stmt
    """The notebook first imports it at this unindented statement."""
    existing: Module | None = None
    statements: list[ast.stmt] = field(default_factory=list)
    """These move into it."""
    meanings: dict[str, Meaning] = field(default_factory=dict)
    """Its globals mean this."""
    imports: set[Binding] = field(default_factory=set)
    """It repeats these imports of the notebook."""

    @property
    def values(self) -> set[str]:
        """These names are handed over to it."""
        return {name for name, meaning in self.meanings.items() if isinstance(meaning, Value)}


def section_of(program: Program, node: ast.AST) -> int:
    """Returns how many cells of prose stand above the node."""
    above = program.document.cells[: source_of(node).cell]
    in_script = sum(marker.opens_prose for marker in markers_above(node))
    return in_script + sum(not cell.is_python and bool(cell.source.strip()) for cell in above)


def lay_out(names: NameResolution, *, by_section: bool) -> list[WorkerModule]:
    """Returns one module for all, or for each section, unless a name is defined again or a package installed between.

    Raises BlockedError if no set of modules will do.
    """
    layout = _Layout(names, by_section)
    layout.extend_existing()
    for unit in sorted(names.moved, key=lambda unit: (not definitions_in(unit), start(unit))):
        layout.place(unit)
    for module in layout.modules:
        if not module.existing:
            _raise_anchor(module)
    _check_import_order(layout.modules)
    return layout.modules


class _Layout:
    def __init__(self, names: NameResolution, by_section: bool) -> None:
        self._by_section = by_section
        self.modules: list[WorkerModule] = []
        self._names = names
        self._program = names.program
        self._placed: set[ast.stmt] = set()

    def extend_existing(self) -> None:
        """Gives the modules of earlier fixes what they lack."""
        by_module: dict[Module, WorkerModule] = {}
        for call, existing in reversed(self._program.worker_modules().items()):
            meanings = _meanings_in(self._program, existing)
            by_module[existing] = WorkerModule(top_statement(call), existing, meanings=meanings)
        self.modules = sorted(by_module.values(), key=lambda module: start(module.anchor))
        for existing, module in by_module.items():
            self._add(module, self._with_what_it_reads(existing))

    def place(self, unit: ast.stmt) -> None:
        """Puts a unit and all that it reads into the last module if they fit there, and else into a new one."""
        if unit in self._placed:
            return
        readers = self._with_what_it_reads(unit)
        if self.modules and not (self._by_section and self._is_in_new_section(unit)):
            try:
                self._add(self.modules[-1], readers)
            except BlockedError:
                pass
            else:
                return
        self.modules.append(WorkerModule(_anchor_for(self._program, _units_among(readers))))
        self._add(self.modules[-1], readers)

    def _is_in_new_section(self, unit: ast.stmt) -> bool:
        return section_of(self._program, unit) != section_of(self._program, self.modules[-1].anchor)

    def _with_what_it_reads(self, first: Reader) -> list[Reader]:
        """Returns the reader, and the moved statements without a module that it needs at any remove."""
        found = {first: None}
        pending = [first]
        while pending:
            for meaning in self._names.meanings[pending.pop()].values():
                if not isinstance(meaning, ast.stmt) or meaning not in self._names.moved:
                    continue
                if meaning not in self._placed and meaning not in found:
                    found[meaning] = None
                    pending.append(meaning)
        return list(found)

    def _add(self, module: WorkerModule, readers: list[Reader]) -> None:
        """Raises BlockedError, and changes nothing, if they do not fit in."""
        program, units = self._program, _units_among(readers)
        wanted: list[tuple[str, Meaning]] = []
        for unit in units:
            wanted += [(name, unit) for name in names_of(unit)]
        for reader in readers:
            wanted += self._names.meanings[reader].items()
        meanings = _merged(module, wanted)
        imports: set[Binding] = set()
        for _, meaning in wanted:
            if isinstance(meaning, Imported):
                imports |= meaning.bindings

        anchor = module.anchor
        if needed_earlier := [unit for unit in units if not can_wait(program, unit, anchor)]:
            if module.existing:
                raise BlockedError(blockers.imported_too_late(first_name(needed_earlier[0]), anchor))
            anchor = _anchor_for(program, [*module.statements, *units])
            imports |= module.imports
        for binding in sorted(imports, key=lambda binding: binding.position):
            if preparation := preparation_for(program, binding, anchor):
                raise BlockedError(blockers.imported_too_late(binding.name, preparation))

        module.anchor = anchor
        module.meanings = meanings
        module.imports |= imports
        module.statements += units
        self._placed.update(units)


def _units_among(readers: list[Reader]) -> list[ast.stmt]:
    return [reader for reader in readers if isinstance(reader, ast.stmt)]


def _meanings_in(program: Program, existing: Module) -> dict[str, Meaning]:
    """Returns what the globals mean that a worker module has already."""
    meanings: dict[str, Meaning] = {}
    for name, bindings in existing.index.globals.bindings.items():
        last = bindings[-1]
        unit = unit_of(program, last.node)
        if last.kind == "import" and unit is last.statement:
            meanings[name] = Imported(imported_name(last))
        else:
            meanings[name] = unit
    return meanings


def _merged(module: WorkerModule, wanted: list[tuple[str, Meaning]]) -> dict[str, Meaning]:
    """Returns a module's meanings with these added. Raises BlockedError if a name would have two."""
    meanings = dict(module.meanings)
    for name, meaning in wanted:
        known = meanings.get(name, meaning)
        is_own = module.existing is not None and name in module.existing.index.globals.bindings
        # A value that is handed over takes the place of the module's own.
        if known != meaning and not (is_own and isinstance(meaning, Value)):
            places = [each for each in (meaning, known) if isinstance(each, ast.stmt) and module_of(each).in_kernel]
            raise BlockedError(blockers.redefined(name, [*places, module.anchor][0]))
        meanings[name] = meaning
    return meanings


def _anchor_for(program: Program, units: list[ast.stmt]) -> ast.stmt:
    """Returns the first function or class, or a constant above it if the notebook needs that one sooner."""
    in_order = sorted(units, key=start)
    with_definitions = [unit for unit in in_order if definitions_in(unit)]
    anchor = top_statement((with_definitions or in_order)[0])
    for unit in reversed(in_order):
        if not can_wait(program, unit, anchor):
            anchor = top_statement(unit)
    return anchor


def _raise_anchor(module: WorkerModule) -> None:
    """Moves the anchor up over the module's own statements right above it, so that one import stands for them all."""
    block = block_of(module.anchor)
    for statement in reversed(block[: block.index(module.anchor)]):
        if statement not in module.statements or cell_of(statement) != cell_of(module.anchor):
            break
        module.anchor = statement


def _check_import_order(modules: list[WorkerModule]) -> None:
    """Raises BlockedError if a module needs one that the notebook has not written and imported before it."""
    homes: dict[Reader | None, WorkerModule] = {}
    for module in modules:
        homes |= dict.fromkeys([*module.statements, module.existing], module)
    for position, module in enumerate(modules):
        for name, meaning in module.meanings.items():
            if not isinstance(meaning, ast.stmt):
                continue
            other = homes.get(meaning) or homes[module_of(meaning)]
            is_earlier = other in modules[:position] and start(other.anchor) <= start(module.anchor)
            if other is not module and not is_earlier:
                raise BlockedError(blockers.imported_too_late(name, other.anchor))
