"""A cell in outline, to tell an edited cell from another one where the front end sends no ids."""

import ast
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache
from pathlib import Path, PurePath

from spawnfix.documents.nesting import room_to_recurse
from spawnfix.documents.syntax import MagicCall
from spawnfix.syntax.index import Index
from spawnfix.syntax.nodes import Definition, Source, function_of, root_name, start
from spawnfix.syntax.scopes import owner_of

_SIMILAR = 0.6


@dataclass(frozen=True)
class Outline:
    lines: tuple[str, ...]
    parses: bool = True
    writes: str | None = None
    """The cell's `%%writefile` replaces this file."""
    headings: frozenset[str] = frozenset()
    """These say what each statement is about, without the details that an edit changes."""
    binds: frozenset[str] = frozenset()
    assigns: frozenset[str] = frozenset()
    """It binds these other than by an import."""
    changes: frozenset[str] = frozenset()
    """The cell assigns items or attributes of these variables."""
    takes: frozenset[str] = frozenset()
    """It reads these names as it runs, before it binds them."""
    mentions: frozenset[str] = frozenset()
    """It names these variables and imported modules, or a file that it writes does."""
    module: str | None = None
    """A file that it writes is imported by this name."""

    @property
    def needs(self) -> frozenset[str]:
        """Other cells have to provide these."""
        return self.mentions - (self.binds - self.takes)


@lru_cache(maxsize=4096)
@room_to_recurse()
def outline(text: str) -> Outline:
    source = Source(Path(), 0, text, in_notebook=True)
    lines = tuple(filter(None, map(str.strip, text.split("\n"))))
    if source.parsed.tree is None:
        return Outline(lines, parses=False)
    index = Index([source], reuse=False)
    magic = source.parsed.cell_magic
    if magic and magic.target:
        writes = None if magic.append else magic.target
        return Outline(lines, writes=writes, mentions=_mentions(index), module=PurePath(magic.target).stem)
    return Outline(
        lines,
        headings=_headings(index),
        binds=frozenset(index.globals.bindings),
        assigns=frozenset(index.globals.bindings) - {binding.name for binding in index.imports},
        changes=_changed(index),
        takes=_taken(index),
        mentions=_mentions(index),
    )


def _changed(index: Index) -> frozenset[str]:
    roots = [root_name(store) for store in index.stores if function_of(store) is None]
    return frozenset(root.id for root in roots if root)


def _taken(index: Index) -> frozenset[str]:
    found = set()
    for name, reads in index.reads.items():
        bindings = index.globals.bindings.get(name, [])
        for read in reads:
            is_bound = any(binding.position <= start(read) for binding in bindings)
            if not is_bound and function_of(read) is None and owner_of(read) is index.globals:
                found.add(name)
    return frozenset(found)


def _mentions(index: Index) -> frozenset[str]:
    found = set(index.reads)
    for statement in [*index.star_imports, *(binding.statement for binding in index.imports)]:
        if isinstance(statement, ast.ImportFrom) and statement.module:
            found.add(statement.module)
    return frozenset(found)


def _headings(index: Index) -> frozenset[str]:
    found = set()
    for statement in index.statements:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            found |= set(map(ast.unparse, statement.names))
        elif heading := _heading(statement):
            found.add(heading)
    return frozenset(found)


def _heading(statement: ast.stmt) -> str | None:
    match statement:
        case ast.Assign(targets=[target, *_]) | ast.AnnAssign(target=target):
            return f"{ast.unparse(target)} ="
        case ast.Expr(value=MagicCall(magic=magic)):
            return f"%{magic.name} {magic.argument}"
        case ast.Expr(value=ast.Call(args=[first, *others]) as call) if others or call.keywords:
            return f"{ast.unparse(call.func)}({ast.unparse(first)}"
        case ast.Expr() | ast.AugAssign():
            return ast.unparse(statement)
    return f"def {statement.name}" if isinstance(statement, Definition) else None


def likeness(old: Outline, new: Outline, *, old_failed: bool) -> float:
    """Returns more than zero if `new` reads as an edit of `old`.

    In doubt it returns zero, because a cell too many costs less than a lost one.
    """
    if old.lines == new.lines or (old.writes and old.writes == new.writes):
        return 2
    if old.parses and not (old.binds <= new.binds and new.takes & old.binds <= old.takes):
        return 0
    if old.binds & old.takes and not old_failed:
        return 0  # Steps such as `df = df.dropna()` build on each other.
    shared = len(old.headings & new.headings)
    if shared and 3 * shared >= 2 * len(old.headings) and 3 * shared >= len(new.headings):
        return 1 + shared / len(old.headings | new.headings)
    if old_failed or not old.parses:
        ratio = SequenceMatcher(None, " ".join(old.lines).split(), " ".join(new.lines).split()).ratio()
        return ratio if ratio >= _SIMILAR else 0
    return 0
