"""What the engine tells the front ends."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from spawnfix.documents.model import Document

Safety = Literal["safe", "unsafe"]


@dataclass(frozen=True, slots=True)
class Finding:
    """Cells, lines and columns count from 1; columns count characters, and the end is exclusive."""

    path: Path
    cell: int | None
    line: int
    column: int
    end_line: int
    end_column: int
    rule: str
    message: str
    fix: Safety | None
    fix_title: str | None = None


@dataclass(frozen=True, slots=True)
class Notice:
    """Code that was not checked, such as a cell that does not parse."""

    path: Path
    cell: int | None
    line: int
    message: str


Verdict = Literal["sound", "faulty", "not judged"]


@dataclass(frozen=True, slots=True)
class Launch:
    """A call that starts processes, and what spawnfix makes of it. Its place is counted as a finding's is."""

    path: Path
    cell: int | None
    line: int
    column: int
    end_line: int
    end_column: int
    launcher: str
    start_method: str
    """This is "fork", "spawn", "forkserver", "subprocess" or "unknown"."""
    start_method_reason: str
    """This says what chose the start method, such as "the default on macOS" or "set at line 3"."""
    sends: tuple[str, ...]
    """These are the expressions that go to the children, as they are written."""
    verdict: Verdict
    reason: str | None = None
    """This clause says why the launch was not judged."""
    rules: tuple[str, ...] = ()
    """These rules find it faulty."""


@dataclass(frozen=True, slots=True)
class Fit:
    """How far the error and the names that the user has given fit one document."""

    has_error: bool = False
    """The error text may come from it."""
    explains_error: bool = False
    bound: frozenset[str] = frozenset()
    """It has these of the names."""
    sent: frozenset[str] = frozenset()
    """These need no note: they have led to a launch, or it has a finding."""


@dataclass(frozen=True, slots=True)
class Report:
    findings: tuple[Finding, ...] = ()
    notices: tuple[Notice, ...] = ()
    launches: tuple[Launch, ...] = ()
    internal_errors: tuple[str, ...] = ()
    """Each names a rule that crashed, which is a bug in spawnfix. The other rules' findings and fixes still count."""
    without_caller: frozenset[Launch] = frozenset()
    """Nothing in the document's own code leads to these launches, so a caller's verdict says more."""
    fit: Fit = Fit()


@dataclass(frozen=True, slots=True)
class Change:
    before: Document | None
    """None for a new file."""
    after: Document


@dataclass(frozen=True, slots=True)
class Outcome:
    """The changes belong together: write all or none. Modules come before the document that needs them."""

    found: Report
    remaining: Report
    changes: tuple[Change, ...] = ()
    internal_errors: tuple[str, ...] = ()
    """Fixes that failed verification and were dropped. Each is a bug in spawnfix."""
    notes: tuple[str, ...] = ()
    """The user has to know these about the fixed code."""
