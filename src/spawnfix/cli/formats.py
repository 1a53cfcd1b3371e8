"""Gathers what each `--output-format` needs."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import TextIO

from spawnfix.batch.run import Run
from spawnfix.cli import console
from spawnfix.cli.request import OutputFormat
from spawnfix.disk.discovery import Input
from spawnfix.disk.files import read_bytes
from spawnfix.documents import storage
from spawnfix.documents.model import UnreadableError
from spawnfix.findings import Finding
from spawnfix.output.text import render_findings


def format_findings(result: Run, output_format: OutputFormat, stream: TextIO, piped: Input | None) -> str:
    if output_format is OutputFormat.TEXT:
        return render_findings(result.findings, colour=console.has_colour(stream), width=console.width(stream))

    from spawnfix.output import machine

    if output_format is OutputFormat.JSON:
        return machine.render_json(result.findings)
    if output_format is OutputFormat.GITHUB:
        return machine.render_github(result.findings, _file_lines(piped))

    from spawnfix.codemods.registry import RULES

    rules = {name: (rule.summary, rule.page) for name, rule in RULES.items()}
    return machine.render_sarif(result.findings, _file_lines(piped), rules, list(map(str, result.failures)))


def _file_lines(piped: Input | None) -> Callable[[Finding], tuple[int, int]]:
    @lru_cache(maxsize=1)  # A file's findings come together, and a notebook can be large.
    def lines_of(path: Path) -> Callable[[int, int], int]:
        data = piped.data if piped and piped.path == path else None
        return storage.file_lines(storage.read(path, read_bytes(path) if data is None else data))

    def locate(finding: Finding) -> tuple[int, int]:
        if finding.cell is None:
            return finding.line, finding.end_line
        try:
            line = lines_of(finding.path)
            return line(finding.cell - 1, finding.line), line(finding.cell - 1, finding.end_line)
        except (UnreadableError, IndexError):
            return 1, 1  # The notebook has changed since it was checked.

    return locate
