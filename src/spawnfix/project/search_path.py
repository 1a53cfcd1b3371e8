"""The folders in which a module's imports may find the user's own modules."""

import ast
import os
from collections.abc import Iterator
from pathlib import Path

from spawnfix.documents.model import Files
from spawnfix.documents.shell import parse_commands
from spawnfix.syntax.module import Module
from spawnfix.syntax.nodes import called_name, last_word

_MOST_LEVELS = 8
_PROJECT_MARKS = ("pyproject.toml", "setup.py", "setup.cfg", ".git")
_SAME_PLACE = frozenset({"str", "fspath", "abspath", "realpath", "normpath", "resolve", "absolute", "as_posix"})


def search_path(module: Module, folder: Path, entry_folder: Path, files: Files) -> list[Path]:
    """Returns the module's folder, its package's root, the entry's folder, and those that it adds to `sys.path`."""
    root = next((above for above in _upwards(folder) if "__init__.py" not in files.names(above)), folder)
    found = [folder, root, entry_folder]
    for added in _added_folders(module):
        if added.isprintable() and not os.path.isabs(added):
            found.append(folder / added)
    return list(dict.fromkeys(found + _source_folder(files, folder)))


def _added_folders(module: Module) -> list[str]:
    found: list[str] = []
    if not (module.in_kernel or module.mentions("chdir") or (module.mentions("sys") and module.mentions("path"))):
        return found
    for source in module.sources:
        for magic in source.parsed.magics:
            if magic.name == "cd":
                found += _folders_named(magic.argument)
    calls = module.index.calls
    for call in (*calls["append"], *calls["insert"], *calls["chdir"]):
        match call.func:
            case ast.Attribute(value=owner) if call.args and last_word(owner) in ("path", "os"):
                folder = _relative_path(module, call.args[-1])
                if folder is not None:
                    found.append(folder)
                    continue
                for node in ast.walk(call.args[-1]):
                    if isinstance(node, ast.Constant) and isinstance(node.value, str):
                        found.append(node.value)
    return found


def _folders_named(arguments: str) -> list[str]:
    """Returns what `%cd` is given, without quotes and options. IPython takes several words for one name."""
    found = []
    for command in parse_commands(arguments):
        found.append(" ".join(word.value for word in command.words if not word.value.startswith("-")))
    return found


def _upwards(folder: Path) -> Iterator[Path]:
    for _ in range(_MOST_LEVELS):
        yield folder
        folder = Path(os.path.normpath(folder / ".."))


def _source_folder(files: Files, folder: Path) -> list[Path]:
    """Returns the project's `src` if it holds just one package, which installing the project makes importable."""
    root = next((above for above in _upwards(folder) if any(m in files.names(above) for m in _PROJECT_MARKS)), None)
    if root is None or "src" not in files.names(root) or "__init__.py" in (names := files.names(root / "src")):
        return []
    packages = [name for name in names if name.isidentifier() and "__init__.py" in files.names(root / "src" / name)]
    return [root / "src"] if len(packages) == 1 and not any(name.endswith(".py") for name in names) else []


def _relative_path(module: Module, node: ast.expr, depth: int = 0) -> str | None:
    """Returns the path that an expression names, seen from the module's folder.

    The value analysis cannot answer this: it needs imports resolved, which needs the search path.
    """

    def joined(*parts: ast.expr, up: int = 0) -> str | None:
        found = [_relative_path(module, part, depth + 1) for part in parts]
        return None if None in found else os.path.normpath(os.path.join(".", *filter(None, found), *[".."] * up))

    match node:
        case _ if depth > 2 * _MOST_LEVELS:
            return None
        case ast.Constant(value=str(text)):
            return text
        case ast.Name(id="__file__"):
            return module.path.name if module.path else None
        case ast.Name(id=name):
            for binding in module.index.globals.all(name)[:1]:
                if binding.kind == "assign" and binding.value:
                    return joined(binding.value)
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
