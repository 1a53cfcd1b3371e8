"""What must run, after a fix, to bring a kernel that ran the old cells to where the new ones would have left it."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from spawnfix.documents.shell import Command
from spawnfix.libraries.kernels import SHOWING_WORDS
from spawnfix.live.situation import Situation
from spawnfix.live.steps import Step
from spawnfix.project.entry import OutOfStepsError
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import Code, Definition, source_of, span, start, top_statement
from spawnfix.syntax.scopes import Binding


@dataclass(frozen=True)
class Reruns:
    cells: frozenset[int]
    repeats: int = 0
    """So many statements have run before and do more than define, import or launch: work is done again or lost."""
    remade: tuple[str, ...] = ()
    """The kernel has these variables, and gets new objects in their place."""


def reruns_after_fix(situation: Situation) -> Reruns:
    """Returns the cells that the fix changes, those that they need, and those that it makes stale."""
    cells = range(len(situation.notebook.document.cells))
    try:
        search = _Search(situation)
        chosen = {source_of(each).cell for each in search.settle()}
        chosen.update(filter(situation.differs, cells))
        repeated = search.repeated()
        return Reruns(frozenset(chosen), len(repeated), search.remade_by(repeated))
    except OutOfStepsError:
        # To run everything again takes longer, but is never wrong.
        return Reruns(frozenset(cells))


class _Search:
    """Begins with what the fix touches, and adds what that needs and what depends on it, until nothing is new."""

    def __init__(self, situation: Situation) -> None:
        self._situation = situation
        self._notebook = situation.notebook
        self._steps = situation.steps
        self._chosen: set[ast.stmt] = set()
        self._renewed: set[Binding] = set()
        """The chosen statements make these bindings anew."""
        self._rebuilding: set[ast.stmt] = set()
        """These make an object again, because its class has moved."""

    def settle(self) -> set[ast.stmt]:
        self._notebook.renew_budget()
        moves = self._situation.folder_changes
        new = set(self._first_choices())
        while new:
            self._chosen |= new
            wanted: set[ast.stmt] = set()
            for statement in new:
                self._renewed.update(self._steps[statement].binds)
                wanted.update(self._runs_with(self._steps[statement]))
            for statement in self._chosen:
                wanted.update(self._needed_by(self._steps[statement]))
                self._rebuilding.update(self._rebuilt_for(self._steps[statement]))
            wanted.update(self._rebuilding, self._dependants(), self._not_run_but_needed(), self._below_set_up())
            if not self._chosen.isdisjoint(moves):
                # A change of folder may be relative, so all are made again from the first folder.
                wanted.update(moves)
            new = wanted - self._chosen
        return self._chosen

    def repeated(self) -> tuple[ast.stmt, ...]:
        """Merely to make an object again loses nothing, unless a cell that stays undone has worked on it."""
        undone = [step for step in self._steps.values() if step.statement not in self._chosen]
        worked_on = {binding for step in undone if self._situation.has_failed(step.cell) for binding in step.uses}
        plain = {each for each in self._rebuilding if worked_on.isdisjoint(self._steps[each].binds)}
        return tuple(each for each in self._set_up() if each not in plain)

    def remade_by(self, statements: Iterable[ast.stmt]) -> tuple[str, ...]:
        bindings = [binding for statement in statements for binding in self._steps[statement].binds]
        names = [each.name for each in bindings if self._is_new_value(each) and not self._is_used_up(each)]
        return tuple(dict.fromkeys(names))

    def _set_up(self) -> list[ast.stmt]:
        """Returns the chosen statements that have run to their end, and may do harm or take long a second time."""
        situation = self._situation
        launching = {step.cell for step in self._steps.values() if step.launches}
        found = []
        for statement in sorted(self._chosen - situation.edited, key=start):
            step = self._steps[statement]
            has_ended = situation.has_run(step.cell) and not situation.has_failed(step.cell)
            if has_ended and step.cell not in launching and not self._is_harmless(step):
                found.append(statement)
        return found

    def _is_harmless(self, step: Step) -> bool:
        statement = step.statement
        if isinstance(statement, ast.Import | ast.ImportFrom | Definition) or self._only_shows(statement):
            return True
        is_constant = isinstance(statement, ast.Assign | ast.AnnAssign) and not any(map(self._is_new_value, step.binds))
        return is_constant and bool(step.binds) and all(len(each.scope.bindings[each.name]) == 1 for each in step.binds)

    def _below_set_up(self) -> Iterator[ast.stmt]:
        """Set-up may take back what later cells did in ways that no variable shows, as by setting a seed."""
        situation = self._situation
        cells = [self._steps[statement].cell for statement in self._set_up() if statement not in self._rebuilding]
        last = max(self._steps[statement].cell for statement in self._chosen)
        for step in self._steps.values() if cells else ():
            is_between = min(cells) < step.cell < last and not step.launches and not self._is_harmless(step)
            if is_between and situation.has_run(step.cell) and not situation.has_failed(step.cell):
                yield step.statement

    def _not_run_but_needed(self) -> Iterator[ast.stmt]:
        """Yields the statements that are new or edited, and may change a value before a chosen one uses it."""
        for step in self._steps.values():
            values = {each for each in step.uses if each.kind != "import" and not isinstance(each.node, Definition)}
            if values and not self._situation.has_run(step.cell) and not self._is_harmless(step) and not step.launches:
                later = [self._steps[each] for each in self._chosen if start(each) > start(step.statement)]
                if any(values & other.uses for other in later):
                    yield step.statement

    def _first_choices(self) -> Iterator[ast.stmt]:
        situation = self._situation
        for cell, statements in situation.cells.items():
            if situation.differs(cell) or (situation.has_failed(cell) and cell in situation.blamed):
                yield from statements
        yield from self._outdated_imports()
        yield from self._commands_naming({path.name for path in situation.rewritten})
        for launch in self._notebook.launches():
            if source_of(launch.call).cell in situation.blamed:
                for run in launch.runs:
                    yield from (top_statement(at) for at in run.starts if at)

    def _outdated_imports(self) -> Iterator[ast.stmt]:
        for statement in self._notebook.index.statements:
            if isinstance(statement, ast.Import | ast.ImportFrom) and any(map(self._loads_outdated, statement.names)):
                yield top_statement(statement)

    def _commands_naming(self, file_names: set[str]) -> Iterator[ast.stmt]:
        """Yields the statements with a shell command that is given one of these files, and so may run it."""
        for written in self._notebook.shell_lines():
            if not any(_is_given(command, file_names) for command in written.line.commands):
                continue
            for statement in self._situation.cells.get(written.source.cell, []):
                first, last = span(statement)
                if first <= written.line.start < last and not isinstance(statement, Definition):
                    yield statement

    def _loads_outdated(self, node: ast.AST) -> bool:
        return isinstance(node, ast.alias) and self._notebook.project.loaded_by(node) in self._situation.outdated

    def _is_code(self, binding: Binding) -> bool:
        """Tells whether the binding gives its name new code when it is made again."""
        return isinstance(binding.node, Definition) or self._loads_outdated(binding.node)

    def _runs_with(self, step: Step) -> Iterable[ast.stmt]:
        return [*self._situation.cells[step.cell], *step.companions]

    def _needed_by(self, step: Step) -> Iterator[ast.stmt]:
        """Yields the statements that made values which the kernel no longer has in the state that a step expects."""
        for binding in step.uses - self._renewed:
            if self._is_lost(binding, step):
                yield top_statement(binding.node)

    def _rebuilt_for(self, step: Step) -> Iterator[ast.stmt]:
        """Yields the statements that made values which a step could use, if they did not hold old code."""
        for binding in step.uses - self._renewed:
            if binding.kind != "import" and not self._is_lost(binding, step) and self._holds_old_code(binding, step):
                yield top_statement(binding.node)

    def _is_lost(self, binding: Binding, step: Step) -> bool:
        if self._situation.kernel_lacks(binding):
            return True
        if binding.kind == "import":
            return False
        versions = binding.scope.bindings[binding.name]
        is_overwritten = any(other.position > binding.position or other in self._renewed for other in versions)
        return is_overwritten or binding.name in step.builds_on or self._is_used_up(binding)

    def _is_used_up(self, binding: Binding) -> bool:
        """An iterator or a file has nothing left for a second run. The kernel knows best which values those are."""
        kernel = self._situation.before.kernel
        if kernel and binding.name in kernel.iterators:
            return True
        return binding.value is not None and self._notebook.may_be_iterator(binding.value)

    def _holds_old_code(self, binding: Binding, step: Step) -> bool:
        """An instance of a class that was defined again cannot be pickled, and would not run the fix."""
        if isinstance(binding.node, Definition):
            return any(map(self._is_code, self._steps[top_statement(binding.node)].uses & self._renewed))
        for item in self._notebook.contents_of_variable(binding, step.statement).possible:
            if not isinstance(item, Code):
                continue
            if module_of(item) in self._situation.outdated or top_statement(item) in self._chosen:
                return True
        return False

    def _dependants(self) -> Iterator[ast.stmt]:
        """Yields the statements that filled or kept a value that is made anew, and the launches of what is renewed."""
        values = set(filter(self._is_new_value, self._renewed))
        code = set(filter(self._is_code, self._renewed))
        mended = set(filter(self._is_mended, code))
        for step in self._steps.values():
            has_failed = self._situation.has_failed(step.cell)
            if not step.launches:
                is_due = not has_failed and bool(step.uses & values) and not self._only_shows(step.statement)
            elif step.children_import or has_failed:
                is_due = bool(step.uses & (values | code))
            else:
                is_due = bool(step.uses & (values | mended))
            if is_due:
                yield step.statement

    def _is_new_value(self, binding: Binding) -> bool:
        """Tells whether making the binding again gives an object that cannot stand in for the old one."""
        if binding.kind == "import" or isinstance(binding.node, Definition):
            return False
        if top_statement(binding.node) in self._situation.edited:
            return True
        return binding.value is None or not self._notebook.is_immutable(binding.value)

    def _is_mended(self, code: Binding) -> bool:
        """Tells whether the fix changes the code itself. A new import only stands for code that it has moved."""
        is_edited = top_statement(code.node) in self._situation.edited
        return not is_edited if code.kind == "import" else is_edited

    def _only_shows(self, statement: ast.stmt) -> bool:
        return isinstance(statement, ast.Expr | ast.Assert) and self._notebook.only_shows(statement, SHOWING_WORDS)


def _is_given(command: Command, file_names: set[str]) -> bool:
    return any(Path(word.value).name in file_names for word in command.words)
