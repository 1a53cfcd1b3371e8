"""Findings for programs: JSON, SARIF 2.1.0 and GitHub's workflow commands."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from urllib.parse import quote

from spawnfix import __version__
from spawnfix.findings import Finding
from spawnfix.output.terminal import printable

_SARIF_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

FileLines = Callable[[Finding], tuple[int, int]]
"""The first and the last line of a finding in its file as stored, which for a notebook is JSON."""


def render_json(findings: Sequence[Finding]) -> str:
    fields = ("cell", "line", "column", "end_line", "end_column", "rule", "message", "fix")
    rows = [{"path": str(each.path)} | {field: getattr(each, field) for field in fields} for each in findings]
    return json.dumps(rows, indent=2) + "\n"


def render_github(findings: Sequence[Finding], file_lines: FileLines) -> str:
    lines = []
    for finding in findings:
        first, last = file_lines(finding)
        properties: dict[str, object] = {"file": finding.path.as_posix(), "line": first, "endLine": last}
        if finding.cell is None and first == last:
            properties |= {"col": finding.column, "endColumn": finding.end_column}
        properties["title"] = f"spawnfix ({finding.rule})"
        listed = ",".join(
            f"{key}={_command_text(value).replace(':', '%3A').replace(',', '%2C')}" for key, value in properties.items()
        )
        lines.append(f"::error {listed}::{_command_text(_placed_message(finding))}\n")
    return "".join(lines)


def render_sarif(
    findings: Sequence[Finding],
    file_lines: FileLines,
    rules: Mapping[str, tuple[str, str]],
    failures: Sequence[str] = (),
) -> str:
    """`rules` gives each rule's summary and page."""
    driver = {
        "name": "spawnfix",
        "version": __version__,
        "rules": [
            {"id": name, "shortDescription": {"text": summary}, "help": {"text": page, "markdown": page}}
            for name, (summary, page) in rules.items()
        ],
    }
    invocation = {
        "executionSuccessful": not failures,
        "toolExecutionNotifications": [{"level": "error", "message": {"text": failure}} for failure in failures],
    }
    run = {
        "tool": {"driver": driver},
        "invocations": [invocation],
        "columnKind": "unicodeCodePoints",
        "results": [_sarif_result(finding, file_lines) for finding in findings],
    }
    log = {"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}
    return json.dumps(log, indent=2) + "\n"


def _sarif_result(finding: Finding, file_lines: FileLines) -> dict[str, object]:
    first, last = file_lines(finding)
    region = {"startLine": first, "endLine": last}
    if finding.cell is None:
        region |= {"startColumn": finding.column, "endColumn": finding.end_column}
    return {
        "ruleId": finding.rule,
        "level": "error",
        "message": {"text": _placed_message(finding)},
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": _uri(finding.path)}, "region": region}}],
        "properties": {"cell": finding.cell, "fix": finding.fix},
    }


def _uri(path: Path) -> str:
    return path.as_uri() if path.is_absolute() else quote(os.fsencode(path.as_posix()))


def _placed_message(finding: Finding) -> str:
    return finding.message if finding.cell is None else f"Cell {finding.cell}, line {finding.line}: {finding.message}"


def _command_text(value: object) -> str:
    return printable(str(value).replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))
