"""The work on one file. It writes nothing, so it can run in any process and be done again."""

import gc
import os
from collections.abc import Mapping
from dataclasses import dataclass, field

from spawnfix.disk.discovery import Failure, Input
from spawnfix.disk.files import DiskFiles, read_bytes
from spawnfix.disk.patterns import Exclusions
from spawnfix.disk.writer import Write
from spawnfix.documents import storage
from spawnfix.documents.model import Document, UnreadableError
from spawnfix.findings import Change, Outcome, Report
from spawnfix.settings import Settings
from spawnfix.triggers import code_may_matter, may_matter


@dataclass(frozen=True, slots=True)
class Job:
    input: Input
    settings: Settings
    fixing: bool


@dataclass(frozen=True, slots=True)
class Rewrite:
    """One change in both its forms, so that the diff shown and the bytes written cannot drift apart."""

    change: Change
    write: Write


@dataclass(frozen=True, slots=True)
class Done:
    found: Report = field(default_factory=Report)
    remaining: Report = field(default_factory=Report)
    rewrites: tuple[Rewrite, ...] = ()
    failures: tuple[Failure, ...] = ()
    consulted: frozenset[str] = frozenset()
    """The real paths on which all this rests."""


def needs_reading(each: Input) -> bool:
    """False for the many files in a folder that look whole, and whose bytes speak of no process."""
    if each.named:
        return True
    try:
        data = read_bytes(each.path)
    except (UnreadableError, MemoryError):
        return True
    is_notebook = storage.names_notebook(each.path)
    if is_notebook and not (data[:64].lstrip().startswith(b"{") and data[-64:].rstrip().endswith(b"}")):
        return True
    return may_matter(data, is_notebook=is_notebook)


def perform(job: Job, exclusions: Exclusions, overlay: Mapping[str, bytes] | None = None) -> Done:
    try:
        return _perform(job, DiskFiles(exclusions, overlay))
    except UnreadableError as error:
        cause = str(error)
    except MemoryError:
        cause = "ran out of memory"
    except Exception as error:
        if os.environ.get("SPAWNFIX_TRACEBACK"):
            raise
        cause = internal_error(f"{type(error).__name__}: {error}")
    finally:
        # Syntax trees are cycles, and hold on to the bytes of their file.
        gc.collect(1)
    return Done(failures=(Failure(job.input.path, cause),))


def internal_error(cause: str) -> str:
    return f"internal error, a bug in spawnfix: {cause}"


def _perform(job: Job, files: DiskFiles) -> Done:
    path = job.input.path
    data = files.read(path) if job.input.data is None else job.input.data
    document = storage.read(path, data)
    if not job.input.named and not code_may_matter(document):
        return Done(consulted=frozenset(files.consulted))

    from spawnfix import engine

    if job.fixing:
        outcome = engine.fix(document, job.settings, files)
    else:
        report = engine.check(document, job.settings, files)
        outcome = Outcome(report, report)
    if job.input.named:
        _expect_parsed(document, outcome.found)
    rewrites = tuple(map(_rewrite, outcome.changes))
    return Done(
        outcome.found,
        outcome.remaining,
        rewrites,
        tuple(Failure(path, internal_error(error)) for error in outcome.internal_errors),
        frozenset(files.consulted).union(os.path.realpath(rewrite.write.path) for rewrite in rewrites),
    )


def _rewrite(change: Change) -> Rewrite:
    before = change.before.data if change.before else None
    return Rewrite(change, Write(change.after.path, before, storage.write(change.after)))


def _expect_parsed(document: Document, report: Report) -> None:
    """A notebook has other cells to go on with; of a script, nothing was checked."""
    if not document.is_notebook and report.notices:
        raise UnreadableError(f"line {report.notices[0].line}: {report.notices[0].message}")
