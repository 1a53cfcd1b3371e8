"""Reads what a failed run printed, from a file or from a pipe that may never end."""

import codecs
import os
from typing import IO

from spawnfix.config import ConfigError

MOST_BYTES = 8_000_000
_MOST_READ = 1_000_000_000
_CHUNK = 65_536
_ENOUGH_TRACEBACKS = 40
"""A pool replaces each child that fails, for ever."""
_MARKS = tuple("Traceback (most".encode(coding) for coding in ("ascii", "utf-16-le"))


def read_error_file(path: str | os.PathLike[str]) -> str:
    try:
        with open(path, "rb") as file:
            return read_error(file)
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise ConfigError(f"cannot read the error from {os.fspath(path)}: {cause}") from None


def read_error(stream: IO[bytes]) -> str:
    """Drops the start of a long log. From a pipe, it stops once the errors repeat."""
    head = data = stream.read(4)
    size = tracebacks = 0
    while size < _MOST_READ and (chunk := stream.read(_CHUNK)):
        size += len(chunk)
        data += chunk
        tracebacks += sum(map(chunk.count, _MARKS))
        if not tracebacks:
            data = data[-2 * _CHUNK - len(data) % 2 :]
        elif len(data) > MOST_BYTES or (tracebacks >= _ENOUGH_TRACEBACKS and not stream.seekable()):
            break
    return data.decode(_coding(head), errors="replace").removeprefix("\ufeff")


def _coding(head: bytes) -> str:
    """Windows PowerShell's `>` writes UTF-16."""
    if head.startswith(codecs.BOM_UTF16_BE):
        return "utf-16-be"
    return "utf-16-le" if head.startswith(codecs.BOM_UTF16_LE) or head[1::2] == b"\0\0" else "utf-8"
