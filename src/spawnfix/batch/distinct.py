"""One finding for each fault and one verdict for each launch, however many files lead to it."""

import os
from collections.abc import Iterable
from pathlib import Path

from spawnfix.findings import Finding, Launch, Report


def distinct_findings(reports: Iterable[tuple[Path, Report]]) -> tuple[Finding, ...]:
    """Returns the findings file by file. Of several at one place, that of the file's own check is kept."""
    by_file: dict[str, list[Finding]] = {}
    pairs = [(finding, path) for path, report in reports for finding in report.findings]
    first_reporter: dict[object, Path] = {}
    for finding, path in sorted(pairs, key=lambda pair: pair[0].path != pair[1]):
        file = os.path.realpath(finding.path)
        place = (file, finding.rule, finding.cell, finding.line, finding.column)
        if first_reporter.setdefault(place, path) == path:
            by_file.setdefault(file, []).append(finding)
    findings = [finding for found in by_file.values() for finding in found]
    return tuple(sorted(findings, key=lambda finding: finding.path.parts))


def distinct_launches(reports: Iterable[tuple[Path, Report]]) -> tuple[Launch, ...]:
    """Returns the launches in these documents' reports, each once, sorted by place."""
    best: dict[object, tuple[tuple[bool, ...], Launch]] = {}
    for document_path, report in reports:
        if not report.launches:
            continue
        document_file = os.path.realpath(document_path)
        real_paths = {path: os.path.realpath(path) for path in {launch.path for launch in report.launches}}
        for launch in report.launches:
            file = real_paths[launch.path]
            place = (file, _position(launch))
            weight = _weight(launch, file == document_file, has_caller=launch not in report.without_caller)
            if place not in best or weight > best[place][0]:
                best[place] = (weight, launch)
    launches = [launch for _, launch in best.values()]
    return tuple(sorted(launches, key=lambda launch: (launch.path.parts, _position(launch))))


def _position(launch: Launch) -> tuple[int, ...]:
    return launch.cell or 0, launch.line, launch.column, launch.end_line, launch.end_column


def _weight(launch: Launch, is_in_own_file: bool, *, has_caller: bool) -> tuple[bool, ...]:
    """Ranks a verdict. A fault counts whoever finds it; then those who call it decide; among them, doubt does."""
    return launch.verdict == "faulty", has_caller, launch.verdict == "not judged", is_in_own_file
