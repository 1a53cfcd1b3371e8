"""The Python API. Use it through the package: `spawnfix.check` and `spawnfix.fix`."""

import io
import os
import tokenize
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypedDict, Unpack

from spawnfix.batch.run import Mode, run
from spawnfix.config import ConfigError, Configs, parse_options
from spawnfix.disk.discovery import Discovery, Input, discover
from spawnfix.disk.patterns import Exclusions
from spawnfix.documents.storage import names_notebook
from spawnfix.findings import Finding
from spawnfix.output.diff import render_diff
from spawnfix.output.text import notice_lines

__all__ = ["FileChange", "Finding", "Result", "SpawnfixError", "check", "fix"]


class SpawnfixError(Exception):
    """An option is wrong, or the path that was given could not be read, fixed or written."""


class _Options(TypedDict, total=False):
    unsafe_fixes: bool
    strategy: Literal["auto", "module", "fork", "torchrun", "by-value"]
    module_style: Literal["cell", "file"]
    platform: Literal["auto", "linux", "macos", "windows"]
    python_version: str
    select: Sequence[str]
    ignore: Sequence[str]
    exclude: Sequence[str]


@dataclass(frozen=True, slots=True)
class FileChange:
    path: Path
    before: bytes | None = field(repr=False)
    """None for a new file."""
    after: bytes = field(repr=False)
    diff: str = field(repr=False)
    """As `--diff` shows it."""


@dataclass(frozen=True, slots=True)
class Result:
    findings: tuple[Finding, ...]
    """After `fix`, those that it does not cure."""
    changes: tuple[FileChange, ...]
    notices: tuple[str, ...]
    """Code that was not checked, such as a cell that does not parse."""
    errors: tuple[str, ...]
    """Files in a folder that could not be read, fixed or written, each with the cause."""


def check(path: str | os.PathLike[str], *, text: str | bytes | None = None, **options: Unpack[_Options]) -> Result:
    """Reports on a notebook, a script or a folder. Given `text`, takes that as the content of the file at `path`."""
    return _run(Path(path), text, Mode.CHECK, options)


def fix(
    path: str | os.PathLike[str], *, text: str | bytes | None = None, write: bool = False, **options: Unpack[_Options]
) -> Result:
    """Computes the fixes for what `check` reports. Touches no file unless `write` is true."""
    if write and text is not None:
        raise SpawnfixError("a text cannot be written in place: take the new content from Result.changes")
    return _run(Path(path), text, Mode.WRITE if write else Mode.PREVIEW, options)


def _run(path: Path, text: str | bytes | None, mode: Mode, options: Mapping[str, object]) -> Result:
    keyed = {key.replace("_", "-"): value for key, value in options.items()}
    exclude = keyed.pop("exclude", None) or ()
    if isinstance(exclude, str) or not isinstance(exclude, Sequence) or not all(isinstance(p, str) for p in exclude):
        raise SpawnfixError(f"exclude: expected a list of patterns, not {exclude!r}")
    if "\0" in str(path):
        raise SpawnfixError(f"{str(path)!r}: a path cannot hold a null character")
    try:
        configs = Configs(parse_options(keyed))
        exclusions = Exclusions(configs, exclude, [path])
        if text is None:
            discovery = discover([path], exclusions)
        else:
            discovery = Discovery((Input(path, named=True, data=_encoded(path, text)),))
        # One process: a pool would import the caller's own script again, or fork it.
        result = run(discovery, configs, exclusions, mode, cores=1)
    except ConfigError as error:
        raise SpawnfixError(str(error)) from None
    if own := [str(failure) for failure in result.failures if failure.path == path]:
        raise SpawnfixError("\n".join(own))
    return Result(
        findings=result.findings,
        changes=tuple(
            FileChange(each.write.path, each.write.before, each.write.after, render_diff([each.change]))
            for each in result.rewrites
        ),
        notices=(*(f"{excluded} is excluded" for excluded in discovery.excluded), *notice_lines(result.notices)),
        errors=tuple(map(str, result.failures)),
    )


def _encoded(path: Path, text: str | bytes) -> bytes:
    """As the file would be saved: a script's coding line decides."""
    if isinstance(text, bytes):
        return text
    try:
        data = text.encode()
        encoding = "utf-8" if names_notebook(path) else tokenize.detect_encoding(io.BytesIO(data).readline)[0]
        return data if encoding.startswith("utf-8") else text.encode(encoding)
    except (SyntaxError, UnicodeError, LookupError) as error:
        raise SpawnfixError(f"{path}: {error}") from None
