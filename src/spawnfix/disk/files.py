"""Reads files, as they are or as they would be after the fixes so far."""

import os
import stat
from collections.abc import Hashable, Iterable, Mapping
from pathlib import Path

from spawnfix.config import ConfigError
from spawnfix.disk.patterns import Exclusions
from spawnfix.documents import storage
from spawnfix.documents.model import Document, UnreadableError


def read_bytes(path: Path) -> bytes:
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise UnreadableError("not a regular file")
        storage.check_size(path, status.st_size)
        return path.read_bytes()
    except FileNotFoundError:
        raise UnreadableError("no such file or folder") from None
    except OSError as error:
        raise UnreadableError(f"cannot be read: {error.strerror}") from None


class DiskFiles:
    """These are the `Files` of a real folder. It remembers what it read, so make a new one for each document."""

    def __init__(self, exclusions: Exclusions | None = None, overlay: Mapping[str, bytes] | None = None) -> None:
        """The overlay holds contents that are not on disk, by real path."""
        self._exclusions = exclusions
        self._overlay = overlay or {}
        self._scripts: dict[Path, Document | None] = {}
        self._names: dict[Path, frozenset[str]] = {}
        self._asked: set[Path] = set()

    @property
    def consulted(self) -> set[str]:
        """This has the real path of every file and folder asked about, whether or not it exists."""
        return {os.path.realpath(path) for path in self._asked if "\0" not in str(path)}

    def read(self, path: Path) -> bytes:
        self._asked.add(path)
        if self._overlay and (real := os.path.realpath(path)) in self._overlay:
            return self._overlay[real]
        return read_bytes(path)

    def script(self, path: Path) -> Document | None:
        if path not in self._scripts:
            self._scripts[path] = self._read_script(path)
        return self._scripts[path]

    def _read_script(self, path: Path) -> Document | None:
        try:
            if self._is_excluded(path):
                return None
            return storage.read(path, self.read(path))
        except (UnreadableError, ConfigError, ValueError):
            return None

    def mentions(self, path: Path, words: Iterable[str]) -> bool:
        try:
            data = read_bytes(path)
            return any(word.encode() in data for word in words)
        except UnreadableError:
            return True

    def enables(self, path: Path, rule: str) -> bool:
        return self._exclusions is None or self._exclusions.configs.of(path.parent).settings.enables(rule)

    def stamp(self, path: Path) -> Hashable:
        try:
            if self._exclusions and self._exclusions.cover(path):
                return None
            status = os.stat(path)
        except (OSError, ValueError, ConfigError):
            return None
        return status.st_mtime_ns, status.st_size

    def names(self, folder: Path) -> frozenset[str]:
        if folder not in self._names:
            self._names[folder] = self._list(folder)
        return self._names[folder]

    def _list(self, folder: Path) -> frozenset[str]:
        self._asked.add(folder)
        try:
            names = os.listdir(folder)
        except (OSError, ValueError):
            return frozenset()
        real = os.path.realpath(folder) if self._overlay else None
        for path in self._overlay:
            parent, name = os.path.split(path)
            if parent == real:
                names.append(name)
        return frozenset(names)

    def _is_excluded(self, path: Path) -> bool:
        if self._exclusions is None:
            return False
        return self._exclusions.cover(path) or self._exclusions.cover(os.path.realpath(path))
