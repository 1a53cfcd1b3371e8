"""Writes all the files of a fix, or none of them. Nothing else in spawnfix writes a file."""

import contextlib
import errno
import os
import stat
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True)
class Write:
    path: Path
    before: bytes | None
    """This is what the file must still hold. It is None if the file must not exist."""
    after: bytes


class WriteError(Exception):
    """The message names the file and the cause."""


def write_all(writes: Sequence[Write]) -> None:
    """Each file is written out beside its place first, and only then are they renamed, in the order given.

    Modules come before the document that imports them, so even a killed process leaves no document without its module.
    """
    drafts = [_draft_path(write) for write in writes]
    started: list[Write] = []
    write = None
    try:
        for write, draft in zip(writes, drafts, strict=True):
            _expect_unchanged(write)
            _write_draft(write, draft)
        for write, draft in zip(writes, drafts, strict=True):
            _expect_unchanged(write)
            started.append(write)
            _put_in_place(write, draft)
    except BaseException as error:
        if isinstance(error, FileExistsError) and write in started:
            started.remove(write)  # That file is not ours to undo, even if a second run gave it the same bytes.
        kept = _undo(started)
        if not isinstance(error, OSError) or write is None:
            raise
        result = "nothing was changed"
        if kept:
            result = f"{', '.join(map(str, kept))} could not be put back"
        raise WriteError(f"cannot write {write.path}: {error.strerror or error}; {result}") from None
    finally:
        for draft in drafts:
            with contextlib.suppress(OSError):
                os.unlink(draft)


def _target(write: Write) -> Path:
    """A link stays a link, and the file behind it changes. Nothing is ever created through one."""
    if write.before is None:
        return write.path
    return Path(os.path.realpath(write.path))


def _draft_path(write: Write) -> Path:
    return _target(write).with_name(f".spawnfix-{os.urandom(6).hex()}.tmp")


def _expect_unchanged(write: Write) -> None:
    if write.before is None:
        if os.path.lexists(write.path):
            raise OSError(errno.EEXIST, "a file of that name exists already")
    elif write.path.read_bytes() != write.before:
        raise OSError("it was edited while spawnfix ran")
    elif not os.access(write.path, os.W_OK):
        # A rename would get past the file's permissions.
        raise OSError(errno.EACCES, "the file is read-only")


def _write_draft(write: Write, draft: Path) -> None:
    """Writes the new bytes to `draft`, which gets the owner and the permissions of the file that it will replace."""
    if write.before is None:
        _create(draft, write.after, 0o666)
        return
    old = os.stat(write.path)
    _create(draft, write.after, 0o600)
    if hasattr(os, "chown"):
        with contextlib.suppress(OSError):
            os.chown(draft, old.st_uid, old.st_gid)
    if os.stat(draft).st_mode != old.st_mode:
        os.chmod(draft, stat.S_IMODE(old.st_mode))


def _create(path: Path, data: bytes, mode: int) -> None:
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def _put_in_place(write: Write, draft: Path) -> None:
    if write.before is None:
        try:
            os.link(draft, write.path)  # Unlike a rename, this fails if someone has just taken the name.
        except FileExistsError:
            raise
        except OSError:
            pass  # FAT and cloud drives have no hard links.
        else:
            return
    os.replace(draft, _target(write))


def _undo(started: list[Write]) -> list[Path]:
    """Goes backwards and stops at the first failure, so that what stays new keeps its modules. Returns those files."""
    while started:
        write = started[-1]
        draft = _draft_path(write)
        try:
            if os.path.exists(write.path) and write.path.read_bytes() == write.after:
                if write.before is None:
                    os.unlink(write.path)
                else:
                    _write_draft(Write(write.path, write.after, write.before), draft)
                    os.replace(draft, _target(write))
        except OSError:
            with contextlib.suppress(OSError):
                os.unlink(draft)
            break
        started.pop()
    return [write.path for write in started]
