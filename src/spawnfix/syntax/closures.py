"""What a lambda, a nested function or a local class takes from the function around it."""

import ast
from collections.abc import Iterator

from spawnfix.libraries.containers import ADDERS
from spawnfix.syntax.flow import loops_around, resolve
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import (
    Code,
    Position,
    ancestors,
    called_name,
    end,
    function_of,
    header,
    inside,
    parent,
    root_name,
    start,
    statement_of,
)
from spawnfix.syntax.scopes import Binding, Scope, defaults, owner_of, scope_of


def binding_of(code: Code) -> Binding | None:
    """The name that a definition has, or that a lambda gets from a plain `name = lambda ...`."""
    holder = parent(code)
    if not isinstance(code, ast.Lambda):
        name, node = code.name, code
    elif isinstance(holder, ast.Assign) and len(holder.targets) == 1 and isinstance(holder.targets[0], ast.Name):
        name, node = holder.targets[0].id, holder.targets[0]  # type: ignore[assignment]
    else:
        return None
    return next((b for b in scope_of(node).owner(name).all(name) if b.node is node), None)


def code_of(binding: Binding) -> Code | None:
    """The reverse of `binding_of`."""
    if isinstance(binding.node, Code):
        return binding.node
    value = binding.value
    return value if isinstance(value, ast.Lambda) and binding_of(value) is binding else None


def is_local(code: Code) -> bool:
    """Whether pickle cannot find the code by its name."""
    if isinstance(code, ast.Lambda):
        return True
    binding = binding_of(code)
    return binding is not None and binding.scope.function is not None and not isinstance(parent(code), ast.ClassDef)


def references(binding: Binding) -> list[ast.Name]:
    reads = module_of(binding.node).index.reads.get(binding.name, ())
    return [read for read in reads if owner_of(read) is binding.scope]


def outer_reads(code: Code) -> list[ast.Name]:
    """The reads, globals among them, of names that are not the code's own."""
    reads = module_of(code).index.reads_in[code]
    return [read for read in reads if (home := owner_of(read).node) is None or not inside(home, code)]


def runs_when_defined(node: ast.AST, code: Code) -> bool:
    """True of defaults, annotations, decorators, bases and class bodies."""
    return function_of(node) is function_of(code)


def computed_defaults(code: Code) -> list[tuple[ast.arg, ast.expr]]:
    """The defaults that depend on when the definition runs."""
    return [(parameter, value) for parameter, value in defaults(code) if not _is_literal(value)]


def _is_literal(node: ast.AST) -> bool:
    if isinstance(node, ast.Tuple | ast.UnaryOp | ast.BinOp):
        return all(_is_literal(child) for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr))
    return isinstance(node, ast.Constant)


def nonlocal_writes(code: Code) -> list[Binding]:
    """The variables of functions around the code that it assigns."""
    scopes = [module_of(code).index.inner[outer] for outer in ancestors(code) if isinstance(outer, Code)]
    return [b for scope in scopes for bindings in scope.outer_writes.values() for b in bindings if inside(b.node, code)]


def late_binding(site: ast.expr | ast.stmt, owner: Scope, name: str, *, until_start: bool) -> Binding | None:
    """A binding that can change the variable after `site` made a function, and before that is last handed on.

    With `until_start`, nothing counts after the last `.start()`, by when the processes have their copies.
    """
    if owner.node is not None and not isinstance(owner.node, Code):
        return owner.bindings[name][0]
    last = _last_use(site, until_start)
    left_behind = [loop for loop in loops_around(site) if last > end(loop)]
    for binding in owner.bindings.get(name, ()):
        is_repeated = any(inside(binding.node, loop) for loop in left_behind)
        if binding.kind != "del" and (is_repeated or end(site) <= binding.position < last):
            return binding
    return next(iter(owner.outer_writes.get(name, ())), None)


def _last_use(site: ast.expr | ast.stmt, until_start: bool) -> Position:
    function, index = function_of(site), module_of(site).index
    statements, seen = [statement_of(site)], set()
    last = start(site)
    for statement in statements:
        for holder in _holders(statement):
            owner = scope_of(statement).owner(holder)
            if holder in seen:
                continue
            seen.add(holder)
            reads = [r for r in index.reads.get(holder, ()) if owner_of(r) is owner and start(r) > start(site)]
            outlives = any(b.kind == "parameter" or b.scope.function is not function for b in owner.all(holder))
            last = max([last, *map(start, reads), *([end(function)] if function and outlives else [])])
            statements += [statement_of(read) for read in reads if _sees(read, statement)]
    starts = [end(call) for call in index.calls.get("start", ()) if function_of(call) is function]
    return min(last, max(starts)) if until_start and starts and max(starts) > start(site) else last


def _sees(read: ast.Name, statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) or any(binding.statement is statement for binding in resolve(read))


def _holders(statement: ast.stmt) -> Iterator[str]:
    """The variables that can keep what the statement mentions."""
    match statement:
        case ast.Assign() | ast.AnnAssign() | ast.AugAssign():
            for target in getattr(statement, "targets", None) or [statement.target]:  # type: ignore[union-attr]
                roots = (root_name(part) for part in getattr(target, "elts", [target]))
                yield from (root.id for root in roots if root)
        case ast.Expr(value=ast.Call() as call) if called_name(call) in ADDERS:
            yield from [root.id] if (root := root_name(call)) else []
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            yield statement.name
        case ast.With() if header(statement):
            yield from (item.optional_vars.id for item in statement.items if isinstance(item.optional_vars, ast.Name))
