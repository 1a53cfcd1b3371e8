"""Checks on every fix before it is shown or written. A failure is a bug in spawnfix, never the user's."""

import ast
import warnings
from collections.abc import Iterable

from spawnfix import support
from spawnfix.cures.remedy import Fix
from spawnfix.documents.model import Document, UnreadableError
from spawnfix.documents.storage import new_schema_errors, write
from spawnfix.findings import Change
from spawnfix.processes.command_words import names_launcher
from spawnfix.program import Program
from spawnfix.syntax.flow import resolve
from spawnfix.syntax.module import Module
from spawnfix.syntax.nodes import Source
from spawnfix.syntax.scopes import BUILTINS

_FROM_IPYTHON = frozenset({"get_ipython", "display", "_exit_code"})


class BadFixError(Exception):
    """The message says what the fix would have broken."""


def verify_pass(before: Program, after: Program, touched: list[Change], fixes: list[Fix]) -> None:
    for change in touched:
        broken = _compile_errors(change.after, change.before)
        if broken and len(broken) > len(_compile_errors(change.before, change.after)):
            raise BadFixError(f"the result does not compile ({broken[0]})")
    if names_launcher(after):
        from spawnfix.processes.command_launches import unread_launches

        if len(list(unread_launches(after))) > len(list(unread_launches(before))):
            raise BadFixError("the shell code would not parse")
    if lost := _undefined(after, touched) - _undefined(before, touched):
        raise BadFixError(f"`{min(lost)}` would be undefined")
    if moved := [statement for fix in fixes for statement in fix.moved]:
        kinds = {type(statement) for statement in moved}
        trees = set()
        for module in _modules(after, touched):
            if not module.in_kernel:
                trees |= {ast.dump(statement) for statement in module.index.statements if type(statement) in kinds}
        if any(ast.dump(statement) not in trees for statement in moved):
            raise BadFixError("a definition changed as it moved")


def verify_documents(changes: Iterable[Change]) -> None:
    for change in changes:
        try:
            errors = new_schema_errors(change.after) if change.after.is_notebook and change.after.data else []
            if not change.after.is_notebook:
                write(change.after)
        except UnreadableError as error:
            errors = [str(error)]
        if errors:
            raise BadFixError(f"{change.after.path.name} would not be valid ({errors[0]})")


def _compile_errors(document: Document | None, other: Document | None) -> list[str]:
    """Returns the errors in those of a document's cells that the other document does not have."""
    if document is None:
        return []
    same = {cell.source for cell in other.cells} if other else set()
    errors = []
    for cell in document.cells:
        if cell.is_python and cell.source not in same:
            parsed = Source(document.path, 0, cell.source, document.is_notebook).parsed
            try:
                with warnings.catch_warnings(action="ignore"):
                    if parsed.tree:
                        compile(parsed.tree, "<cell>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
            except (SyntaxError, ValueError) as error:
                errors.append(str(error))
            errors += [parsed.error.message] if parsed.error else []
    return errors


def _modules(program: Program, touched: list[Change]) -> list[Module]:
    project = program.project
    changed = [project.module_at(change.after.path) for change in touched if _is_users_script(change)]
    return list(dict.fromkeys([*project.own_modules, *filter(None, changed)]))


def _is_users_script(change: Change) -> bool:
    return not change.after.is_notebook and not support.is_helper(change.after.path)


def _undefined(program: Program, touched: list[Change]) -> set[str]:
    lent = {*program.index.globals.bindings, *program.index.globals.outer_writes}
    found = set()
    for module in _modules(program, touched):
        if module.index.star_imports:
            continue
        known = BUILTINS | _FROM_IPYTHON
        if module in program.worker_modules().values():
            known |= lent
        for name, reads in module.index.reads.items():
            if name not in known and not all(map(resolve, reads)):
                found.add(name)
    return found
