"""What must run, after a fix, to bring a kernel that ran the old cells to where the new ones would have left it."""

import ast
from collections import Counter
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from spawnfix.analysis.purity import is_immutable
from spawnfix.documents.model import Document
from spawnfix.documents.syntax import MagicCall, parse
from spawnfix.libraries.containers import MUTATORS
from spawnfix.old import contents_of_variable, launches, program_of, running
from spawnfix.processes.folders import folder_changes
from spawnfix.program import Program
from spawnfix.syntax.flow import resolve
from spawnfix.syntax.nodes import (
    Code,
    Definition,
    called_name,
    function_of,
    moment_of,
    parent,
    source_of,
    start,
    top_statement,
)
from spawnfix.syntax.scopes import Binding, imported_name

_ONLY_SHOW = frozenset({"print", "display", "len", "head", "describe", "info"})


@dataclass(frozen=True)
class Situation:
    """Cells are given by their index in the fixed notebook."""

    notebook: Program
    before: Document
    blamed: frozenset[int]
    """Cells with a finding, or an error, that the fix is about."""
    rewritten: frozenset[Path]
    """The scripts that the fix makes or changes."""
    variables: Container[str]
    """The names that the kernel has now."""


def statements_to_run(situation: Situation, *, whole_cells: bool) -> list[ast.stmt]:
    """Unindented statements, in order. With `whole_cells`, for a user who can only run all of a cell."""
    return _Search(situation, whole_cells).settle()


def module_imported_by(binding: Binding) -> tuple[str, Program] | None:
    """The user's own module that an import names."""
    node = binding.node
    name = node.name if isinstance(node, ast.alias) and isinstance(parent(node), ast.Import) else imported_name(binding)
    for candidate in (name, name.rpartition(".")[0]):
        if candidate and (module := binding.program.neighbour(candidate)):
            return candidate, module
    return None


def outdated_modules(
    program: Program, rewritten: frozenset[Path], seen: tuple[Program, ...] = ()
) -> dict[str, Program]:
    """The imported modules that were rewritten, and those through which they are imported."""
    found: dict[str, Program] = {}
    for name, module in dict.fromkeys(filter(None, map(module_imported_by, program.index.imports))):
        behind = outdated_modules(module, rewritten, (*seen, program)) if module not in seen else {}
        if behind or module.path in rewritten:
            found |= {**behind, name: module}
    return found


class _Search:
    def __init__(self, situation: Situation, whole_cells: bool) -> None:
        self.situation, self.notebook, self.whole_cells = situation, situation.notebook, whole_cells
        self.cells = {s.cell: s.parsed.tree.body for s in self.notebook.sources if s.parsed.tree}
        self.bindings: dict[ast.stmt, list[Binding]] = {}
        self.reads: dict[ast.stmt, list[ast.Name]] = {}
        self.uses: dict[ast.stmt, set[Binding]] = {}
        index = self.notebook.index
        for binding in (binding for found in index.globals.bindings.values() for binding in found):
            self.bindings.setdefault(top_statement(binding.node), []).append(binding)
        for statement in index.statements:
            direct = [name for name in index.reads_in[statement] if function_of(name) is None]
            called = [binding for read in running(self.notebook, statement).reads for binding in read.bindings]
            used = [*called, *(binding for name in direct for binding in resolve(name))]
            own = {b for b in used if b.scope is index.globals and not b.is_outer_write}
            self.reads.setdefault(top_statement(statement), []).extend(direct)
            self.uses.setdefault(top_statement(statement), set()).update(own)
        self.outdated = set(outdated_modules(self.notebook, situation.rewritten).values())
        self.edited = set(self._edited())
        self.chosen: set[ast.stmt] = set()

    def settle(self) -> list[ast.stmt]:
        moves = folder_changes(self.notebook)  # one may be relative, so all are made again from the first folder
        pending = {*self.edited, *self._first_choices()}
        while pending := pending - self.chosen:
            self.chosen |= pending
            renewed = {binding for statement in self.chosen for binding in self.bindings.get(statement, ())}
            pending = {
                *(mate for statement in pending for mate in self._runs_with(statement)),
                *(needed for statement in self.chosen for needed in self._needed_by(statement, renewed)),
                *self._depending_on(renewed),
                *(() if self.chosen.isdisjoint(moves) else moves),
            }
        return sorted(self.chosen, key=start)

    def _edited(self) -> Iterator[ast.stmt]:
        for index, statements in self.cells.items():
            cell = self.notebook.document.cells[index]
            old = "" if cell.origin is None else self.situation.before.cells[cell.origin].source
            if old != cell.source:
                tree = parse(old, ipython=True).tree
                unmatched = Counter(map(_shape, tree.body if tree else ()))
                for statement in statements:
                    unmatched[shape := _shape(statement)] -= 1
                    if unmatched[shape] < 0:
                        yield statement

    def _first_choices(self) -> Iterator[ast.stmt]:
        situation = self.situation
        names = {path.name for path in situation.rewritten}
        for index, statements in self.cells.items():
            cell = self.notebook.document.cells[index]
            differs = cell.origin is None or situation.before.cells[cell.origin].source != cell.source
            if (differs and self.whole_cells) or (cell.errors and (differs or index in situation.blamed)):
                yield from statements
            for statement in statements:
                if any(map(self._imports_outdated, self.bindings.get(statement, ()))) or _runs_script(statement, names):
                    yield statement
        for launch in launches(self.notebook):
            if source_of(launch.call).cell in situation.blamed:
                yield from (top_statement(at) for run in launch.runs for at in run.lookups if at)
        # Not every failed launch raises, so a line that is added for one is reason enough.
        prepared = {source_of(s).cell for s in self.edited if not isinstance(s, ast.Import | ast.ImportFrom)}
        yield from (statement for statement in self._launching if source_of(statement).cell in prepared)

    def _imports_outdated(self, binding: Binding) -> bool:
        found = module_imported_by(binding) if binding.kind == "import" else None
        return found is not None and found[1] in self.outdated

    @cached_property
    def _launching(self) -> dict[ast.stmt, tuple[set[ast.stmt], bool]]:
        """Statements that start processes: with those that make and start the same ones, and whether they import."""
        found: dict[ast.stmt, tuple[set[ast.stmt], bool]] = {}
        for launch in launches(self.notebook):
            for run in launch.runs:
                together = {top_statement(at) for at in (run.at, *run.starts, *run.lookups) if at}
                for statement in {top_statement(at) for at in run.lookups if at} | (together - set(run.starts)):
                    known, imports = found.get(statement, (set(), False))
                    mates = set() if launch.launcher.family == "loader" else together
                    found[statement] = (known | mates, imports or launch.imports_main)
        return found

    def _runs_with(self, statement: ast.stmt) -> Iterable[ast.stmt]:
        """A launch and a failed cell run whole: what stands around them prepares them, or never ran."""
        source = source_of(statement)
        cell = self.cells[source.cell]
        if statement in self._launching:
            return [*cell, *self._launching[statement][0]]
        if self.whole_cells or source.parsed.cell_magic or self.notebook.document.cells[source.cell].errors:
            return cell
        return [other for other in cell if other.lineno == statement.end_lineno or other.end_lineno == statement.lineno]

    def _needed_by(self, statement: ast.stmt, renewed: set[Binding]) -> Iterator[ast.stmt]:
        """The statements that made values which the kernel no longer has in the state that this one expects."""
        used_up = {name.id for name in self.reads[statement] if _is_added_to(name)}
        used_up |= {binding.name for binding in self.bindings.get(statement, ())}
        for binding in self.uses[statement] - renewed:
            versions = [b for b in binding.scope.bindings[binding.name] if b is not binding]
            overwritten = any(b.position > binding.position or b in renewed for b in versions)
            if (
                binding.name not in self.situation.variables
                or (binding.kind != "import" and (overwritten or binding.name in used_up))
                or self._holds_old_code(binding, statement, renewed)
            ):
                yield top_statement(binding.node)

    def _holds_old_code(self, binding: Binding, at: ast.stmt, renewed: set[Binding]) -> bool:
        """An instance of a class that was defined again cannot be pickled, and would not run the fix."""
        if binding.kind == "import":
            return False
        if isinstance(binding.node, Definition):
            taken = self.uses[top_statement(binding.node)] & renewed
            return any(isinstance(b.node, Definition) or self._imports_outdated(b) for b in taken)
        return any(
            program_of(item) in self.outdated or (program_of(item) is self.notebook and self._is_chosen(item))
            for item in contents_of_variable(binding, at).possible
            if isinstance(item, Code)
        )

    def _is_chosen(self, code: Code) -> bool:
        return top_statement(moment_of(code)) in self.chosen

    def _depending_on(self, renewed: set[Binding]) -> Iterator[ast.stmt]:
        """Statements that filled or kept a value that is made anew, failed on what is renewed, or launch it."""
        values = {b for b in renewed if b.kind != "import" and not isinstance(b.node, Definition)}
        values = {b for b in values if top_statement(b.node) in self.edited or not (b.value and is_immutable(b.value))}
        code = {b for b in renewed if isinstance(b.node, Definition) or self._imports_outdated(b)}
        mended = {b for b in code if top_statement(b.node) in self.edited if b.kind != "import"}
        mended |= {b for b in code if b.kind == "import" and top_statement(b.node) not in self.edited}
        for statement, used in self.uses.items():
            failed = bool(self.notebook.document.cells[source_of(statement).cell].errors)
            _, imports = self._launching.get(statement, (None, None))
            if imports is None:
                is_due = not failed and used & values and not _only_shows(statement)
            else:
                is_due = used & (values | (code if imports or failed else mended))
            if is_due:
                yield statement


def _shape(statement: ast.stmt) -> tuple[str, ...]:
    magics = [node.magic for node in ast.walk(statement) if isinstance(node, MagicCall)]
    return ast.dump(statement), *(f"{magic.name} {magic.argument}" for magic in magics)


def _runs_script(statement: ast.stmt, names: set[str]) -> bool:
    lines = [node.magic.argument for node in ast.walk(statement) if isinstance(node, MagicCall)]
    return not isinstance(statement, Definition) and any(
        Path(word.strip("'\"")).name in names for line in lines for word in line.split()
    )


def _is_added_to(name: ast.Name) -> bool:
    """Whether running this a second time would change the variable a second time."""
    node: ast.AST = name
    while isinstance(outer := parent(node), ast.Attribute | ast.Subscript) and outer.value is node:
        node = outer
    is_mutator = isinstance(node, ast.Attribute) and node.attr in MUTATORS
    return is_mutator or (isinstance(outer, ast.AugAssign) and outer.target is node)


def _only_shows(statement: ast.stmt) -> bool:
    calls = [node for node in ast.walk(statement) if isinstance(node, ast.Call)]
    return isinstance(statement, ast.Expr | ast.Assert) and all(called_name(call) in _ONLY_SHOW for call in calls)
