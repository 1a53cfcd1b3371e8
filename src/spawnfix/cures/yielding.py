"""Rewrites a statement that sets torchrun's variables, so that it leaves alone those that are set already."""

import ast

from spawnfix.cures.rank_settings import Override
from spawnfix.documents.edits import Edit
from spawnfix.editing.expressions import detached, operand
from spawnfix.editing.imports import spelling
from spawnfix.editing.indentation import indented
from spawnfix.editing.lines import indent_of, stands_alone
from spawnfix.editing.statements import replace
from spawnfix.editing.style import indent_unit, literal
from spawnfix.libraries.state import RENDEZVOUS_VARIABLES
from spawnfix.program import Program
from spawnfix.semantics.values import entries
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import (
    arguments,
    inside,
    parent,
    statement_of,
    text,
    walk,
)


def yielding(program: Program, statement: ast.stmt, group: list[Override]) -> list[Edit] | None:
    """Returns the edits, or None if the variables cannot be parted from the other things that the statement sets."""
    node, variable = group[0].node, group[0].variable
    environ = _environ_at(program, node)
    if environ is None:
        return []  # `putenv` alone does not change `os.environ`, which is what torch reads.

    if pairs := _only_pairs(program, statement):
        calls = [f"{environ}.setdefault({key}, {detached(value)})" for key, value in pairs]
        separator = f"\n{indent_of(statement)}" if stands_alone(statement) else "; "
        return [replace(statement, separator.join(calls))]
    if _sets_nothing_else(program, statement) and stands_alone(statement):
        return [_unless_set(statement, variable, environ)]
    return _with_lookups(program, group, environ)


def _environ_at(program: Program, node: ast.expr) -> str | None:
    """Returns how the code at an override spells `os.environ`."""
    for inner in walk(node):
        if isinstance(inner, ast.Name | ast.Attribute) and program.qualified_name(inner) == "os.environ":
            return text(inner)
    return spelling("os.environ", node)


def _is_torchruns_key(program: Program, key: ast.expr | None) -> bool:
    return key is not None and all(each.value in RENDEZVOUS_VARIABLES for each in program.strings(key))


def _is_torchruns_item(program: Program, target: ast.expr) -> bool:
    match target:
        case ast.Subscript(value=owner, slice=key):
            return program.qualified_name(owner) == "os.environ" and _is_torchruns_key(program, key)
        case ast.Tuple(elts=items) | ast.List(elts=items):
            return all(_is_torchruns_item(program, item) for item in items)
    return False


def _only_pairs(program: Program, statement: ast.stmt) -> list[tuple[str, ast.expr]]:
    """Returns each key's text with its value, if the statement writes out torchrun's variables and nothing else."""
    pairs: list[tuple[str, ast.expr]] = []
    if not _sets_nothing_else(program, statement):
        return pairs
    match statement:
        case ast.Assign(targets=[ast.Subscript(slice=key)], value=value):
            pairs.append((text(key), value))
        case ast.AnnAssign(target=ast.Subscript(slice=key), value=ast.expr() as value):
            pairs.append((text(key), value))
        case ast.Assign(targets=[ast.Tuple(elts=targets)], value=ast.Tuple(elts=values)):
            for target, value in zip(targets, values, strict=False):
                if not isinstance(target, ast.Subscript) or isinstance(value, ast.Starred):
                    return []
                pairs.append((text(target.slice), value))
        case ast.Expr(value=ast.Call(args=[key, value])):
            pairs.append((text(key), value))
    return pairs


def _sets_nothing_else(program: Program, statement: ast.stmt) -> bool:
    match statement:
        case ast.Assign(targets=targets):
            return all(_is_torchruns_item(program, target) for target in targets)
        case ast.AnnAssign(target=target):
            return _is_torchruns_item(program, target)
        case ast.Expr(value=ast.Call(func=func, args=[key, _])) if program.qualified_name(func) == "os.putenv":
            return _is_torchruns_key(program, key)
        case ast.Expr(value=ast.Call() as call) if program.qualified_name(call.func) == "os.environ.update":
            return _has_only_torchruns_keys(program, call)
    return False


def _has_only_torchruns_keys(program: Program, update: ast.Call) -> bool:
    if any(keyword.arg not in RENDEZVOUS_VARIABLES for keyword in update.keywords):
        return False
    for table in update.args:
        if not isinstance(table, ast.Dict) or not all(_is_torchruns_key(program, key) for key in table.keys):
            return False
    return True


def _unless_set(statement: ast.stmt, variable: str, environ: str) -> Edit:
    """One test serves for all the variables, since torchrun sets them all."""
    module = module_of(statement)
    indent = indent_of(statement)
    body = indented(indent + text(statement), indent_unit(module))
    return replace(statement, f"if {literal(module, variable)} not in {environ}:\n{body}")


def _with_lookups(program: Program, group: list[Override], environ: str) -> list[Edit] | None:
    """Makes each value the fallback of its variable, in a statement that does more. Returns None if it cannot."""
    module = module_of(group[0].node)
    inline: dict[ast.expr, str] = {}
    in_tables: dict[ast.expr, dict[str, None]] = {}
    for override in group:
        value, variable = override.value, override.variable
        if value is None:
            return None
        if inside(value, statement_of(override.node)):
            if inline.setdefault(value, variable) != variable:
                return None
            continue
        tables = [table for table in _tables_of(override.node) if entries(program, table, variable)]
        if not tables:
            return None
        in_tables.setdefault(tables[-1], {})[variable] = None
    if any(inside(value, table) for value in inline for table in in_tables):
        return None

    edits = []
    for value, variable in inline.items():
        edits.append(replace(value, f"{environ}.get({literal(module, variable)}, {text(value)})"))
    for table, variables in in_tables.items():
        edits.append(_with_own_entries(table, list(variables), environ))
    return edits


def _tables_of(node: ast.expr) -> list[ast.expr]:
    """Returns what an `update` or a `|=` merges into the environment."""
    if isinstance(node, ast.Call):
        return arguments(node)
    merge = parent(node)
    return [merge.value] if isinstance(merge, ast.AugAssign) else []


def _with_own_entries(table: ast.expr, variables: list[str], environ: str) -> Edit:
    """Edits the use of a table that is made elsewhere, since that may be before torchrun starts, or for others too."""
    items = [f"**{operand(table)}"]
    for variable in variables:
        key = literal(module_of(table), variable)
        if isinstance(table, ast.Name | ast.Attribute):
            items.append(f"{key}: {environ}.get({key}, {text(table)}.get({key}))")
        else:
            items.append(f"{key}: {environ}[{key}]")
    return replace(table, "{" + ", ".join(items) + "}")
