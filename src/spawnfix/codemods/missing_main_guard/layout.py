"""Which top-level statements of a script go under a new guard, and which stay where children run them."""

import ast
from collections.abc import Collection, Iterable
from itertools import groupby

from spawnfix.codemods.missing_main_guard.shown import is_shown, only_in_main
from spawnfix.cures.global_uses import names_read, names_written, writes_with_stars
from spawnfix.documents.edits import Edit
from spawnfix.editing.guards import Line, rearrange, top_level_lines
from spawnfix.editing.lines import in_same_paragraph
from spawnfix.libraries.launchers import Pickler
from spawnfix.processes.folders import folder_changes
from spawnfix.processes.gaps.library_state import names_used
from spawnfix.processes.repeated_set_up import repeated_set_up
from spawnfix.program import Program
from spawnfix.semantics.command_line import command_line_shifts
from spawnfix.semantics.defining import registers_itself
from spawnfix.semantics.moved_code import reloaded_name
from spawnfix.semantics.set_up import affects_neighbour
from spawnfix.semantics.writes import is_same_write
from spawnfix.syntax.facts import fact
from spawnfix.syntax.guards import children_branch, guard_of, is_guard
from spawnfix.syntax.nodes import (
    Definition,
    called_name,
    function_of,
    inside,
    is_definition,
    outermost_code,
    start,
    top_statement,
    walk,
)
from spawnfix.syntax.percent import cell_of, marker_of
from spawnfix.syntax.scopes import owner_of

_Import = ast.Import | ast.ImportFrom


def add_guard(program: Program, failing: Collection[ast.stmt], kept: Collection[ast.stmt] = ()) -> list[Edit]:
    """Guards the statements in `failing`, and all set-up but `kept`, in one block a cell if the order allows."""
    return _Layout(program, failing, kept).edits()


@fact
def read_by_code(program: Program) -> set[str]:
    """Returns the globals that any function or class reads."""
    found = set()
    for name, reads in program.index.reads.items():
        if any(outermost_code(read) and owner_of(read).parent is None for read in reads):
            found.add(name)
    return found


def _reloads_workers(statement: ast.stmt) -> bool:
    """Tells whether this is the line above the import of a worker module. In a child it does nothing."""
    match statement:
        case ast.Expr(value=ast.Call() as call) if ast.unparse(call.func).endswith("modules.pop"):
            return reloaded_name(call) is not None
    return False


class _Layout:
    def __init__(self, program: Program, failing: Collection[ast.stmt], kept: Collection[ast.stmt]) -> None:
        self._program = program
        self._failing = failing
        self._kept = kept
        self._lines: list[Line] = []
        for source in program.main.sources:
            self._lines += top_level_lines(source)

    def edits(self) -> list[Edit]:
        guarded = self._must_be_guarded()
        guarded |= self._not_needed_outside(guarded) | self._seeds_of_parent(guarded)
        edits = []
        for _, lines in groupby(self._lines, key=lambda line: cell_of(line[0])):
            cell = list(lines)
            if cell[-1] in guarded and is_shown(self._program, cell[-1]):
                edits += only_in_main(cell.pop())
            layout = self._ordered(cell, guarded)
            marked = [line[0] for line, is_marked in layout if is_marked]
            if not all(map(is_guard, marked)):
                first = min(map(start, marked))
                changed = [(line, is_marked) for line, is_marked in layout if start(line[0]) >= first]
                edits.append(rearrange(self._program.main, changed))
        return edits

    def _reads(self, statements: Iterable[ast.stmt]) -> set[str]:
        found: set[str] = set()
        for statement in statements:
            found |= names_read(self._program, statement)
        return found

    def _writes(self, statements: Iterable[ast.stmt]) -> set[str]:
        found: set[str] = set()
        for statement in statements:
            found |= names_written(self._program, statement)
        return found

    # What goes under the guard

    def _must_be_guarded(self) -> set[Line]:
        """Returns the launches, the set-up that a child must not repeat, and all that depends on either."""
        repeated = {top_statement(node) for node, _ in repeated_set_up(self._program)}
        launching: list[ast.AST] = [each for each in self._failing if each not in repeated]
        for launch in self._program.importing_launches():
            firsts = [route.first for run in launch.runs for route in run.start_routes]
            launching += [top_statement(first) for first in firsts if guard_of(first)]
        first_launch = min(map(start, launching), default=start(None))
        found: set[Line] = set()
        bound: set[str] = set()
        parent_only: set[str] = set()
        for line in self._lines:
            writes = self._writes(line)
            # A child runs the whole script before its worker, so it would see a later value too early.
            is_late = start(line[0]) > first_launch and any(self._changes(statement, bound) for statement in line)
            branch = children_branch(line[0])
            if branch and line[0] not in self._failing:
                parent_only |= writes - self._writes(branch)
            elif is_late or parent_only & self._reads(line) or not all(map(self._may_stay, line)):
                found.add(line)
                parent_only |= writes
            bound |= writes
        return found

    def _changes(self, statement: ast.stmt, bound: set[str]) -> bool:
        """Tells whether the statement changes a library's state, or one of these names that a function reads."""
        if self._program.sets_up_process(statement) or self._program.sets_seed(statement):
            return True
        names = names_written(self._program, statement) & bound
        if isinstance(statement, _Import):
            return any(self._gives_new_meaning(statement, name) for name in names & read_by_code(self._program))
        return bool(names)

    def _gives_new_meaning(self, statement: ast.Import | ast.ImportFrom, name: str) -> bool:
        """Tells whether something above the import has bound the name to anything else."""
        for write in writes_with_stars(self._program, name):
            if start(write.node) > start(statement) or inside(write.node, statement):
                continue
            if isinstance(write.node, ast.alias):
                if not any(is_same_write(alias, write.node) for alias in statement.names):
                    return True
            elif write.binding:
                return True
        return False

    def _registers_for_children(self, statement: ast.stmt) -> bool:
        """Tells whether the statement enters a name in a table in which a launcher's children look it up."""
        if not isinstance(statement, ast.Expr) or not isinstance(statement.value, ast.Call):
            return False
        name = self._program.qualified_name(statement.value.func)
        return any(name in launch.launcher.registries for launch in self._program.importing_launches())

    def _may_stay(self, statement: ast.stmt) -> bool:
        if statement in self._failing:
            return False
        if self._registers_for_children(statement):
            return True
        if statement in self._kept or _reloads_workers(statement):
            return True
        if is_guard(statement):
            return False
        if self._program.sets_seed(statement):
            return not self._seeds_what_fork_seeds_anew(statement)
        return self._program.is_repeatable(statement, surroundings=not self._is_before_shift(statement))

    def _seeds_what_fork_seeds_anew(self, statement: ast.stmt) -> bool:
        """A forked child seeds `random` anew. Children that repeated the script's seed would all draw the same."""
        program = self._program
        seeds = program.calls_to("random.seed")
        if not any(inside(route.first, statement) for call in seeds for route in program.routes(call)):
            return False
        launches = [launch for launch in program.launches() if not launch.launcher.prepares_children]
        return any(name.startswith("random.") for launch in launches for name in names_used(program, launch))

    def _is_before_shift(self, statement: ast.stmt) -> bool:
        """Tells whether the parent goes on to change the command line, so that a child would read another here."""
        for shift in command_line_shifts(self._program):
            if any(start(route.first) > start(statement) for route in self._program.routes(shift)):
                return True
        return False

    def _not_needed_outside(self, guarded: set[Line]) -> set[Line]:
        """Returns the plain lines that join the guard once it has begun, since nothing outside needs them."""
        first = min(start(line[0]) for line in guarded if any(map(self._is_more_than_print, line)))
        needed = self._read_by_children()
        beside = {statement for line in guarded for statement in line}
        begun = {marker_of(line[0]): start(line[0]) for line in reversed(self._lines) if line in guarded}
        found = set()
        for line in reversed(self._lines):
            if line in guarded or start(line[0]) <= first:
                continue
            is_among_guarded = any(other in beside for other in in_same_paragraph(line[0]))
            wanted = needed if is_among_guarded else needed | read_by_code(self._program)
            is_above_guard = start(line[0]) < begun.get(marker_of(line[0]), start(None))
            if is_above_guard or self._writes(line) & wanted or any(map(self._belongs_outside, line)):
                needed |= self._reads(line)
            else:
                found.add(line)
                beside.update(line)
        return found

    def _read_by_children(self) -> set[str]:
        """Returns the globals that their code reads. Where that is out of sight, any function may be theirs."""
        found: set[str] = set()
        for launch in self._program.importing_launches():
            if launch.launcher.pickler is not Pickler.PICKLE:
                return set(read_by_code(self._program))
            for run in (run for each in launch.with_descendants for run in each.runs):
                found.update(read.name.id for needs in run.needs for read in needs.reads)
        return found

    def _seeds_of_parent(self, guarded: set[Line]) -> set[Line]:
        """Returns the seeds among the guarded lines, if the children get seeds of their own, as a loader's do."""
        if not all(launch.launcher.prepares_children for launch in self._program.importing_launches()):
            return set()
        first = min(start(line[0]) for line in guarded)
        later = [line for line in self._lines if start(line[0]) > first and line[0] not in self._kept]
        return {line for line in later if isinstance(line[0], ast.Expr) and all(map(self._program.sets_seed, line))}

    def _belongs_outside(self, statement: ast.stmt) -> bool:
        if statement in self._kept or children_branch(statement) or _reloads_workers(statement):
            return True
        for node in walk(statement):
            if (is_definition(node) or isinstance(node, _Import)) and function_of(node) is None:
                return True
        # Children inherit the environment and the search path, but not the settings of a library.
        program = self._program
        if self._registers_for_children(statement):
            return True
        if program.affects_imports(statement) or program.sets_seed(statement):
            return False
        return program.sets_up_process(statement)

    def _is_more_than_print(self, statement: ast.stmt) -> bool:
        match statement:
            case ast.Expr(value=ast.Call() as call) if statement not in self._failing:
                return called_name(call) != "print"
        return True

    # In which order

    def _ordered(self, lines: list[Line], guarded: set[Line]) -> list[tuple[Line, bool]]:
        """Returns the lines in their new order, each with whether it is guarded.

        A line that stays goes above the guarded lines before it if that changes nothing. Otherwise it ends their block.
        """
        layout: list[tuple[Line, bool]] = []
        waiting: list[Line] = []
        passed: list[ast.stmt] = []
        touched: set[str] = set()
        for line in lines:
            if line in guarded:
                waiting.append(line)
                passed += filter(self._is_more_than_print, line)
                touched |= self._reads(line) | self._writes(line)
                continue
            is_free = all(self._may_pass(statement, passed, touched) for statement in line)
            if children_branch(line[0]) or not is_free or self._import_feels(line, waiting):
                layout += [(other, True) for other in waiting]
                waiting, passed, touched = [], [], set()
            layout.append((line, False))
        return layout + [(other, True) for other in waiting]

    def _import_feels(self, line: Line, earlier: list[Line]) -> bool:
        program = self._program
        aliases = [alias for statement in line if isinstance(statement, _Import) for alias in statement.names]
        loaded = filter(None, map(program.project.loaded_by, aliases))
        return any(affects_neighbour(program, each, module) for module in loaded for other in earlier for each in other)

    def _launches(self, statements: list[ast.stmt]) -> bool:
        runs = [run for launch in self._program.importing_launches() for run in launch.runs]
        return any(top_statement(route.first) in statements for run in runs for route in run.start_routes)

    def _affects_imports(self, statement: ast.stmt) -> bool:
        """A kernel looks for modules in its current folder."""
        program = self._program
        return program.affects_imports(statement) or (
            program.cells is not None and statement in folder_changes(program)
        )

    def _may_pass(self, statement: ast.stmt, passed: list[ast.stmt], touched: set[str]) -> bool:
        """Tells whether a statement can move above others, which read or write the names in `touched`."""
        program = self._program
        if program.imports_package(statement) and any(map(self._affects_imports, passed)):
            return False
        shared = names_written(program, statement) & touched
        if isinstance(statement, _Import):
            return not any(self._gives_new_meaning(statement, name) for name in shared)
        if isinstance(statement, Definition):
            is_ordered = program.looks_outside(statement) or (
                registers_itself(program, statement) and self._launches(passed)
            )
        else:
            is_set_up = program.sets_up_process(statement) or not program.is_repeatable(statement)
            is_ordered = is_set_up and not program.may_run_earlier(statement)
        return not shared and not (is_ordered and passed)
