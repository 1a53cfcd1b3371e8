"""Patterns in the syntax of .gitignore: those of git itself, and the user's exclusions."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from spawnfix.config import Configs


@dataclass(frozen=True)
class Patterns:
    root: str
    lines: tuple[str, ...]

    def verdict(self, path: str, *, is_folder: bool) -> bool | None:
        """Whether they leave out this entry itself; None if none of them speaks of it. The path is absolute."""
        relative = self._relative(path)
        for regex, leaves_out, folders_only in _compile(self.lines):
            # pathspec sets a group when it matched only a folder above the entry.
            if (is_folder or not folders_only) and (match := regex.search(relative)) and match.lastindex is None:
                return leaves_out
        return None

    def cover(self, path: str, *, is_folder: bool) -> bool:
        """Whether they leave out the entry, or a folder between it and the root."""
        parts = self._relative(path).split("/")
        return any(
            self.verdict("/".join(parts[:depth]), is_folder=is_folder or depth < len(parts))
            for depth in range(1, len(parts) + 1)
        )

    def holds(self, path: str) -> bool:
        return path.startswith(os.path.join(self.root, ""))

    def _relative(self, path: str) -> str:
        return path.removeprefix(os.path.join(self.root, "")).replace(os.sep, "/")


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
    return [each for each in found if not (each.holds(folder) and each.cover(folder, is_folder=True))]


def git_ignores(stack: Sequence[Patterns], path: str, *, is_folder: bool) -> bool:
    verdicts = (patterns.verdict(path, is_folder=is_folder) for patterns in reversed(stack))
    return next((verdict for verdict in verdicts if verdict is not None), False)


def repository_root(folder: Path) -> Path | None:
    return next((each for each in (folder, *folder.parents) if os.path.exists(each / ".git")), None)


class Exclusions:
    """What `--exclude` and the `exclude` key put out of reach, whether it is named, found or imported."""

    def __init__(self, configs: Configs, patterns: Sequence[str] = (), named: Iterable[Path] = ()) -> None:
        self._configs = configs
        self._by_folder: dict[str, list[Patterns]] = {}
        # A shell completes `./old`, `../old` and absolute paths, which git's syntax reads otherwise.
        self._paths = [_as_path(each) for each in patterns if each.startswith(("./", "../")) or os.path.isabs(each)]
        roots = [os.getcwd(), *(os.path.abspath(path) for path in named if patterns and os.path.isdir(path))]
        self._given = [Patterns(root, tuple(patterns)) for root in dict.fromkeys(roots) if patterns]

    def cover(self, path: str | Path, *, is_folder: bool = False) -> bool:
        path = os.path.abspath(path)
        configured = self._configured(os.path.dirname(path))
        given = [each for each in self._given if each.holds(path)]
        if self._given and not given:
            given = [Patterns(os.path.dirname(path), self._given[0].lines)]
        candidates = (*configured, *given, *self._paths)
        return any(each.holds(path) and each.cover(path, is_folder=is_folder) for each in candidates)

    def _configured(self, folder: str) -> list[Patterns]:
        if folder not in self._by_folder:
            config = self._configs.of(Path(folder))
            self._by_folder[folder] = [Patterns(str(config.root), config.exclude)] if config.exclude else []
        return self._by_folder[folder]


def _as_path(pattern: str) -> Patterns:
    """Rooted at the deepest folder that exists, whose name is thus never read as a pattern."""
    path = Path(os.path.abspath(pattern))
    root = next((parent for parent in path.parents if os.path.isdir(parent)), path.parent)
    return Patterns(str(root), (f"/{path.relative_to(root).as_posix()}",))


@cache
def _compile(lines: tuple[str, ...]) -> list[tuple[re.Pattern[str], bool, bool]]:
    """Last line first. pathspec only translates: asked about a folder, its matcher differs from git on `a/**`."""
    from pathspec import GitIgnoreSpec

    compiled = []
    for line in reversed(lines):
        folders_only = line.rstrip().endswith("/")
        try:
            patterns = GitIgnoreSpec.from_lines([line.rstrip()[:-1] if folders_only else line]).patterns
        except (ValueError, re.error):
            continue  # As git does.
        compiled += [
            (each.regex, each.include, folders_only) for each in patterns if each.regex and each.include is not None
        ]
    return compiled
