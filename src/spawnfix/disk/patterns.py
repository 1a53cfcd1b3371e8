"""Patterns in the syntax of .gitignore: those of git itself, and the user's exclusions."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from spawnfix.config import Configs

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


@dataclass(frozen=True)
class Patterns:
    root: str
    lines: tuple[str, ...]

    def verdict(self, path: str, *, is_folder: bool) -> bool | None:
        """Whether they leave out this absolute path; None if none of them speaks of it."""
        if not self.lines:
            return None
        relative = path.removeprefix(os.path.join(self.root, ""))
        return _compile(self.lines).check_file(relative + "/" * is_folder).include


def git_patterns(folder: str, file: str = ".gitignore") -> list[Patterns]:
    """Those of one file, which need not exist."""
    path = os.path.join(folder, file)
    try:
        text = Path(path).read_text("utf-8-sig", "surrogateescape") if os.path.isfile(path) else ""
    except OSError:
        return []
    return [Patterns(folder, tuple(text.split("\n")))] if text else []


def inherited_git_patterns(folder: str) -> list[Patterns]:
    """Those that reach a named folder from higher in its repository, save any that would hide all of it."""
    root = repository_root(Path(folder))
    if root is None:
        return []
    found = git_patterns(str(root), os.path.join(".git", "info", "exclude"))
    for parent in reversed(Path(folder).parents):
        if parent.is_relative_to(root):
            found += git_patterns(str(parent))
    return [each for each in found if each.root == folder or not each.verdict(folder, is_folder=True)]


def git_ignores(stack: Sequence[Patterns], path: str, *, is_folder: bool) -> bool:
    verdicts = (patterns.verdict(path, is_folder=is_folder) for patterns in reversed(stack))
    return next((verdict for verdict in verdicts if verdict is not None), False)


def repository_root(folder: Path) -> Path | None:
    return next((each for each in (folder, *folder.parents) if os.path.exists(each / ".git")), None)


class Exclusions:
    """What `--exclude` and the `exclude` key put out of reach, whether it is named, found or imported."""

    def __init__(self, configs: Configs, patterns: Iterable[str] = (), named: Iterable[Path] = ()) -> None:
        self._configs = configs
        lines = tuple(line for pattern in patterns for line in _readings(pattern))
        roots = [os.getcwd(), *(os.path.abspath(path) for path in named if lines and os.path.isdir(path))]
        self._given = [Patterns(root, lines) for root in dict.fromkeys(roots) if lines]

    def cover(self, path: str | Path, *, is_folder: bool = False) -> bool:
        path = os.path.abspath(path)
        config = self._configs.of(Path(os.path.dirname(path)))
        if config.exclude and Patterns(str(config.root), config.exclude).verdict(path, is_folder=is_folder):
            return True
        above = [each for each in self._given if path.startswith(os.path.join(each.root, ""))]
        if not above:
            return any(each.verdict(_beside(path, each.root), is_folder=is_folder) for each in self._given)
        return any(each.verdict(path, is_folder=is_folder) for each in above)


def _beside(path: str, root: str) -> str:
    """A path outside the root, without the folders that they share: `--exclude tmp` is not about those."""
    try:
        return os.path.relpath(path, os.path.commonpath([path, root]))
    except ValueError:
        return path


def _readings(pattern: str) -> list[str]:
    """A shell completes `./old`, `../old` and absolute paths, which git's syntax reads otherwise."""
    if not pattern.startswith(("./", "../")) and not os.path.isabs(pattern):
        return [pattern]
    return [pattern, "/" + _beside(os.path.abspath(pattern), os.getcwd()).replace(os.sep, "/")]


@cache
def _compile(lines: tuple[str, ...]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(lines)
    except (ValueError, re.error):
        # git passes over a malformed pattern, and keeps the others.
        return GitIgnoreSpec.from_lines(line for line in lines if len(lines) > 1 and len(_compile((line,))))
