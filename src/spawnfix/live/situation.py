"""How a fixed notebook differs from the one that the kernel ran."""

import ast
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from spawnfix.documents.syntax import MagicCall, parse
from spawnfix.live.notebook import LiveNotebook
from spawnfix.live.steps import Step, steps_of
from spawnfix.processes.folders import folder_changes
from spawnfix.program import Program
from spawnfix.syntax.module import Module
from spawnfix.syntax.nodes import source_of
from spawnfix.syntax.scopes import Binding


@dataclass(frozen=True)
class Situation:
    """A fixed notebook, and the kernel that ran it as it was. Cells are given by their index in the fixed one."""

    notebook: Program
    before: LiveNotebook
    blamed: frozenset[int]
    """These cells have a finding, or an error, that the fix is about."""
    changed_scripts: frozenset[Path]
    """The fix makes or changes these files beside the notebook."""

    def old_source(self, cell: int) -> str | None:
        """Returns a cell's text before the fix, or None if the fix adds it."""
        origin = self.notebook.document.cells[cell].origin
        return None if origin is None else self.before.document.cells[origin].source

    def has_run(self, cell: int) -> bool:
        """Tells whether the kernel has run the cell as it was before the fix."""
        origin = self.notebook.document.cells[cell].origin
        return origin is not None and self.before.has_run(origin)

    def kernel_lacks(self, binding: Binding) -> bool:
        kernel = self.before.kernel
        is_gone = kernel is not None and binding.name not in kernel.variables
        return is_gone or not self.has_run(source_of(binding.node).cell)

    def differs(self, cell: int) -> bool:
        return self.old_source(cell) != self.notebook.document.cells[cell].source

    def has_failed(self, cell: int) -> bool:
        return bool(self.notebook.document.cells[cell].errors)

    @cached_property
    def cells(self) -> dict[int, list[ast.stmt]]:
        """These are the unindented statements of each cell."""
        return {source.cell: source.parsed.tree.body for source in self.notebook.main.sources if source.parsed.tree}

    @cached_property
    def steps(self) -> dict[ast.stmt, Step]:
        return steps_of(self.notebook)

    @cached_property
    def folder_changes(self) -> list[ast.stmt]:
        self.notebook.renew_budget()
        return folder_changes(self.notebook)

    @cached_property
    def rewritten_by_cells(self) -> list[Module]:
        """The fix makes or changes a `%%writefile` cell of each of these."""
        written = self.notebook.project.written
        return [module for module in written if any(self.differs(source.cell) for source in module.sources)]

    @cached_property
    def rewritten(self) -> frozenset[Path]:
        return self.changed_scripts | {module.path for module in self.rewritten_by_cells if module.path}

    @cached_property
    def outdated(self) -> list[Module]:
        """The notebook imports these modules, which were rewritten or lead to one that was."""
        project = self.notebook.project
        imported = project.loaded_with(project.imports_of(project.main))
        found = [module for module in imported if module.path in self.rewritten]
        for outdated in found:
            found += [module for module in imported if module not in found and outdated in project.imports_of(module)]
        return found

    @cached_property
    def edited(self) -> set[ast.stmt]:
        """The fix adds or changes these statements."""
        found = set()
        for cell in filter(self.differs, self.cells):
            old_tree = parse(self.old_source(cell) or "", ipython=True).tree
            unmatched = Counter(map(_shape, old_tree.body if old_tree else ()))
            for statement in self.cells[cell]:
                shape = _shape(statement)
                unmatched[shape] -= 1
                if unmatched[shape] < 0:
                    found.add(statement)
        return found


def _shape(statement: ast.stmt) -> tuple[str, ...]:
    """Returns the same for two statements that differ only in layout."""
    magics = [node.magic for node in ast.walk(statement) if isinstance(node, MagicCall)]
    return ast.dump(statement), *(f"{magic.name} {magic.argument}" for magic in magics)
