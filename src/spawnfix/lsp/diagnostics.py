"""Findings as an editor shows them, each linked to a copy of its rule's page."""

from functools import cache

from lsprotocol import types
from platformdirs import user_cache_path

from spawnfix import __version__
from spawnfix.codemods.registry import RULES
from spawnfix.disk.writer import Write, WriteError, write_all
from spawnfix.findings import Finding, Notice
from spawnfix.lsp.buffers import Buffer
from spawnfix.lsp.snapshot import Snapshot
from spawnfix.triggers import code_may_matter

SOURCE = "spawnfix"


def diagnostics_by_uri(snapshot: Snapshot) -> dict[str, list[types.Diagnostic]]:
    """Leaves out the buffers that have none."""
    found: dict[str, list[types.Diagnostic]] = {}
    for finding in snapshot.report.findings:
        buffer = snapshot.buffer_of(finding)
        found.setdefault(buffer.uri, []).append(diagnostic(finding, buffer))
    if snapshot.report.notices and _starts_processes(snapshot):
        for notice in snapshot.report.notices:
            buffer = snapshot.buffers[(notice.cell or 1) - 1]
            found.setdefault(buffer.uri, []).append(_hint(notice, buffer))
    return found


def diagnostic(finding: Finding, buffer: Buffer) -> types.Diagnostic:
    start = buffer.position(finding.line - 1, finding.column - 1)
    end = buffer.position(finding.end_line - 1, finding.end_column - 1)
    page = _page(finding.rule)
    return types.Diagnostic(
        range=types.Range(start, end),
        message=finding.message,
        severity=types.DiagnosticSeverity.Warning,
        code=finding.rule,
        code_description=types.CodeDescription(page) if page else None,
        source=SOURCE,
    )


def _hint(notice: Notice, buffer: Buffer) -> types.Diagnostic:
    """The faintest mark, since code that is being typed rarely parses, and other tools report that."""
    start = buffer.position(max(notice.line - 1, 0), 0)
    message = f"Not checked: {notice.message}"
    return types.Diagnostic(types.Range(start, start), message, types.DiagnosticSeverity.Hint, source=SOURCE)


def _starts_processes(snapshot: Snapshot) -> bool:
    return snapshot.settings.select != frozenset() and code_may_matter(snapshot.document)


@cache
def _page(rule: str) -> str | None:
    """The URI of the rule's page in the user's cache folder; None if it cannot be written there."""
    text = RULES[rule].page.encode()
    try:
        path = user_cache_path("spawnfix", appauthor=False).absolute() / __version__ / f"{rule}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        old = path.read_bytes() if path.exists() else None
        if old != text:
            write_all([Write(path, old, text)])
    except (OSError, WriteError):
        return None
    return path.as_uri()
