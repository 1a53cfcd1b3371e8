"""What an editor marks: findings, each linked to its rule's page, and hints at what was not judged or checked."""

from collections import defaultdict
from functools import cache

from lsprotocol import types
from platformdirs import user_cache_path

from spawnfix import __version__
from spawnfix.codemods.registry import RULES
from spawnfix.disk.writer import Write, WriteError, write_all
from spawnfix.findings import Finding
from spawnfix.lsp.buffers import Buffer
from spawnfix.lsp.checking import CheckedDocument
from spawnfix.output.launches import verdict_sentence
from spawnfix.triggers import code_may_matter

SOURCE = "spawnfix"


def diagnostics_by_uri(checked: CheckedDocument) -> dict[str, list[types.Diagnostic]]:
    """Returns the diagnostics of each buffer that has any."""
    found: defaultdict[str, list[types.Diagnostic]] = defaultdict(list)
    for finding in checked.report.findings:
        buffer = checked.buffer_of(finding)
        found[buffer.uri].append(finding_diagnostic(finding, buffer))
    for launch in checked.own_launches:
        if launch.verdict == "not judged":
            found[checked.buffer_of(launch).uri].append(_hint(checked.first_line_of(launch), verdict_sentence(launch)))
    if checked.report.notices and _may_start_processes(checked):
        for notice in checked.report.notices:
            buffer = checked.buffer_of(notice)
            start = buffer.position(max(notice.line - 1, 0), 0)
            found[buffer.uri].append(_hint(types.Range(start, start), f"Not checked: {notice.message}"))
    return dict(found)


def finding_diagnostic(finding: Finding, buffer: Buffer) -> types.Diagnostic:
    start = buffer.position(finding.line - 1, finding.column - 1)
    end = buffer.position(finding.end_line - 1, finding.end_column - 1)
    page = _page_uri(finding.rule)
    return types.Diagnostic(
        range=types.Range(start, end),
        message=finding.message,
        severity=types.DiagnosticSeverity.Warning,
        code=finding.rule,
        code_description=types.CodeDescription(page) if page else None,
        source=SOURCE,
    )


def _hint(span: types.Range, message: str) -> types.Diagnostic:
    """Returns the faintest mark, for code that may be right or is still being typed."""
    return types.Diagnostic(span, message, types.DiagnosticSeverity.Hint, source=SOURCE)


def _may_start_processes(checked: CheckedDocument) -> bool:
    return checked.settings.select != frozenset() and code_may_matter(checked.document)


@cache
def _page_uri(rule: str) -> str | None:
    """Writes the rule's page to the user's cache folder, and returns its URI, or None if that fails."""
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
