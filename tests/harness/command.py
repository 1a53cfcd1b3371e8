"""Runs the `spawnfix` command inside the test process, and looks at the files around it."""

import contextlib
import io
import json
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import mock

ROOT = Path(__file__).parents[2]
PINNED = {"--platform": "linux", "--python-version": "3.11"}

Tree = dict[str, bytes]
"""The files of a folder, by their relative POSIX paths."""


@dataclass(frozen=True)
class Result:
    status: int
    stdout: str
    stderr: str


def spawnfix(folder: Path, *arguments: str) -> Result:
    from spawnfix.cli import main

    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", newline="", write_through=True) for _ in range(2))
    with (
        contextlib.chdir(folder),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
        mock.patch.object(sys, "argv", ["spawnfix", *arguments]),
    ):
        try:
            status = main()
        except SystemExit as stop:
            status = stop.code
    return Result(status or 0, *(stream.buffer.getvalue().decode(errors="replace") for stream in (out, err)))


def run_cleanly(folder: Path, *arguments: str) -> Result:
    """Like `spawnfix`, but an unreadable file or a fix that failed verification fails the test."""
    result = spawnfix(folder, *arguments)
    assert result.status in (0, 1), result.stderr
    assert "internal error" not in result.stderr.lower(), result.stderr
    return result


def findings_of(folder: Path, *arguments: str) -> list[dict[str, Any]]:
    result = run_cleanly(folder, "--output-format", "json", *arguments)
    findings = json.loads(result.stdout)
    assert result.status == bool(findings)
    return findings


def pinned(flags: Sequence[str]) -> list[str]:
    """The flags, with a platform and a Python version, so that the result is the same on every machine."""
    given = {flag.partition("=")[0] for flag in flags}
    return [*flags, *(f"{flag}={value}" for flag, value in PINNED.items() if flag not in given)]


def read_tree(folder: Path) -> Tree:
    paths = (path for path in sorted(folder.rglob("*")) if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def write_tree(folder: Path, tree: Mapping[str, bytes]) -> None:
    for name, data in tree.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
