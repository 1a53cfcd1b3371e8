"""Carries out what a command line asks for, and prints the result."""

import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from spawnfix.batch.run import BatchResult, Mode, available_cores, run_batch
from spawnfix.cli import console
from spawnfix.cli.formats import format_findings, format_launches
from spawnfix.config import Configs
from spawnfix.disk.discovery import Discovery, Failure, Input, discover
from spawnfix.disk.patterns import Exclusions, repository_root
from spawnfix.flags import Action, OutputFormat
from spawnfix.output.text import notice_lines, render_statistics

_START_OF_JSON = rb'(\xef\xbb\xbf)?\s*\{\s*"'


@dataclass(frozen=True, slots=True)
class Request:
    """This is what one command line asks for."""

    paths: tuple[Path, ...]
    reads_stdin: bool
    stdin_filename: Path | None
    action: Action
    output_format: OutputFormat
    lists_launches: bool
    statistics: bool
    exclude: tuple[str, ...]
    overrides: Mapping[str, Any]

    @property
    def mode(self) -> Mode:
        if self.action is Action.REPORT:
            return Mode.CHECK
        if self.action is Action.FIX and not self.reads_stdin:
            return Mode.WRITE
        return Mode.PREVIEW


def execute(request: Request) -> int:
    """Carries out the request, and returns the exit status."""
    configs = Configs(request.overrides)
    exclusions = Exclusions(configs, request.exclude, request.paths)
    piped = _read_stdin(request.stdin_filename) if request.reads_stdin else None
    if piped is None:
        discovery = discover(request.paths, exclusions)
    elif exclusions.cover(piped.path):
        discovery = Discovery((), excluded=(piped.path,))
    else:
        discovery = Discovery((piped,))
    for path in discovery.excluded:
        console.note(f"{path} is excluded")
    with console.progress() as progress:
        result = run_batch(discovery, configs, exclusions, request.mode, cores=available_cores(), progress=progress)

    if request.action is Action.DIFF:
        _print_diff(result)
    elif request.action is Action.PATCH:
        _print_patch(result, request.paths)
    elif request.action is Action.FIX and piped:
        result, piped = _print_fixed_input(result, piped, configs, exclusions)
    _print_report(request, result, piped)
    _print_remarks(result, written=request.action is Action.FIX)
    return _exit_status(result, request.action)


def _read_stdin(name: Path | None) -> Input:
    data = console.read_stdin()
    if name is None:
        name = Path("stdin.ipynb" if re.match(_START_OF_JSON, data) else "stdin.py")
    return Input(name, named=True, data=data)


def _print_diff(result: BatchResult) -> None:
    from spawnfix.output.diff import render_diff

    changes = [file.change for file in result.changed_files]
    console.out(render_diff(changes, colour=console.has_colour(sys.stdout)))


def _print_patch(result: BatchResult, named: tuple[Path, ...]) -> None:
    from spawnfix.output.patch import render_patch

    targets = [Path(os.path.realpath(file.path)) for file in result.changed_files]
    base = Path.cwd().resolve()
    if not all(target.is_relative_to(base) for target in targets):
        # git apply refuses a path that leads upwards.
        folders = [os.path.realpath(path) for path in named if os.path.isdir(path)]
        folders += [str(target.parent) for target in targets]
        base = Path(os.path.commonpath(folders))
        base = repository_root(base) or base
        console.note(f"apply this patch in {base}")
    for target, file in zip(targets, result.changed_files, strict=True):
        console.out(render_patch(target.relative_to(base).as_posix(), file.old_bytes, file.new_bytes))


def _print_fixed_input(
    result: BatchResult, piped: Input, configs: Configs, exclusions: Exclusions
) -> tuple[BatchResult, Input]:
    """Prints stdin back, fixed if it can be, and returns the result and the input as they were printed.

    Something is printed whatever happens, because an editor replaces its buffer with it.
    """
    other_files = [str(file.path) for file in result.changed_files if file.path != piped.path]
    if result.changed_files and not other_files:
        piped = replace(piped, data=result.changed_files[0].new_bytes)
    console.out(piped.data or b"")
    if not result.changed_files:
        return result, piped
    printed = run_batch(Discovery((piped,)), configs, exclusions, Mode.CHECK)
    result = replace(result, findings=printed.findings, notices=printed.notices, launches=printed.launches)
    if other_files:
        cause = f"the fix also writes {', '.join(other_files)}, which stdout cannot hold; use --patch, or name the file"
        failures = (*result.failures, Failure(piped.path, cause))
        result = replace(
            result, failures=failures, fixed_by_rule=Counter(), changed_files=(), changed_neighbours=(), notes=()
        )
    return result, piped


def _print_report(request: Request, result: BatchResult, piped: Input | None) -> None:
    """Prints the findings, the launches or the statistics: to stdout, unless the fixes have been printed there."""
    write: Callable[[str], None]
    if request.mode is Mode.PREVIEW:
        write, stream = console.aside, sys.stderr
    else:
        write, stream = console.out, sys.stdout
    if request.lists_launches:
        write(format_launches(result, request.output_format, stream))
    elif request.statistics and request.output_format is OutputFormat.TEXT:
        write(render_statistics(result.findings, result.fixed_by_rule))
    else:
        write(format_findings(result, request.output_format, stream, piped))
        if request.statistics:
            console.aside(render_statistics(result.findings, result.fixed_by_rule))


def _print_remarks(result: BatchResult, *, written: bool) -> None:
    for line in notice_lines(result.notices):
        console.note(line)
    for file in result.changed_files:
        if written and file.is_new:
            console.note(f"created {file.path}")
    for note in result.notes:
        console.note(note)
    verb = "was" if written else "would be"
    for path in result.changed_neighbours:
        console.note(f"{path} {verb} changed too: the code that you named uses it")
    for failure in result.failures:
        console.error(failure)
    if summary := result.summary(written=written):
        console.aside(summary + "\n")


def _exit_status(result: BatchResult, action: Action) -> int:
    if result.failures:
        return 2
    has_unwritten_fixes = bool(result.changed_files) and action is not Action.FIX
    if result.findings or has_unwritten_fixes:
        return 1
    return 0
