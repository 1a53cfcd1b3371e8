"""Names a library's module or function at some place, imports it if need be, and trims imports."""

import ast
import dataclasses
import sys
from collections.abc import Collection, Iterable
from itertools import pairwise

from spawnfix.documents.edits import Edit
from spawnfix.editing.lines import indent_of, line_start, next_statement, previous_statement, stands_alone
from spawnfix.editing.statements import edit, insert_after, insert_before, remove
from spawnfix.editing.style import free_name
from spawnfix.syntax.facts import fact
from spawnfix.syntax.flow import always_bound, live
from spawnfix.syntax.module import Module, module_of
from spawnfix.syntax.nodes import (
    Source,
    block_of,
    function_of,
    has_magic,
    moment_of,
    parent,
    source_of,
    span,
    start,
    statement_of,
    top_statement,
)
from spawnfix.syntax.scopes import Binding, imported_name, scope_of

Import = ast.Import | ast.ImportFrom


def refer_to(dotted: str, at: ast.AST, *, statement: str | None = None, comment: str = "") -> tuple[str, list[Edit]]:
    """Returns how code at `at` can spell a dotted name, and the import to add if the program has none that serves.

    `statement` is the import to add, by default `import` of the first part: for `torch_xla.runtime.world_size`
    give `import torch_xla.runtime as xr`. Fixes that add the same import make the same edit, which is applied once.
    """
    if (spelled := spelling(dotted, at)) and _may_rely_on(spelled.partition(".")[0], at):
        return spelled, []
    module = module_of(at)
    new = _parse_import(statement or f"import {dotted.partition('.')[0]}")
    alias = new.names[0]
    imported = alias.name
    if isinstance(new, ast.ImportFrom):
        imported = f"{new.module}.{alias.name}"
    name = alias.asname or alias.name
    if _means_something_else(module, *_first_meaning(new)):
        name = alias.asname = free_name(module, "_" + name.rpartition(".")[2])
    return name + dotted.removeprefix(imported), add_import(ast.unparse(new) + comment, at)


def refer_from(dotted: str, at: ast.AST) -> tuple[str, list[Edit]]:
    """Like `refer_to` with a `from` import. It joins a line that takes other names from the same module."""
    package, _, name = dotted.rpartition(".")
    spelled, imports = refer_to(dotted, at, statement=f"from {package} import {name}")
    for binding in module_of(at).index.imports if imports and spelled == name else ():
        line = binding.statement
        if not isinstance(line, ast.ImportFrom) or _first_module(line) != package:
            continue
        if line.lineno == line.end_lineno and _in_effect(binding, at) and _is_at_hand(line, at):
            last = span(line.names[-1])[1]
            return name, [edit(source_of(line), last, last, f", {name}")]
    return spelled, imports


def _is_at_hand(node: ast.AST, at: ast.AST) -> bool:
    """Tells whether a fix at one place can count on the cell of another."""
    module = module_of(at)
    return not (module.in_kernel and module.document.hints.keeps_imports_local) or source_of(node) is source_of(at)


def _may_rely_on(name: str, at: ast.AST) -> bool:
    """Tells whether an imported name is sure to be there. One that the cell reads already has to be."""
    index = module_of(at).index
    imports = [binding.node for binding in index.imports if binding.name == name]
    return any(_is_at_hand(node, at) for node in (*imports, *index.reads.get(name, ())))


@fact
def _means_something_else(module: Module, name: str, meaning: str) -> bool:
    """Says whether any scope binds this name to anything but an import of `meaning`."""
    for scope in [module.index.globals, *module.index.inner.values()]:
        if not _all_import(scope.all(name), meaning):
            return True
    return False


def _all_import(bindings: Iterable[Binding], meaning: str) -> bool:
    return all(binding.kind == "import" and imported_name(binding) == meaning for binding in bindings)


def spelling(dotted: str, at: ast.AST) -> str | None:
    """Returns the shortest way to write a dotted name with the imports that are sure to be in effect at `at`."""
    found = []
    for binding in module_of(at).index.imports:
        imported = imported_name(binding)
        if f"{dotted}.".startswith(f"{imported}.") and _in_effect(binding, at):
            found.append(binding.name + dotted.removeprefix(imported))
    return min(found, key=len, default=None)


def _in_effect(binding: Binding, at: ast.AST) -> bool:
    if scope_of(at).owner(binding.name) is not binding.scope or binding.is_outer_write:
        return False
    place = moment_of(at) if binding.is_global else at
    if not always_bound(binding, place):
        return False
    if function_of(at) is binding.scope.function:
        rivals = live(binding.scope, binding.name, place)
    else:
        # The function may be called after any of them.
        rivals = binding.scope.all(binding.name)
    return _all_import(rivals, imported_name(binding))


def add_import(statement: str, at: ast.AST) -> list[Edit]:
    """Puts an import among its kind before `at`: a standard module in alphabetical order, another after its package."""
    top = top_statement(at)
    new = _parse_import(statement)
    earlier = [other for other in _top_imports(module_of(at)) if start(other) < start(top) and _is_at_hand(other, at)]
    if earlier and _is_standard(new):
        return _among_standard_imports(statement, earlier, source_of(top))
    same_package = [other for other in earlier if _package(other) == _package(new)]
    if same_package:
        return insert_after(same_package[-1], statement)
    if earlier and source_of(earlier[-1]) is source_of(top):
        return insert_after(earlier[-1], statement)
    return insert_before(first_statement(top), statement + "\n")


def _among_standard_imports(statement: str, earlier: list[Import], user: Source) -> list[Edit]:
    """Puts an import of a standard module into the first cell that has imports, unless the user's has such itself."""
    earlier = [other for other in earlier if not _sets_up_machine(source_of(other))] or earlier
    if any(source_of(other) is user and _is_standard(other) for other in earlier):
        earlier = [other for other in earlier if source_of(other) is user]
    source = source_of(earlier[0])
    standard = [other for other in earlier if source_of(other) is source and _is_standard(other)]
    order = _sort_key(_parse_import(statement))
    before = [other for other in standard if _sort_key(other) < order]
    if before:
        return insert_after(before[-1], statement)
    following = (standard or earlier)[0]
    code = f"{indent_of(following)}{statement}\n"
    if not standard and not module_of(following).in_kernel:
        code += "\n"
    return [edit(source, line_start(following), line_start(following), code)]


def _sets_up_machine(source: Source) -> bool:
    """A cell that installs packages, mounts a drive or logs in has imports only for that, and is often skipped."""
    if "google.colab" in source.text or "login(" in source.text:
        return True
    return any(magic.name == "pip" or "pip install" in magic.argument for magic in source.parsed.magics)


def add_import_to_cell(statement: str, at: ast.stmt) -> list[Edit]:
    """Puts an import after those that open the cell of `at`, or else at its top. `at` must not open the cell itself."""
    first = last = first_statement(at)
    if not isinstance(first, Import):
        return insert_before(first, statement + "\n")
    while isinstance(following := next_statement(last), Import) and following is not at:
        last = following
    return insert_after(last, statement)


def add_import_after(statement: str, anchor: ast.stmt, at: ast.AST) -> list[Edit]:
    """Puts an import after `anchor`, under the same `if` or `try`, unless that block has it in time for `at`."""
    block = block_of(anchor)
    wanted = _first_meaning(_parse_import(statement))
    for binding in module_of(at).index.imports:
        if binding.statement not in block or (binding.name, imported_name(binding)) != wanted:
            continue
        if function_of(at) is not function_of(anchor) or start(binding.node) < start(at):
            return []
    return insert_after(anchor, statement)


def _parse_import(statement: str) -> Import:
    node = ast.parse(statement).body[0]
    assert isinstance(node, Import)
    return node


def _first_meaning(statement: Import) -> tuple[str, str]:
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
    """Returns the first statement of the node's cell that an import may precede."""
    first = top_statement(node)
    while (previous := previous_statement(first)) and not _must_precede_imports(previous):
        first = previous
    return first


def _must_precede_imports(statement: ast.stmt) -> bool:
    """A magic may install what is imported."""
    match statement:
        case ast.Expr(value=ast.Constant()) | ast.ImportFrom(module="__future__"):
            return True
    return has_magic(statement)


def _top_imports(module: Module) -> list[Import]:
    """Returns the top-level imports that a new one may stand beside."""
    found = []
    for statement in dict.fromkeys(binding.statement for binding in module.index.imports):
        if not isinstance(statement, Import) or not isinstance(parent(statement), ast.Module):
            continue
        if stands_alone(statement) and _package(statement) != "__future__":
            found.append(statement)
    return found


def _first_module(statement: Import) -> str:
    if isinstance(statement, ast.ImportFrom):
        return "." * statement.level + (statement.module or "")
    return statement.names[0].name


def _package(statement: Import) -> str:
    return _first_module(statement).partition(".")[0]


def _is_standard(statement: Import) -> bool:
    return _package(statement) in sys.stdlib_module_names


def _sort_key(statement: Import) -> tuple[bool, str]:
    return isinstance(statement, ast.ImportFrom), _first_module(statement).lower()


def import_line(binding: Binding) -> str:
    """Returns an import statement that makes this binding alone."""
    alias, statement = binding.node, binding.statement
    if isinstance(statement, ast.ImportFrom):
        return f"from {_first_module(statement)} import {ast.unparse(alias)}"
    return f"import {ast.unparse(alias)}"


def remove_imports(bindings: Collection[Binding]) -> list[Edit]:
    """Takes names out of their import statements, and the statements too if nothing is left."""
    doomed = {binding.node for binding in bindings}
    edits = []
    emptied = []
    for statement in dict.fromkeys(binding.statement for binding in bindings):
        assert isinstance(statement, Import)
        if doomed.issuperset(statement.names):
            emptied.append(statement)
        else:
            edits += _remove_names(statement, doomed)
    return edits + remove(emptied)


def _remove_names(statement: Import, doomed: Collection[ast.AST]) -> list[Edit]:
    """A name goes with the comma after it, and the last names go with the comma before them."""
    source, names = source_of(statement), statement.names
    last_kept = [alias for alias in names if alias not in doomed][-1]
    edits = []
    for alias, following in pairwise(names):
        if alias is last_kept:
            edits.append(edit(source, span(alias)[1], span(names[-1])[1], ""))
            break
        if alias in doomed:
            edits.append(edit(source, span(alias)[0], span(following)[0], ""))
    return edits
