"""What `%spawnfix PATH` says about files."""

from collections.abc import Sequence
from pathlib import Path

from spawnfix.batch.run import BatchResult, Mode, run_batch
from spawnfix.config import Configs
from spawnfix.disk.discovery import Discovery, discover
from spawnfix.disk.patterns import Exclusions
from spawnfix.magic.page import Page
from spawnfix.output.diff import diff_lines
from spawnfix.output.text import location, notice_lines


def report_on_files(page: Page, paths: Sequence[Path], configs: Configs, *, fix: bool, lists_launches: bool) -> None:
    exclusions = Exclusions(configs, (), paths)
    discovery = discover(paths, exclusions)
    if lists_launches:
        checked = result = run_batch(discovery, configs, exclusions, Mode.WRITE if fix else Mode.CHECK)
        for launch in result.launches:
            page.launch(location(launch), launch)
    else:
        checked = run_batch(discovery, configs, exclusions, Mode.CHECK)
        result = run_batch(discovery, configs, exclusions, Mode.WRITE if fix else Mode.PREVIEW)
        for finding in checked.findings:
            page.finding(location(finding), finding)
        for file in result.changed_files:
            page.diff(diff_lines(file.change))
    _say_what_was_left_out(page, discovery, checked)
    for note in result.notes:
        page.say(note)
    for failure in result.failures:
        page.say(f"error: {failure}")
    if summary := result.summary(written=fix):
        page.say(summary)
    if fix and any(file.change.after.is_notebook for file in result.changed_files):
        page.say("If a fixed notebook is open, reload it from disk before it is saved again.")


def _say_what_was_left_out(page: Page, discovery: Discovery, checked: BatchResult) -> None:
    for path in discovery.excluded:
        page.say(f"{path} is excluded")
    for line in notice_lines(checked.notices):
        page.say(line)
