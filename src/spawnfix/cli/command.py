"""Carries out a request, and tells what came of it."""

import os
import re
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

from spawnfix.batch.run import Mode, Run, available_cores, run
from spawnfix.cli import console
from spawnfix.cli.formats import format_findings
from spawnfix.cli.request import Action, OutputFormat, Request
from spawnfix.config import Configs
from spawnfix.disk.discovery import Discovery, Failure, Input, discover
from spawnfix.disk.patterns import Exclusions, repository_root
from spawnfix.output.text import count, notice_lines, render_statistics, render_summary


def execute(request: Request) -> int:
    """Returns the exit status."""
    configs = Configs(request.overrides)
    exclusions = Exclusions(configs, request.exclude, request.paths)
    piped = _piped_input(request.stdin_filename) if request.stdin else None
    if piped is None:
        discovery = discover(request.paths, exclusions)
    else:
        discovery = Discovery((), excluded=(piped.path,)) if exclusions.cover(piped.path) else Discovery((piped,))
    for path in discovery.excluded:
        console.note(f"{path} is excluded")
    mode = {Action.REPORT: Mode.CHECK, Action.FIX: Mode.PREVIEW if piped else Mode.WRITE}.get(
        request.action, Mode.PREVIEW
    )
    with console.progress() as progress:
        result = run(discovery, configs, exclusions, mode, cores=available_cores(), progress=progress)

    if request.action is Action.DIFF:
        from spawnfix.output.diff import render_diff

        console.out(render_diff((each.change for each in result.rewrites), colour=console.has_colour(sys.stdout)))
    elif request.action is Action.PATCH:
        _print_patch(result, request.paths)
    elif request.action is Action.FIX and piped:
        result, piped = _print_fixed(result, piped, configs, exclusions)
    _print_findings(request, result, piped)
    _print_remarks(result, written=request.action is Action.FIX)
    if result.failures:
        return 2
    return int(bool(result.findings or (result.rewrites and request.action is not Action.FIX)))


def _piped_input(name: Path | None) -> Input:
    data = console.read_stdin()
    is_json = re.match(rb'(\xef\xbb\xbf)?\s*\{\s*"', data)
    return Input(name or Path("stdin.ipynb" if is_json else "stdin.py"), named=True, data=data)


def _print_fixed(result: Run, piped: Input, configs: Configs, exclusions: Exclusions) -> tuple[Run, Input]:
    """Prints the input back whatever happens, since an editor replaces its buffer with it."""
    others = [str(each.write.path) for each in result.rewrites if each.write.path != piped.path]
    if result.rewrites and not others:
        piped = replace(piped, data=result.rewrites[0].write.after)
    console.out(piped.data or b"")
    if not result.rewrites:
        return result, piped
    printed = run(Discovery((piped,)), configs, exclusions, Mode.CHECK)
    result = replace(result, findings=printed.findings, notices=printed.notices)
    if others:
        cause = f"the fix also writes {', '.join(others)}, which stdout cannot hold; use --patch, or name the file"
        failures = (*result.failures, Failure(piped.path, cause))
        result = replace(result, failures=failures, fixed=Counter(), rewrites=(), neighbours=())
    return result, piped


def _print_patch(result: Run, named: tuple[Path, ...]) -> None:
    from spawnfix.output.patch import render_patch

    targets = [Path(os.path.realpath(each.write.path)) for each in result.rewrites]
    base = Path.cwd().resolve()
    if not all(target.is_relative_to(base) for target in targets):
        # git apply refuses a path that leads upwards.
        folders = [os.path.realpath(path) for path in named if os.path.isdir(path)]
        base = Path(os.path.commonpath([*folders, *(target.parent for target in targets)]))
        base = repository_root(base) or base
        console.note(f"apply this patch in {base}")
    for target, each in zip(targets, result.rewrites, strict=True):
        console.out(render_patch(target.relative_to(base).as_posix(), each.write.before, each.write.after))


def _print_findings(request: Request, result: Run, piped: Input | None) -> None:
    stdout_is_free = request.action is Action.REPORT or (request.action is Action.FIX and not piped)
    write, stream = (console.out, sys.stdout) if stdout_is_free else (console.aside, sys.stderr)
    is_text = request.output_format is OutputFormat.TEXT
    if not (request.statistics and is_text):
        write(format_findings(result, request.output_format, stream, piped))
    if request.statistics:
        (write if is_text else console.aside)(render_statistics(result.findings, result.fixed))


def _print_remarks(result: Run, *, written: bool) -> None:
    for line in notice_lines(result.notices):
        console.note(line)
    for rewrite in result.rewrites:
        if written and rewrite.write.before is None:
            console.note(f"created {rewrite.write.path}")
    for path in result.neighbours:
        console.note(f"{path} {'was' if written else 'would be'} changed too: the code that you named uses it")
    for failure in result.failures:
        console.error(failure)
    failed = len({failure.path for failure in result.failures})
    if failed and not (result.findings or result.rewrites):
        if result.files > failed:
            console.aside(f"{count(failed, 'path')} could not be checked. No problems found in the rest.\n")
    elif not result.files:
        console.aside("No notebooks or scripts found.\n")
    else:
        fixed, changed = result.fixed.total(), len(result.rewrites)
        summary = render_summary(result.findings, files=result.files, fixed=fixed, changed=changed, written=written)
        console.aside(summary + "\n")
