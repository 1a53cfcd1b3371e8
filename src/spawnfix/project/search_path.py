"""The folders in which a module's imports may find the user's own modules."""

import ast
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import takewhile
from pathlib import Path

from spawnfix import support
from spawnfix.documents.shell import parse_commands
from spawnfix.project.surroundings import imported_names
from spawnfix.syntax.module import Module
from spawnfix.syntax.nodes import called_name, last_word

Listing = Callable[[Path], frozenset[str]]
"""This gives the names of all entries in a folder."""

_LIBRARIES = sys.stdlib_module_names | {"torch", "torch_xla", "tqdm", "accelerate", "lightning", "pytorch_lightning"}
"""These are known by their tables, even in a folder that holds their source."""
_BESIDE_PACKAGES = ("tests", "test", "examples", "scripts")
_SOURCE_FOLDERS = ("src", "lib", "python")
_BARE_CD = re.compile(r"^\s*cd ", re.MULTILINE)
_MOST_LEVELS = 8
_PROJECT_MARKS = ("pyproject.toml", "setup.py", "setup.cfg", ".git")
_SAME_PLACE = frozenset({"str", "fspath", "abspath", "realpath", "normpath", "resolve", "absolute", "as_posix"})


def search_path(module: Module, folder: Path, entry_folder: Path, names: Listing) -> list[Path]:
    """Returns the module's folder, its package's root, the entry's folder, and those that it adds to `sys.path`."""
    found = [folder, package_root(folder, names), entry_folder]
    found += _roots_in_use(module, folder, names)
    for added in _added_folders(module):
        if added.isprintable() and not os.path.isabs(added):
            found.append(folder / added)
    return list(dict.fromkeys(found))


def _roots_in_use(module: Module, folder: Path, names: Listing) -> Iterator[Path]:
    """Yields `app` for a module in `app/hid` that imports `hid.write`, though `app` has an `__init__.py` too."""
    for package in takewhile(lambda above: "__init__.py" in names(above), _upwards(folder)):
        for name in imported_names(module.text) if module.mentions(package.name) else ():
            first, _, rest = name.partition(".")
            inner = rest.partition(".")[0]
            if first == package.name and not names(package).isdisjoint((inner, f"{inner}.py")):
                yield normal(package / "..")


def enclosing_folders(folder: Path, names: Listing) -> list[Path]:
    """Returns what may be on a module's search path, whichever script of its project is the entry."""
    root = project_root(folder, names)
    found = []
    for above in _upwards(folder):
        found.append(above)
        if above == root or (root is None and len(found) > 2 and "__init__.py" not in names(above)):
            break
    return found + installed_folders(folder, names)


def module_files(dotted: str, folder: Path, folders: Iterable[Path], names: Listing | None) -> Iterator[Path]:
    """Yields the files that an import in this folder may stand for, in order. A listing rules most out at once."""
    name = dotted.lstrip(".")
    parts = name.split(".") if name else []
    if support.MODULE in parts[-1:]:
        return
    if level := len(dotted) - len(name):
        folders = [folder.joinpath(*[".."] * (level - 1)) if level > 1 else folder]
    elif not parts or parts[0] in _LIBRARIES:
        return
    for each in map(normal, folders):
        may_be_package = not parts or names is None or parts[0] in names(each)
        if may_be_package:
            yield each.joinpath(*parts, "__init__.py")
        if parts and (may_be_package or (names and len(parts) == 1 and f"{name}.py" in names(each))):
            yield each.joinpath(*parts[:-1], f"{parts[-1]}.py")


@lru_cache(maxsize=4096)
def normal(path: Path) -> Path:
    return Path(os.path.normpath(path))


def package_root(folder: Path, names: Listing) -> Path:
    """Returns the nearest folder that is no package."""
    return next((above for above in _upwards(folder) if "__init__.py" not in names(above)), folder)


def project_root(folder: Path, names: Listing) -> Path | None:
    """Returns the nearest folder with a project's files, or else the one that holds its tests or examples."""
    for above in _upwards(folder):
        if not names(above).isdisjoint(_PROJECT_MARKS):
            return above
    return next((normal(above / "..") for above in _upwards(folder)[:3] if above.name in _BESIDE_PACKAGES), None)


def changes_search_path(code: str) -> bool:
    """Returns False if the code surely leaves its search path alone."""
    if any(word in code for word in ("sys.path", "from sys import", "chdir", "%cd")):
        return True
    return "cd " in code and bool(_BARE_CD.search(code))


def _added_folders(module: Module) -> list[str]:
    found: list[str] = []
    if not changes_search_path(module.text):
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


@lru_cache(maxsize=256)
def _upwards(folder: Path) -> tuple[Path, ...]:
    found = [normal(folder)]
    while len(found) < _MOST_LEVELS:
        found.append(normal(found[-1] / ".."))
    return tuple(found)


def installed_folders(folder: Path, names: Listing) -> list[Path]:
    """Returns the folders whose modules can be imported once the project is installed, or is run from its root."""
    root = project_root(folder, names)
    if root is None:
        return []
    inner = [root / name for name in _SOURCE_FOLDERS if name in names(root)]
    return [root, *(each for each in inner if "__init__.py" not in names(each))]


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
