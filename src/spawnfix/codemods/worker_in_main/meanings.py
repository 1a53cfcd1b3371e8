"""What each global name means to the code that would move: an import, something that moves too, or a value."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass, field

from spawnfix.analysis.purity import is_constant, run_when_defined
from spawnfix.codemods.worker_in_main.blockers import BlockedError, Reason
from spawnfix.codemods.worker_in_main.stranded import Stranded
from spawnfix.codemods.worker_in_main.units import defined_name, definitions_in, names_of, parts_of, unit_of
from spawnfix.editing.lines import line_end, line_start, stands_alone
from spawnfix.old import Reach, imported_bindings, launches, program_of, running, statements_leading_to, worker_modules
from spawnfix.program import Program
from spawnfix.syntax.flow import loops_around, resolve
from spawnfix.syntax.nodes import Definition, function_of, source_of, start, top_statement
from spawnfix.syntax.scopes import BUILTINS, Binding, imported_name, owner_of

Owner = ast.stmt | Program
"""Code that reads names: a statement that moves, or a worker module that is there already."""


@dataclass(frozen=True)
class Imported:
    """Any of these imports, which bind the same thing or stand in one `try`."""

    key: object
    bindings: frozenset[Binding] = field(compare=False)


@dataclass(frozen=True)
class Value:
    """It exists only at run time, and is handed over."""


@dataclass(frozen=True)
class Unbound:
    """A builtin, a name from a star import, one that only the children bind, or one that nothing binds."""


Meaning = ast.stmt | Imported | Value | Unbound
"""A statement moves, or is in a worker module already."""


class Meanings:
    """Raises BlockedError where one name would have to mean several things."""

    def __init__(self, notebook: Program, group: list[Stranded], *, move_constants: bool) -> None:
        self.notebook = notebook
        self.modules = list(dict.fromkeys(worker_modules(notebook).values()))
        self.moved: set[ast.stmt] = {unit_of(definition) for stranded in group for definition in stranded.definitions}
        self.of: dict[Owner, dict[str, Meaning]] = {}
        self.constants_left: set[str] = set()
        """The values that could have moved instead."""
        self._move_constants = move_constants
        self._reaches = [found for stranded in group for found in stranded.reaches]
        whole = Reach({code: None for found in self._reaches for code in found.code})
        self.has_grandchildren = any(whole.covers(inner.call) for inner in launches(notebook))
        self._uses: dict[Owner, dict[str, set[Binding]]] = {}
        self._note(self._reaches)
        self.statements = self._statements()
        """Those of the notebook that may run the code."""
        self._note(running(notebook, statement) for statement in self.statements)
        self._early = {
            node.id
            for statement in self.moved
            for definition in definitions_in(statement)
            for node in run_when_defined(definition)
            if isinstance(node, ast.Name) and self.is_global(node)
        }
        self._pending: list[Owner] = [*self.modules, *sorted(self.moved, key=start)]
        while self._pending:
            self._settle(self._pending.pop())

    def is_global(self, name: ast.Name) -> bool:
        return isinstance(name.ctx, ast.Load) and owner_of(name).parent is None

    def owner_of(self, code: ast.AST) -> Owner:
        return unit_of(code) if program_of(code) is self.notebook else program_of(code)

    def _statements(self) -> list[ast.stmt]:
        imports = self.notebook.index.imports
        names = {b.name for b in imports if any(m.program in self.modules for m in imported_bindings(b))}
        names |= {name for unit in self.moved for name in names_of(unit)}
        names |= {b.name for found in self._reaches for b in found.variables if isinstance(b.value, ast.Lambda)}
        return statements_leading_to(self.notebook, names)

    def _note(self, reaches: Iterable[Reach]) -> None:
        scope = self.notebook.index.globals
        for read in (read for found in reaches for read in found.reads):
            owner = self.owner_of(read.code)
            theirs = {binding for binding in read.bindings if binding.scope is scope}
            is_local = read.bindings and not any(binding.is_global for binding in read.bindings)
            if not is_local and (theirs or not isinstance(owner, Program)):
                self._uses.setdefault(owner, {}).setdefault(read.name.id, set()).update(theirs)

    def _settle(self, owner: Owner) -> None:
        uses = self._uses.get(owner, {})
        if isinstance(owner, ast.stmt):
            if loops_around(owner):
                raise BlockedError(Reason.IN_LOOP, owner, defined_name(owner))
            for name in self._read_as_it_runs(owner):
                uses.setdefault(name.id, set()).update(resolve(name))
                self._early.add(name.id)
        # What the notebook binds again after importing it can only be handed over, whatever it is.
        own = owner.index.globals.bindings if isinstance(owner, Program) else {}
        self.of[owner] = {name: Value() if name in own else self._meaning(name, found) for name, found in uses.items()}
        definitions = definitions_in(owner) if isinstance(owner, ast.stmt) else []
        early = [*self._read_as_it_runs(owner), *(node for each in definitions for node in run_when_defined(each))]
        for node in early:
            if isinstance(node, ast.Name) and self.is_global(node) and program_of(node) is self.notebook:
                seen = self._uses.get(self.owner_of(node), uses).get(node.id, set())
                if isinstance(self._meaning(node.id, seen), Value) and isinstance(owner, ast.stmt):
                    raise BlockedError(Reason.NEEDS_VALUE, owner, defined_name(owner), f"the value of `{node.id}`")

    def _read_as_it_runs(self, owner: Owner) -> list[ast.Name]:
        parts = [] if isinstance(owner, Program) else [p for p in parts_of(owner) if not isinstance(p, Definition)]
        reads = (name for part in parts for name in self.notebook.index.reads_in[part])
        return [name for name in reads if function_of(name) is None and self.is_global(name)]

    def _meaning(self, name: str, bindings: set[Binding]) -> Meaning:
        by_children = {b for b in bindings if b.is_outer_write and unit_of(b.node) in self.moved}
        own = sorted(bindings - by_children, key=lambda binding: binding.position)
        is_passed_on = by_children and self.has_grandchildren
        if not own:
            return Value() if is_passed_on or self._may_be_in_unparsed_cell(name) else Unbound()
        first = own[0]
        units = {unit_of(binding.node) for binding in own}
        if isinstance(block := unit_of(first.node), ast.If | ast.Try) and units == {block} and block in self.moved:
            return block
        if any(binding.kind == "import" for binding in own):
            return self._import(own)
        if any(unit_of(binding.node) in self.moved and binding.kind != "assign" for binding in own):
            if len(own) > 1:
                raise BlockedError(Reason.REDEFINED, own[-1].node, name)
            return first.statement
        if len(own) > 1 or not (first.statement in self.moved or (not is_passed_on and self._is_fixed(first))):
            return Value()
        if first.statement not in self.moved:
            if not (self._move_constants or name in self._early or isinstance(first.value, ast.Lambda)):
                self.constants_left.add(name)
                return Value()
            self.moved.add(first.statement)
            self._pending.append(first.statement)
        return first.statement

    def _may_be_in_unparsed_cell(self, name: str) -> bool:
        return name not in BUILTINS and any(name in source.text for source in self.notebook.project.unparsed)

    def _import(self, bindings: list[Binding]) -> Meaning:
        behind = {unit_of(b.node) for each in bindings if each.kind == "import" for b in imported_bindings(each)}
        only_imports = all(binding.kind == "import" and not binding.is_outer_write for binding in bindings)
        if only_imports and len(behind) == 1 and program_of(there := behind.pop()) in self.modules:
            return there
        if only_imports and len(names := {imported_name(binding) for binding in bindings}) == 1:
            return Imported(names.pop(), frozenset(bindings))
        block = top_statement(bindings[0].node)
        if all(top_statement(binding.node) is block for binding in bindings) and only_imports_things(block):
            return Imported(block, frozenset(bindings))
        raise BlockedError(Reason.REDEFINED, bindings[-1].node, bindings[0].name)

    def _is_fixed(self, binding: Binding, depth: int = 0) -> bool:
        """Whether it is a constant that can live in a module: not a form field, and made only of such things."""
        statement = binding.statement
        if binding.is_outer_write or depth > 20 or not is_constant(binding) or loops_around(statement):
            return False
        line = source_of(statement).text[line_start(statement) : line_end(statement)]
        tags = self.notebook.document.cells[source_of(statement).cell].tags
        if "@param" in line or "parameters" in tags or not stands_alone(statement):
            return False
        for name in self._read_as_it_runs(statement):
            found = resolve(name)
            if found and all(b.kind == "import" for b in found):
                continue
            if not found and name.id in BUILTINS and name.id != "__name__":
                continue
            if len(found) != 1 or not (found[0].statement in self.moved or self._is_fixed(found[0], depth + 1)):
                return False
        return True


def only_imports_things(statement: ast.stmt) -> bool:
    """Whether it is a `try` that does nothing but import, and note what it got, so that a module can repeat it."""
    match statement:
        case ast.Import() | ast.ImportFrom() | ast.Pass():
            return True
        case ast.Assign(targets=[ast.Name()], value=value):
            return isinstance(value, ast.Constant)
        case ast.Try(finalbody=[]):
            blocks = [statement.body, statement.orelse, *(handler.body for handler in statement.handlers)]
            return all(only_imports_things(inner) for block in blocks for inner in block)
    return False
