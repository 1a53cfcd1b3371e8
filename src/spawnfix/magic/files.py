"""What `%spawnfix PATH` says about files."""

from dataclasses import replace
from typing import Any

from spawnfix.batch.run import Mode, run_batch
from spawnfix.config import Configs
from spawnfix.disk.discovery import Discovery, discover
from spawnfix.disk.patterns import Exclusions
from spawnfix.live.page import Page
from spawnfix.magic.log import Log
from spawnfix.magic.open_files import OpenNotebooks
from spawnfix.magic.request import Request
from spawnfix.output.diff import diff_lines
from spawnfix.output.text import location, notice_lines


def report_on_files(page: Page, shell: Any, log: Log, request: Request) -> bool:
    """Returns whether the kernel's own notebook is to be fixed too. It is then left out here."""
    configs = Configs(request.overrides)
    exclusions = Exclusions(configs, (), request.paths)
    found = discover(request.paths, exclusions)
    if not request.fix:
        _report(page, found, configs, exclusions, request)
        return False
    notebooks = OpenNotebooks(shell, log)
    others = [file for file in found.inputs if not notebooks.is_own(file.path)]
    closed = []
    for file in others:
        reason = notebooks.why_open(file.path)
        if reason is None:
            closed.append(file)
            continue
        _report(page, Discovery((file,)), configs, exclusions, request, left_because=reason)
    if closed or found.failures or found.excluded or not found.inputs:
        _report(page, replace(found, inputs=tuple(closed)), configs, exclusions, request)
    return len(others) < len(found.inputs)


def _report(
    page: Page, found: Discovery, configs: Configs, exclusions: Exclusions, request: Request, left_because: str = ""
) -> None:
    writes = request.fix and not left_because
    if request.lists_launches:
        checked = result = run_batch(found, configs, exclusions, Mode.WRITE if writes else Mode.CHECK)
    else:
        checked = run_batch(found, configs, exclusions, Mode.CHECK)
        result = run_batch(found, configs, exclusions, Mode.WRITE if writes else Mode.PREVIEW)
    if left_because and any(finding.fix for finding in checked.findings):
        page.say(
            "If it is closed, `!spawnfix PATH --fix` writes it.",
            lead=f"`{found.inputs[0].path}` was not changed, because {left_because}.",
        )
    if request.lists_launches:
        for launch in result.launches:
            page.launch(location(launch), launch)
    else:
        for finding in checked.findings:
            page.finding(location(finding), finding)
        for file in result.changed_files:
            page.diff(diff_lines(file.change))
    for path in found.excluded:
        page.say(f"{path} is excluded")
    for line in (*notice_lines(checked.notices), *result.notes):
        page.say(line)
    for failure in result.failures:
        page.say(f"error: {failure}")
    if summary := result.summary(written=writes):
        page.say(summary)
    if writes and any(file.change.after.is_notebook for file in result.changed_files):
        page.say("If another editor has a fixed notebook open, it has to load the file again before it saves.")
