"""A cell in outline, to tell an edited cell from another one where the front end sends no ids."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import PurePath

from spawnfix.documents.syntax import MagicCall, parse
from spawnfix.syntax.nodes import Code, Definition, root_name

_SIMILAR = 0.6


@dataclass(frozen=True)
class Outline:
    lines: tuple[str, ...]
    parses: bool = True
    writes: str | None = None
    """The file that `%%writefile` replaces."""
    headings: frozenset[str] = frozenset()
    """What each statement is about, without the details that an edit changes."""
    binds: frozenset[str] = frozenset()
    changes: frozenset[str] = frozenset()
    """Variables whose items or attributes it assigns."""
    takes: frozenset[str] = frozenset()
    """Names that it reads as it runs, before it binds them."""
    mentions: frozenset[str] = frozenset()
    """Variables and imported modules, also those in a file that it writes."""
    module: str | None = None
    """The name by which a file that it writes is imported."""


def outline(source: str) -> Outline:
    parsed = parse(source, ipython=True)
    lines = tuple(filter(None, map(str.strip, source.split("\n"))))
    if parsed.tree is None:
        return Outline(lines, parses=False)
    if (magic := parsed.cell_magic) and magic.target:
        written, module = parse(source[magic.body_start :], ipython=False).tree, PurePath(magic.target).stem
        mentions = _mentions(written) if written else frozenset()
        return Outline(lines, writes=None if magic.append else magic.target, mentions=mentions, module=module)
    binds: set[str] = set()
    takes: set[str] = set()
    nodes = list(_as_they_run(parsed.tree))
    for node in nodes:
        match node:
            case ast.Name(ctx=ast.Load(), id=name) | ast.AugAssign(target=ast.Name(id=name)):
                takes |= {name} - binds
            case ast.Name(id=name) | ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
                binds.add(name)
            case ast.ClassDef(name=name):
                binds.add(name)
            case ast.alias():
                binds.add(node.asname or node.name.partition(".")[0])
    stores = [n for n in nodes if isinstance(n, ast.Attribute | ast.Subscript) and isinstance(n.ctx, ast.Store)]
    return Outline(
        lines,
        headings=frozenset(filter(None, map(_heading, nodes))),
        binds=frozenset(binds),
        changes=frozenset(root.id for store in stores if (root := root_name(store))),
        takes=frozenset(takes),
        mentions=_mentions(parsed.tree),
    )


def _mentions(tree: ast.AST) -> frozenset[str]:
    nodes = list(ast.walk(tree))
    modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module}
    return frozenset(modules | {node.id for node in nodes if isinstance(node, ast.Name)})


def _as_they_run(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    if not isinstance(node, Code):
        children = list(ast.iter_child_nodes(node))
        is_assignment = isinstance(node, ast.Assign | ast.AnnAssign | ast.NamedExpr)
        for child in reversed(children) if is_assignment else children:
            yield from _as_they_run(child)


def _heading(node: ast.AST) -> str | None:
    match node:
        case ast.Assign(targets=[target, *_]) | ast.AnnAssign(target=target):
            return f"{ast.unparse(target)} ="
        case ast.Expr(value=MagicCall(magic=magic)):
            return f"%{magic.name} {magic.argument}"
        case ast.Expr(value=ast.Call(args=[first, *others]) as call) if others or call.keywords:
            return f"{ast.unparse(call.func)}({ast.unparse(first)}"
        case ast.Expr() | ast.AugAssign() | ast.alias():
            return ast.unparse(node)
    return f"def {node.name}" if isinstance(node, Definition) else None


def likeness(old: Outline, new: Outline, *, old_failed: bool) -> float:
    """Above zero if `new` reads as an edit of `old`. In doubt zero: a cell too many costs less than a lost one."""
    if old.lines == new.lines or (old.writes and old.writes == new.writes):
        return 2
    if old.parses and not (old.binds <= new.binds and new.takes & old.binds <= old.takes):
        return 0
    if old.binds & old.takes and not old_failed:  # steps such as `df = df.dropna()` build on each other
        return 0
    shared = len(old.headings & new.headings)
    if shared and 3 * shared >= 2 * len(old.headings) and 3 * shared >= len(new.headings):
        return 1 + shared / len(old.headings | new.headings)
    if old_failed or not old.parses:
        ratio = SequenceMatcher(None, " ".join(old.lines).split(), " ".join(new.lines).split()).ratio()
        return ratio if ratio >= _SIMILAR else 0
    return 0
