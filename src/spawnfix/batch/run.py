"""Takes files in sorted order, each seeing the fixes of those before it, whether or not these are written."""

import os
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import compress
from pathlib import Path

from spawnfix.batch.job import Done, Job, Rewrite, needs_reading, perform
from spawnfix.config import Configs
from spawnfix.disk.discovery import Discovery, Failure, Input
from spawnfix.disk.patterns import Exclusions
from spawnfix.disk.writer import WriteError, write_all
from spawnfix.findings import Change, Finding, Notice, Report

_SEARCHES_PER_WORKER = 300
_JOBS_PER_WORKER = 8
"""With fewer, starting a process costs more than it saves."""


class Mode(Enum):
    CHECK = auto()
    PREVIEW = auto()
    WRITE = auto()


@dataclass(frozen=True, slots=True)
class Run:
    files: int
    findings: tuple[Finding, ...]
    """Those that are left, placed in the files as they are on disk."""
    notices: tuple[Notice, ...]
    failures: tuple[Failure, ...]
    fixed: Counter[str]
    """By rule."""
    rewrites: tuple[Rewrite, ...]
    """One for each file, from its first state to its last."""
    neighbours: tuple[Path, ...]
    """Files that changed although they were not among the inputs."""


def run(
    discovery: Discovery,
    configs: Configs,
    exclusions: Exclusions,
    mode: Mode,
    *,
    cores: int = 1,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Run:
    jobs = [
        Job(each, configs.of(each.path.parent).settings, fixing=mode is not Mode.CHECK)
        for each in _worth_reading(discovery.inputs, cores)
    ]
    ledger = _Ledger(exclusions, mode)
    results = []
    with closing(_ahead(jobs, exclusions, cores)) as ahead:
        for job, early in zip(jobs, ahead, strict=True):
            results.append(ledger.settle(job, early))
            progress(len(results), len(jobs))
    fixed: Counter[str] = Counter()
    for done in results:
        if done.rewrites:
            fixed += _by_rule(done.found) - _by_rule(done.remaining)
    reports = [ledger.left_of(job, done, turn) for turn, (job, done) in enumerate(zip(jobs, results, strict=True))]
    changed = ledger.rewrites
    inputs = {os.path.realpath(each.path) for each in discovery.inputs} if changed else set()
    return Run(
        files=len(discovery.inputs),
        findings=tuple(each for report in reports for each in report.findings),
        notices=tuple(each for report in reports for each in report.notices),
        failures=discovery.failures + tuple(failure for done in results for failure in done.failures),
        fixed=fixed,
        rewrites=tuple(changed.values()),
        neighbours=tuple(
            each.write.path for real, each in changed.items() if each.change.before and real not in inputs
        ),
    )


def available_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, 32)


def _worth_reading(inputs: Sequence[Input], cores: int) -> Iterator[Input]:
    workers = min(cores, len(inputs) // _SEARCHES_PER_WORKER)
    if workers > 1:
        from spawnfix.batch.parallel import search_all

        return compress(inputs, search_all(inputs, workers))
    return filter(needs_reading, inputs)


def _ahead(jobs: Sequence[Job], exclusions: Exclusions, cores: int) -> Generator[Done | None, None, None]:
    """Each job's result on the files as they were, where working ahead pays."""
    workers = min(cores, len(jobs) // _JOBS_PER_WORKER)
    if workers > 1:
        from spawnfix.batch.parallel import perform_all

        yield from perform_all(jobs, exclusions, workers)
    else:
        yield from (None for _ in jobs)


class _Ledger:
    """The changes so far."""

    def __init__(self, exclusions: Exclusions, mode: Mode) -> None:
        self.rewrites: dict[str, Rewrite] = {}
        self._exclusions = exclusions
        self._mode = mode
        self._overlay: dict[str, bytes] = {}
        self._turn = -1
        self._last_touched: dict[str, int] = {}

    def settle(self, job: Job, early: Done | None) -> Done:
        self._turn += 1
        done = early
        if done is None or any(path in self._last_touched for path in done.consulted):
            done = perform(job, self._exclusions, self._overlay)
        # Before writing: even a write that is undone may have been seen by a job that ran ahead.
        for rewrite in done.rewrites:
            real = os.path.realpath(rewrite.write.path)
            self._last_touched[real] = self._turn
            if rewrite.write.before is None:
                self._last_touched[os.path.dirname(real)] = self._turn
        if self._mode is Mode.WRITE and done.rewrites:
            try:
                write_all([rewrite.write for rewrite in done.rewrites])
            except WriteError as error:
                failures = (*done.failures, Failure(job.input.path, str(error)))
                return replace(done, remaining=done.found, rewrites=(), failures=failures)
        for rewrite in done.rewrites:
            self._record(rewrite)
        return done

    def left_of(self, job: Job, done: Done, turn: int) -> Report:
        """What a job left, now that later ones may have cured or moved it."""
        left = done.remaining
        if left != Report() and any(self._last_touched.get(path, turn) > turn for path in done.consulted):
            again = perform(replace(job, fixing=False), self._exclusions, self._overlay)
            left = left if again.failures else again.found
        return _as_on_disk(left, done.found) if self._mode is Mode.PREVIEW else left

    def _record(self, rewrite: Rewrite) -> None:
        real = os.path.realpath(rewrite.write.path)
        if first := self.rewrites.get(real):
            change = Change(first.change.before, rewrite.change.after)
            rewrite = Rewrite(change, replace(first.write, after=rewrite.write.after))
        self.rewrites[real] = rewrite
        if self._mode is Mode.PREVIEW:
            self._overlay[real] = rewrite.write.after


def _as_on_disk(left: Report, found: Report) -> Report:
    """Nothing was written, so a finding that stays is told by its place before the fixes."""
    unmatched = list(found.findings)
    findings = []
    for finding in left.findings:
        alike = [each for each in unmatched if (each.rule, each.fix) == (finding.rule, finding.fix)]
        same = next((each for each in alike if each.message == finding.message), alike[0] if alike else None)
        if same:
            unmatched.remove(same)
        findings.append(same or finding)
    return Report(tuple(findings), found.notices)


def _by_rule(report: Report) -> Counter[str]:
    return Counter(finding.rule for finding in report.findings)
