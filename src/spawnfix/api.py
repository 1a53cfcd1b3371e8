"""The Python API. Use it through the package: `spawnfix.check` and `spawnfix.fix`."""

import io
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypedDict, Unpack

from spawnfix.batch.job import RuleCrash
from spawnfix.batch.run import BatchResult, Mode, run_batch
from spawnfix.config import ConfigError, Configs, parse_names, parse_options
from spawnfix.disk.discovery import Discovery, Input, discover
from spawnfix.disk.error_text import read_error, read_error_file
from spawnfix.disk.patterns import Exclusions
from spawnfix.documents.scripts import coding_of
from spawnfix.documents.storage import names_notebook
from spawnfix.findings import Finding, Launch
from spawnfix.output.diff import render_diff
from spawnfix.output.text import notice_lines

__all__ = ["FileChange", "Finding", "Launch", "Result", "SpawnfixError", "check", "fix"]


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
    error: str | bytes | os.PathLike[str]
    send: Sequence[str]


@dataclass(frozen=True, slots=True)
class FileChange:
    path: Path
    before: bytes | None = field(repr=False)
    """This is None for a new file."""
    after: bytes = field(repr=False)
    diff: str = field(repr=False)
    """This is the text that `--diff` shows."""


@dataclass(frozen=True, slots=True)
class Result:
    findings: tuple[Finding, ...]
    """After `fix`, these are the findings that it does not cure."""
    changes: tuple[FileChange, ...]
    notices: tuple[str, ...]
    """These name code that was not checked, such as a cell that does not parse."""
    errors: tuple[str, ...]
    """These name the files in a folder that could not be read, fixed or written, and the rules that crashed."""
    launches: tuple[Launch, ...] = ()
    """Every launch is here once, with its verdict. After `fix`, verdicts and places are those of the fixed code."""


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
    exclude = _patterns(keyed.pop("exclude", None) or ())
    if "\0" in str(path):
        raise SpawnfixError(f"{str(path)!r}: a path cannot hold a null character")
    try:
        evidence = {"error": _error_text(keyed.pop("error", None)), "send": parse_names(keyed.pop("send", None) or ())}
        configs = Configs(parse_options(keyed) | evidence)
        exclusions = Exclusions(configs, exclude, [path])
        if text is None:
            discovery = discover([path], exclusions)
        else:
            discovery = Discovery((Input(path, named=True, data=_encoded(path, text)),))
        # A pool of processes would import the caller's own script again, or fork it.
        result = run_batch(discovery, configs, exclusions, mode, cores=1)
    except ConfigError as error:
        raise SpawnfixError(str(error)) from None
    _raise_if_path_failed(path, result)
    changes = []
    for file in result.changed_files:
        changes.append(FileChange(file.path, file.old_bytes, file.new_bytes, render_diff([file.change])))
    notices = [f"{excluded} is excluded" for excluded in discovery.excluded]
    notices += [*notice_lines(result.notices), *result.notes]
    errors = tuple(str(failure) for failure in result.failures)
    return Result(result.findings, tuple(changes), tuple(notices), errors, result.launches)


def _error_text(error: object) -> str | None:
    """A string is the text itself, unless it is the name of a file."""
    if error is None:
        return None
    if isinstance(error, os.PathLike) or (isinstance(error, str) and "\n" not in error and os.path.isfile(error)):
        return read_error_file(error)
    if isinstance(error, str | bytes):
        return read_error(io.BytesIO(error.encode(errors="replace") if isinstance(error, str) else error))
    raise SpawnfixError(f"error: expected a text or a path, not {error!r}")


def _patterns(exclude: object) -> Sequence[str]:
    if isinstance(exclude, Sequence) and not isinstance(exclude, str):
        patterns = [pattern for pattern in exclude if isinstance(pattern, str)]
        if len(patterns) == len(exclude):
            return patterns
    raise SpawnfixError(f"exclude: expected a list of patterns, not {exclude!r}")


def _raise_if_path_failed(path: Path, result: BatchResult) -> None:
    """Raises for a failure of the path itself, unless a rule's crash would then cost the other rules' work."""
    failures = [failure for failure in result.failures if failure.path == path]
    only_rules_crashed = all(isinstance(failure, RuleCrash) for failure in failures)
    if only_rules_crashed and (result.findings or result.changed_files):
        return
    if failures:
        raise SpawnfixError("\n".join(str(failure) for failure in failures))


def _encoded(path: Path, text: str | bytes) -> bytes:
    """Returns the text as its file would be saved: a script's coding line decides."""
    if isinstance(text, bytes):
        return text
    try:
        data = text.encode()
        if names_notebook(path):
            return data
        return text.encode(coding_of(data))
    except (UnicodeError, LookupError) as error:
        raise SpawnfixError(f"{path}: {error}") from None
