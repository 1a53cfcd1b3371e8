"""What a script and the modules beside it do to each other: calls that rebind their globals, and imports of it."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

from spawnfix.analysis.program import Program, fact
from spawnfix.semantics.names import resolve_across_imports
from spawnfix.syntax.nodes import Function, function_of, program_of, start
from spawnfix.syntax.scopes import Binding


@dataclass(frozen=True)
class Setting:
    """A call such as `lib.configure(7)`, with the `global` assignment that it makes in its own module."""

    call: ast.Call
    binding: Binding


@fact
def settings_made(program: Program) -> list[Setting]:
    calls = sorted((call for calls in program.index.calls.values() for call in calls), key=start)
    return [
        Setting(call, binding)
        for call in calls
        for called in resolve_across_imports(call.func)
        if isinstance(called.node, Function) and (module := program_of(called.node)) is not program
        for binding in _rebound(module).get(called.node, ())
    ]


@fact
def _rebound(module: Program) -> dict[ast.AST | None, list[Binding]]:
    found: dict[ast.AST | None, list[Binding]] = {}
    for bindings in module.index.globals.outer_writes.values():
        for binding in bindings:
            if binding.kind == "assign":
                found.setdefault(function_of(binding.node), []).append(binding)
    return found


@fact
def importer_of(program: Program) -> str | None:
    """The name of a script in the same folder that imports this one."""
    return next(_importers(program), None)


def _importers(program: Program) -> Iterator[str]:
    if program.path is None:
        return
    files, folder, stem = program.project.files, program.path.parent, re.escape(program.path.stem)
    imports = re.compile(rf"(?m)^\s*(?:from\s+[\w.]*\b{stem}\s+import|(?:from\s+\.\s+)?import\s[\w, .]*\b{stem}\b)")
    for name in sorted(files.names(folder)):
        document = files.script(folder / name) if name.endswith(".py") and name != program.path.name else None
        if document and any(imports.search(cell.source) for cell in document.cells):
            yield name
