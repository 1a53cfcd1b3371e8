"""Renders findings and launches in the `--output-format` that was asked for."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import TextIO

from spawnfix.batch.run import BatchResult
from spawnfix.cli import console
from spawnfix.disk.discovery import Input
from spawnfix.disk.files import read_bytes
from spawnfix.documents import storage
from spawnfix.documents.model import UnreadableError
from spawnfix.findings import Finding
from spawnfix.flags import OutputFormat
from spawnfix.output.text import render_findings


def format_findings(result: BatchResult, output_format: OutputFormat, stream: TextIO, piped: Input | None) -> str:
    if output_format is OutputFormat.TEXT:
        return render_findings(result.findings, colour=console.has_colour(stream), width=console.width(stream))

    from spawnfix.output import machine

    if output_format is OutputFormat.JSON:
        return machine.render_json(result.findings)
    if output_format is OutputFormat.GITHUB:
        return machine.render_github(result.findings, _line_finder(piped))

    from spawnfix.codemods.registry import RULES

    rules = {name: (rule.summary, rule.page) for name, rule in RULES.items()}
    failures = [str(failure) for failure in result.failures]
    return machine.render_sarif(result.findings, _line_finder(piped), rules, failures)


def format_launches(result: BatchResult, output_format: OutputFormat, stream: TextIO) -> str:
    if output_format is OutputFormat.JSON:
        from spawnfix.output.machine import render_launches_json

        return render_launches_json(result.launches)

    from spawnfix.output.launches import render_launches

    return render_launches(result.launches, colour=console.has_colour(stream), width=console.width(stream))


def _line_finder(piped: Input | None) -> Callable[[Finding], tuple[int, int]]:
    """Returns a function that gives the first and the last line of a finding in its file as stored."""

    @lru_cache(maxsize=1)  # A file's findings come together, and a notebook can be large.
    def line_map(path: Path) -> Callable[[int, int], int]:
        if piped and piped.path == path and piped.data is not None:
            return storage.file_lines(storage.read(path, piped.data))
        return storage.file_lines(storage.read(path, read_bytes(path)))

    def lines_of(finding: Finding) -> tuple[int, int]:
        if finding.cell is None:
            return finding.line, finding.end_line
        try:
            file_line = line_map(finding.path)
            return file_line(finding.cell - 1, finding.line), file_line(finding.cell - 1, finding.end_line)
        except (UnreadableError, IndexError):
            return 1, 1  # The notebook has changed since it was checked.

    return lines_of
