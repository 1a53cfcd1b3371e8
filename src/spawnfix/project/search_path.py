"""The folders in which a program's imports may find the user's own modules."""

from __future__ import annotations

import ast
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from spawnfix.documents.model import Files
from spawnfix.syntax.nodes import called_name

if TYPE_CHECKING:
    from spawnfix.analysis.program import Program

_MOST_LEVELS = 8
_PROJECT_MARKS = ("pyproject.toml", "setup.py", "setup.cfg", ".git")
_SAME_PLACE = frozenset({"str", "fspath", "abspath", "realpath", "normpath", "resolve", "absolute", "as_posix"})


def search_path(program: Program, folder: Path) -> list[Path]:
    files = program.project.files
    root = next((above for above in _upwards(folder) if "__init__.py" not in files.names(above)), folder)
    added = [m.argument.strip() for s in program.sources for m in s.parsed.magics if m.name == "cd"]
    for call in (c for word in ("append", "insert", "chdir") for c in program.index.calls.get(word, ())):
        if ast.unparse(call.func) in ("sys.path.append", "sys.path.insert", "os.chdir") and call.args:
            texts = (n.value for n in ast.walk(call.args[-1]) if isinstance(n, ast.Constant))
            entry = _spelled(program, call.args[-1])
            added += [entry] if entry is not None else [text for text in texts if isinstance(text, str)]
    relative = [entry for entry in added if entry.isprintable() and not os.path.isabs(entry)]
    own = [folder, root, program.project.document.path.parent]
    return list(dict.fromkeys([*own, *(folder / entry for entry in relative), *_source_folder(files, folder)]))


def _upwards(folder: Path) -> Iterator[Path]:
    for _ in range(_MOST_LEVELS):
        yield folder
        folder = Path(os.path.normpath(folder / ".."))


def _source_folder(files: Files, folder: Path) -> list[Path]:
    """The project's `src`, if it holds just one package: that is what installing the project makes importable."""
    root = next((above for above in _upwards(folder) if any(m in files.names(above) for m in _PROJECT_MARKS)), None)
    if root is None or "src" not in files.names(root) or "__init__.py" in (names := files.names(root / "src")):
        return []
    packages = [name for name in names if name.isidentifier() and "__init__.py" in files.names(root / "src" / name)]
    return [root / "src"] if len(packages) == 1 and not any(name.endswith(".py") for name in names) else []


def _spelled(program: Program, node: ast.expr, depth: int = 0) -> str | None:
    """The path that an expression names, seen from the program's folder. It cannot ask what an import means."""

    def joined(*parts: ast.expr, up: int = 0) -> str | None:
        found = [_spelled(program, part, depth + 1) for part in parts]
        return None if None in found else os.path.normpath(os.path.join(".", *filter(None, found), *[".."] * up))

    match node:
        case _ if depth > 2 * _MOST_LEVELS:
            return None
        case ast.Constant(value=str(text)):
            return text
        case ast.Name(id="__file__"):
            return program.path.name if program.path else None
        case ast.Name(id=name):
            bindings = program.index.globals.all(name)
            return (
                joined(bindings[0].value) if bindings and bindings[0].kind == "assign" and bindings[0].value else None
            )
        case ast.Attribute(attr="pardir"):
            return ".."
        case ast.Attribute(attr="parent"):
            return joined(node.value, up=1)
        case ast.Subscript(value=ast.Attribute(value=path, attr="parents"), slice=ast.Constant(value=int(level))):
            return joined(path, up=level + 1) if level < _MOST_LEVELS else None
        case ast.BinOp(op=ast.Div()):
            return joined(node.left, node.right)
        case ast.Call(args=[], func=ast.Attribute(value=path, attr=word)) if word in _SAME_PLACE:
            return joined(path)
        case ast.Call() if called_name(node) in _SAME_PLACE | {"Path", "join", "cwd", "getcwd", "dirname"}:
            return joined(*node.args, up=int(called_name(node) == "dirname"))
    return None
