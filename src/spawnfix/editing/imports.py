"""Name a library's module or function at some place, importing it if need be; trim imports."""

import ast
import dataclasses
import sys
from collections.abc import Collection, Iterable
from itertools import pairwise

from spawnfix.analysis.moments import moment_of
from spawnfix.analysis.program import Program
from spawnfix.documents.edits import Edit
from spawnfix.editing.lines import indent_of, line_start, stands_alone
from spawnfix.editing.statements import edit, insert_after, insert_before, remove
from spawnfix.editing.style import free_name
from spawnfix.semantics.names import imported_name
from spawnfix.syntax.flow import always_bound, live
from spawnfix.syntax.nodes import (
    block_of,
    function_of,
    has_magic,
    parent,
    program_of,
    source_of,
    span,
    start,
    statement_of,
    text,
    top_statement,
)
from spawnfix.syntax.scopes import Binding, scope_of


def refer_to(dotted: str, at: ast.AST, *, statement: str | None = None) -> tuple[str, list[Edit]]:
    """How code at `at` can spell a dotted name, and the import to add if the program has none that serves.

    `statement` is the import to add, by default `import` of the first part: for `torch_xla.runtime.world_size`
    give `import torch_xla.runtime as xr`. Fixes that add the same import make the same edit, which is applied once.
    """
    program = program_of(at)
    if spelled := spelling(dotted, at):
        return spelled, []
    new = ast.parse(statement or f"import {dotted.partition('.')[0]}").body[0]
    assert isinstance(new, ast.Import | ast.ImportFrom)
    alias = new.names[0]
    module = f"{new.module}.{alias.name}" if isinstance(new, ast.ImportFrom) else alias.name
    name = alias.asname or alias.name
    root = name.partition(".")[0]
    meaning = module if root == name else root
    scopes = [program.index.globals, *program.index.inner.values()]
    if any(b.kind != "import" or imported_name(b) != meaning for scope in scopes for b in scope.all(root)):
        name = alias.asname = free_name(program, "_" + name.rpartition(".")[2])
    return name + dotted.removeprefix(module), add_import(ast.unparse(new), at)


def spelling(dotted: str, at: ast.AST) -> str | None:
    """The shortest way to write a dotted name with the imports that are sure to be in effect at `at`."""
    found = [
        binding.name + dotted.removeprefix(name)
        for binding in program_of(at).index.imports
        if f"{dotted}.".startswith(f"{(name := imported_name(binding))}.") and _in_effect(binding, at)
    ]
    return min(found, key=len, default=None)


def _in_effect(binding: Binding, at: ast.AST) -> bool:
    if scope_of(at).owner(binding.name) is not binding.scope or binding.is_outer_write:
        return False
    place = moment_of(at) if binding.is_global else at
    if not always_bound(binding, place):
        return False
    is_deferred = function_of(at) is not binding.scope.function
    rivals = binding.scope.all(binding.name) if is_deferred else live(binding.scope, binding.name, place)
    return all(b.kind == "import" and imported_name(b) == imported_name(binding) for b in rivals)


def add_import(statement: str, at: ast.AST) -> list[Edit]:
    """Puts an import among its kind before `at`: a standard module in alphabetical order, another after its package."""
    top = top_statement(at)
    package = statement.split()[1].partition(".")[0]
    earlier = [s for s in _top_imports(program_of(at)) if start(s) < start(top)]
    if package in sys.stdlib_module_names:
        group = [s for s in earlier if source_of(s) is source_of(earlier[0])]
        peers = [s for s in group if _package(s) in sys.stdlib_module_names]
        before = [s for s in peers if _order(text(s)) < _order(statement)]
        if before:
            return insert_after(before[-1], statement)
        if group:
            first = (peers or group)[0]
            gap = "\n" if not peers and not program_of(at).in_kernel else ""
            return [
                edit(source_of(first), line_start(first), line_start(first), f"{indent_of(first)}{statement}\n{gap}")
            ]
    elif peers := [s for s in earlier if _package(s) == package] or earlier:
        is_same_cell = _package(peers[-1]) == package or source_of(peers[-1]) is source_of(top)
        if is_same_cell:
            return insert_after(peers[-1], statement)
    return insert_before(first_statement(top), statement + "\n")


def add_import_after(statement: str, anchor: ast.stmt, at: ast.AST) -> list[Edit]:
    """Puts an import after `anchor`, under the same `if` or `try`, unless that block has it in time for `at`."""
    block = block_of(anchor)
    wanted = ast.parse(statement).body[0]
    assert isinstance(wanted, ast.Import | ast.ImportFrom)
    for binding in program_of(at).index.imports:
        if binding.statement not in block or _meaning(binding) != _first_meaning(wanted):
            continue
        if function_of(at) is not function_of(anchor) or start(binding.node) < start(at):
            return []
    return insert_after(anchor, statement)


def _meaning(binding: Binding) -> tuple[str, str]:
    return binding.name, imported_name(binding)


def _first_meaning(statement: ast.Import | ast.ImportFrom) -> tuple[str, str]:
    """Returns the first variable that an import binds, and the dotted name of what it holds."""
    alias = statement.names[0]
    if isinstance(statement, ast.ImportFrom):
        return alias.asname or alias.name, f"{statement.module}.{alias.name}"
    if alias.asname:
        return alias.asname, alias.name
    package = alias.name.partition(".")[0]
    return package, package


def add_local_import(statement: str, at: ast.AST) -> list[Edit]:
    """Puts an import first in the block of `at`, so that code which keeps out of that block does not need it."""
    user = statement_of(at)
    if isinstance(parent(user), ast.Module):
        return insert_before(user, statement)
    for sibling in block_of(user):
        if not (isinstance(sibling, ast.Expr) and isinstance(sibling.value, ast.Constant)):
            return insert_before(sibling, statement)
    return insert_before(user, statement)


def as_one_block(imports: Iterable[Edit]) -> list[Edit]:
    """Sorts the edits of several new imports. Of those that land at one place, only the last keeps its blank line."""
    ordered = sorted(set(imports), key=lambda change: (change.path, change.cell, change.start, change.text))
    for index, (one, following) in enumerate(pairwise(ordered)):
        if (one.path, one.cell, one.start) == (following.path, following.cell, following.start):
            ordered[index] = dataclasses.replace(one, text=one.text.replace("\n\n", "\n"))
    return ordered


def first_statement(node: ast.AST) -> ast.stmt:
    """The first statement of the node's cell that an import may precede."""
    top = top_statement(node)
    module = parent(top)
    assert isinstance(module, ast.Module)
    opening = top
    for statement in reversed(module.body[: module.body.index(top)]):
        is_docstring = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
        is_future = isinstance(statement, ast.ImportFrom) and statement.module == "__future__"
        if is_docstring or is_future or has_magic(statement):
            break
        opening = statement
    return opening


def _top_imports(program: Program) -> list[ast.stmt]:
    statements = dict.fromkeys(binding.statement for binding in program.index.imports)
    return [
        s for s in statements if isinstance(parent(s), ast.Module) and stands_alone(s) and _package(s) != "__future__"
    ]


def _package(statement: ast.stmt) -> str:
    return text(statement).split()[1].partition(".")[0].rstrip(",")


def _order(statement: str) -> tuple[bool, str]:
    return statement.startswith("from"), statement.split()[1].lower()


def import_line(binding: Binding) -> str:
    """An import statement that makes this binding alone."""
    alias, statement = binding.node, binding.statement
    if isinstance(statement, ast.ImportFrom):
        return f"from {'.' * statement.level}{statement.module or ''} import {ast.unparse(alias)}"
    return f"import {ast.unparse(alias)}"


def remove_imports(bindings: Collection[Binding]) -> list[Edit]:
    """Takes names out of their import statements, and the statements too if nothing is left."""
    doomed = {binding.node for binding in bindings}
    edits, whole = [], []
    for statement in dict.fromkeys(binding.statement for binding in bindings):
        assert isinstance(statement, ast.Import | ast.ImportFrom)
        names = statement.names
        kept = [index for index, alias in enumerate(names) if alias not in doomed]
        if not kept:
            whole.append(statement)
            continue
        source = source_of(statement)
        edits += [edit(source, span(names[i])[0], span(names[i + 1])[0], "") for i in range(kept[-1]) if i not in kept]
        if kept[-1] < len(names) - 1:
            edits.append(edit(source, span(names[kept[-1]])[1], span(names[-1])[1], ""))
    return edits + remove(whole)
