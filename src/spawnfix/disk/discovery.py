"""Finds the files to look at, from the paths that the user named."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from spawnfix.disk.patterns import Exclusions, git_ignores, git_patterns, inherited_git_patterns
from spawnfix.documents.model import SHELL_SUFFIXES
from spawnfix.documents.storage import MAX_SCRIPT_BYTES

SUFFIXES = (".py", ".ipynb", *SHELL_SUFFIXES)
_SKIPPED_FOLDERS = frozenset(
    {".git", ".hg", ".svn", ".ipynb_checkpoints", ".virtual_documents", "__pycache__", "__MACOSX", "node_modules"}
    | {".venv", "venv", ".tox", ".nox", ".pixi", ".eggs", "site-packages", "dist-packages", "__pypackages__"}
)
_ENVIRONMENT_MARKS = frozenset({"pyvenv.cfg", "conda-meta"})


@dataclass(frozen=True, slots=True)
class Input:
    path: Path
    named: bool
    """The user gave this very path, rather than a folder that holds it."""
    data: bytes | None = None
    """This stands in for what is on disk: stdin, or a text given to the API."""


@dataclass(frozen=True, slots=True)
class Failure:
    """This is a file that could not be read, checked or written."""

    path: Path
    cause: str

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}"


@dataclass(frozen=True, slots=True)
class Discovery:
    inputs: tuple[Input, ...]
    """These are sorted, and have each file once, by however many names it goes."""
    failures: tuple[Failure, ...] = ()
    excluded: tuple[Path, ...] = ()
    """The user named these, and yet they are excluded."""


def discover(paths: Iterable[Path], exclusions: Exclusions) -> Discovery:
    inputs: dict[str, Input] = {}
    failures: list[Failure] = []
    excluded: list[Path] = []
    for path in dict.fromkeys(paths):
        is_folder = os.path.isdir(path)
        if os.path.abspath(path) != os.getcwd() and exclusions.cover(path, is_folder=is_folder):
            excluded.append(path)
        elif is_folder:
            real = os.path.realpath(path)
            for relative in _walk(path, exclusions, failures):
                inputs.setdefault(os.path.join(real, relative), Input(path / relative, named=False))
        elif path.suffix.lower() not in (*SUFFIXES, ".pyw", "") and os.path.exists(path):
            failures.append(Failure(path, "not a Python script, a notebook or a shell script (.py, .ipynb or .sh)"))
        else:
            inputs[os.path.realpath(path)] = Input(path, named=True)
    ordered = sorted(inputs.values(), key=lambda each: each.path.parts)
    return Discovery(tuple(ordered), tuple(sorted(failures, key=str)), tuple(excluded))


def _walk(top: Path, exclusions: Exclusions, failures: list[Failure]) -> Iterator[str]:
    """Yields the sources below a folder, by relative path. It follows no link, which could loop or lead outside."""
    absolute_top = os.path.abspath(top)
    pending = [("", inherited_git_patterns(absolute_top))]
    while pending:
        relative, stack = pending.pop()
        folder = os.path.join(absolute_top, relative)
        try:
            entries = list(os.scandir(top / relative))
        except OSError as error:
            failures.append(Failure(top / relative, f"cannot be read: {error.strerror}"))
            continue
        names = {entry.name for entry in entries}
        if relative and names & _ENVIRONMENT_MARKS:
            continue
        if ".gitignore" in names:
            stack = stack + git_patterns(folder)
        for entry in entries:
            is_folder = entry.is_dir(follow_symlinks=False)
            if is_folder and entry.name in _SKIPPED_FOLDERS:
                continue
            if not is_folder and not _is_source(entry):
                continue
            path = os.path.join(folder, entry.name)
            if git_ignores(stack, path, is_folder=is_folder) or exclusions.cover(path, is_folder=is_folder):
                continue
            if is_folder:
                pending.append((os.path.join(relative, entry.name), stack))
            else:
                yield os.path.join(relative, entry.name)


def _is_source(entry: os.DirEntry[str]) -> bool:
    # macOS keeps a file's metadata in `._name`.
    if not entry.name.endswith(SUFFIXES) or entry.name.startswith("._") or not entry.is_file(follow_symlinks=False):
        return False
    return not entry.name.endswith(SHELL_SUFFIXES) or _is_readable_script(entry)


def _is_readable_script(entry: os.DirEntry[str]) -> bool:
    """An installer with its archive inside, or another user's private script, is no reason to fail a run."""
    return os.access(entry, os.R_OK) and entry.stat().st_size <= MAX_SCRIPT_BYTES
