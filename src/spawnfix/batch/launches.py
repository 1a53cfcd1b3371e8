"""One verdict for each launch, although a script and the neighbour that it imports may both report it."""

import os
from collections.abc import Iterable
from pathlib import Path

from spawnfix.findings import Launch, Report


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
            weight = _weight(launch, is_in_own_file=file == document_file)
            if place not in best or weight > best[place][0]:
                best[place] = (weight, launch)
    launches = [launch for _, launch in best.values()]
    return tuple(sorted(launches, key=lambda launch: (launch.path.parts, _position(launch))))


def _position(launch: Launch) -> tuple[int, ...]:
    return launch.cell or 0, launch.line, launch.column, launch.end_line, launch.end_column


def _weight(launch: Launch, *, is_in_own_file: bool) -> tuple[bool, ...]:
    """Ranks a verdict. A fault counts whoever finds it; then the launch's own file decides; then doubt does."""
    return launch.verdict == "faulty", is_in_own_file, launch.verdict == "not judged"
