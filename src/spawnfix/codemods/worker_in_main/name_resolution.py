"""What each global name means to the code that would move: an import, something that moves too, or a value."""

import ast
from dataclasses import dataclass, field

from spawnfix.codemods.worker_in_main import blockers
from spawnfix.codemods.worker_in_main.constants import (
    is_movable,
    may_be_set_through_globals,
    own_constants,
    reads_global,
)
from spawnfix.codemods.worker_in_main.launch_gaps import LaunchGaps
from spawnfix.codemods.worker_in_main.notebook_use import graph_of, reads_in_children, reads_in_kernel, statements_near
from spawnfix.codemods.worker_in_main.units import blocks_of, definitions_in, first_name, parts_of, unit_of
from spawnfix.cures.remedy import BlockedError
from spawnfix.program import Program
from spawnfix.semantics.needs import Needs, Read
from spawnfix.syntax.flow import loops_around, resolve
from spawnfix.syntax.functions import set_through_globals
from spawnfix.syntax.module import Module, module_of
from spawnfix.syntax.nodes import Definition, function_of, start, text, top_statement
from spawnfix.syntax.scopes import BUILTINS, Binding, imported_name

FROM_IPYTHON = frozenset({"display", "get_ipython"})
"""A kernel has these without an import."""

Reader = ast.stmt | Module
"""A reader is a statement that moves, or a worker module that is there already."""


@dataclass(frozen=True)
class Imported:
    """The name comes from any of these imports, which bind the same thing or stand in one `try`."""

    key: object
    bindings: frozenset[Binding] = field(default=frozenset(), compare=False)


@dataclass(frozen=True)
class Value:
    """The name's value exists only at run time, and is handed over."""


@dataclass(frozen=True)
class Unbound:
    """The name is a builtin, comes from a star import, is bound only by the children, or is bound by nothing."""


Meaning = ast.stmt | Imported | Value | Unbound
"""A statement either moves, or is in a worker module already."""


class NameResolution:
    """Finds all that moves with the children's definitions, and what its names mean.

    Raises BlockedError where one name would have to mean several things.
    """

    def __init__(self, program: Program, group: list[LaunchGaps], *, move_constants: bool) -> None:
        self.program = program
        self.worker_modules = list(dict.fromkeys(program.worker_modules().values()))
        self.moved: set[ast.stmt] = set()
        self.meanings: dict[Reader, dict[str, Meaning]] = {}
        self._move_constants = move_constants
        self._bindings_seen: dict[Reader, dict[str, set[Binding]]] = {}
        self._read_at_import: set[str] = set()
        self._read_as_builtins: set[str] = set()

        needed = Needs()
        for faulty in group:
            self.moved.update(unit_of(program, definition) for definition in faulty.definitions)
            self._note(faulty.reads)
            for needs in faulty.needs:
                needed.code |= needs.code
        self.has_grandchildren = any(needed.covers(inner.call) for inner in program.launches())
        candidates = statements_near(program, [*needed.code, *(faulty.launch.call for faulty in group)])
        self.users = [statement for statement in candidates if self._uses(statement, needed)]
        """These statements of the notebook run the code, or have its classes at hand."""
        for statement in self.users:
            self._note(self._reads_of_user(statement))
        for at, reads in reads_in_children(program).items():
            if at is not None:
                self._note(reads)
        for unit in self.moved:
            self._read_at_import.update(name.id for name in self._read_to_define(unit))

        self.own_constants = own_constants(program, self.moved)
        """These move with the code in any case."""
        self._pending: list[Reader] = [*self.worker_modules, *sorted(self.moved, key=start)]
        while self._pending:
            self._resolve(self._pending.pop())

    def reader_of(self, node: ast.AST) -> Reader:
        if module_of(node) is self.program.main:
            return unit_of(self.program, node)
        return module_of(node)

    def moves(self, node: ast.AST) -> bool:
        """Tells whether the node is part of a statement that moves."""
        return unit_of(self.program, node) in self.moved

    def _uses(self, statement: ast.stmt, needed: Needs) -> bool:
        graph = graph_of(self.program, statement)
        for code in (*graph.functions, *graph.classes):
            if needed.covers(code) or module_of(code) in self.worker_modules:
                return True
        return False

    def _reads_of_user(self, statement: ast.stmt) -> list[Read]:
        """Returns what a statement looks up. A definition that moves hands its function to decorators, unrun."""
        reads = reads_in_kernel(self.program, statement)
        if statement not in self.moved:
            return reads
        names = {name.id for name in self._read_to_define(statement)}
        return [read for read in reads if read.name.id in names]

    def _note(self, reads: list[Read]) -> None:
        """Notes which of the notebook's bindings each reader can see under each name."""
        notebook = self.program.index.globals
        for read in reads:
            if read.bindings and not any(binding.is_global for binding in read.bindings):
                continue
            if not read.bindings and read.name.id in BUILTINS and module_of(read.name) is self.program.main:
                self._read_as_builtins.add(read.name.id)
            reader = self.reader_of(read.code)
            seen = {binding for binding in read.bindings if binding.scope is notebook}
            if seen or isinstance(reader, ast.stmt):
                self._bindings_seen.setdefault(reader, {}).setdefault(read.name.id, set()).update(seen)

    def _resolve(self, reader: Reader) -> None:
        if isinstance(reader, Module):
            self._resolve_module(reader)
        else:
            self._resolve_unit(reader)

    def _resolve_module(self, module: Module) -> None:
        meanings = self.meanings[module] = {}
        for name, bindings in self._bindings_seen.get(module, {}).items():
            if name in module.index.globals.bindings:
                # What the notebook binds again after importing it can only be handed over, whatever it is.
                meanings[name] = Value()
            else:
                meanings[name] = self._meaning(name, bindings)

    def _resolve_unit(self, unit: ast.stmt) -> None:
        if loops_around(unit):
            raise BlockedError(blockers.defined_in_loop(first_name(unit), unit))
        seen = self._bindings_seen.get(unit, {})
        for read in self._read_outside_definitions(unit):
            seen.setdefault(read.id, set()).update(resolve(read))
            self._read_at_import.add(read.id)
        self.meanings[unit] = {name: self._meaning(name, bindings) for name, bindings in seen.items()}
        for read in (*self._read_outside_definitions(unit), *self._read_to_define(unit)):
            if module_of(read) is not self.program.main:
                continue
            bindings = self._bindings_seen.get(self.reader_of(read), seen).get(read.id, set())
            if isinstance(self._meaning(read.id, bindings), Value):
                raise BlockedError(blockers.needed_to_define(first_name(unit), unit, f"the value of `{read.id}`"))

    def _read_to_define(self, unit: ast.stmt) -> list[ast.Name]:
        """Returns the globals that are read as the unit's functions and classes are defined."""
        found = []
        for definition in definitions_in(unit):
            for node in self.program.run_when_defined(definition):
                if isinstance(node, ast.Name) and reads_global(node):
                    found.append(node)
        return found

    def _read_outside_definitions(self, unit: ast.stmt) -> list[ast.Name]:
        """Returns the globals in the unit's tests and assignments."""
        reads = []
        for part in parts_of(unit):
            if not isinstance(part, Definition):
                reads += self.program.index.reads_in[part]
        return [name for name in reads if function_of(name) is None and reads_global(name)]

    def _meaning(self, name: str, bindings: set[Binding]) -> Meaning:
        """Returns the one meaning of a name that can stand for any of these bindings."""
        by_children = {binding for binding in bindings if binding.is_outer_write and self.moves(binding.node)}
        own = sorted(bindings - by_children, key=lambda binding: binding.position)
        is_passed_on = bool(by_children) and self.has_grandchildren
        if not own:
            if is_passed_on or (not by_children and self._may_be_bound_unseen(name)):
                return Value()
            return Unbound()
        first = own[0]
        if name in self._read_as_builtins:
            raise BlockedError(blockers.redefined(name, first.node))
        is_code = any(binding.kind in ("import", "function", "class") for binding in own)
        if is_code and _is_named_through_globals(self.program, name):
            raise BlockedError(blockers.redefined(name, self.program.index.calls["globals"][0]))
        block = unit_of(self.program, first.node)
        is_chosen_by_block = all(unit_of(self.program, binding.node) is block for binding in own)
        if isinstance(block, ast.If | ast.Try) and block in self.moved and is_chosen_by_block:
            return block
        if any(binding.kind == "import" for binding in own):
            return self._import_meaning(own)
        if any(binding.kind != "assign" and self.moves(binding.node) for binding in own):
            if len(own) > 1:
                raise BlockedError(blockers.redefined(name, own[-1].node))
            return first.statement
        if len(own) > 1:
            return Value()
        if first.statement in self.moved:
            return first.statement
        if is_passed_on or not is_movable(self.program, first, self.moved):
            return Value()
        return self._constant_meaning(first)

    def _constant_meaning(self, binding: Binding) -> Meaning:
        must_move = binding.name in self._read_at_import or isinstance(binding.value, ast.Lambda)
        if not must_move and not self._move_constants and binding.statement not in self.own_constants:
            return Value()
        self.moved.add(binding.statement)
        self._pending.append(binding.statement)
        return binding.statement

    def _may_be_bound_unseen(self, name: str) -> bool:
        if _is_named_through_globals(self.program, name):
            return True
        has_other_source = name in BUILTINS or name in FROM_IPYTHON or bool(self.program.index.star_imports)
        has_unseen_source = bool(self.program.project.unread_cells) or may_be_set_through_globals(self.program, name)
        return has_unseen_source and not has_other_source

    def _import_meaning(self, bindings: list[Binding]) -> Meaning:
        if all(binding.kind == "import" and not binding.is_outer_write for binding in bindings):
            behind: set[ast.stmt] = set()
            for binding in bindings:
                behind.update(unit_of(self.program, each.node) for each in self.program.imported_bindings(binding))
            if len(behind) == 1 and module_of(unit := behind.pop()) in self.worker_modules:
                return unit
            dotted_names = {imported_name(binding) for binding in bindings}
            if len(dotted_names) == 1:
                return Imported(dotted_names.pop(), frozenset(bindings))
        block = top_statement(bindings[0].node)
        if all(top_statement(binding.node) is block for binding in bindings) and only_imports(block):
            return Imported(block, frozenset(bindings))
        raise BlockedError(blockers.redefined(bindings[0].name, bindings[-1].node))


def _is_named_through_globals(program: Program, name: str) -> bool:
    return any(key == name for key, _ in set_through_globals(program.main))


def only_imports(statement: ast.stmt) -> bool:
    """Tells whether this is an import, or a `try` that only imports and notes what it got. A module can repeat it."""
    match statement:
        case ast.Import() | ast.ImportFrom() | ast.Pass():
            return True
        case ast.Assign(targets=[ast.Name()], value=value):
            return isinstance(value, ast.Constant)
        case ast.Try(finalbody=[]):
            return all(all(map(only_imports, block)) for block in blocks_of(statement))
    return False


def unseen_binder(program: Program) -> str | None:
    """Returns a construct by which the notebook may bind names that no statement shows, as a message calls it."""
    for source in program.main.sources:
        whole = source.parsed.cell_magic
        if whole and whole.name == "capture" and any(map(str.isidentifier, whole.argument.split())):
            return "`%%capture`"
        for magic in source.parsed.magics:
            if magic.name in ("run", "store", "pylab", "load"):
                return f"`%{magic.name}`"
    if any(function_of(call) is None for call in program.calls_to("exec")):
        return "`exec`"
    if set_through_globals(program.main):
        return "`globals()`"
    if program.calls_to("sympy.var"):
        return "`sympy.var`"
    if any(text(call.func).startswith("get_ipython()") for call in program.index.calls["push"]):
        return "`push`"
    return None
