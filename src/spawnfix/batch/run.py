"""Checks or fixes files in sorted order. Other processes may work ahead, but the result is the same."""

import os
from collections import Counter
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from enum import Enum, auto
from pathlib import Path

from spawnfix.batch.distinct import distinct_findings, distinct_launches
from spawnfix.batch.fix_log import FixLog
from spawnfix.batch.job import ChangedFile, Job, JobResult
from spawnfix.batch.modules import shared_modules
from spawnfix.batch.search import needs_reading
from spawnfix.config import Configs
from spawnfix.disk.discovery import Discovery, Failure, Input
from spawnfix.disk.patterns import Exclusions
from spawnfix.findings import Finding, Launch, Notice, Report
from spawnfix.output import summary
from spawnfix.output.evidence import evidence_notes, expect_names_to_exist
from spawnfix.settings import Settings

# With less work than this for each, starting processes costs more than it saves.
_SEARCHES_PER_WORKER = 300
_JOBS_PER_WORKER = 8
_MOST_WORKERS = 32


class Mode(Enum):
    CHECK = auto()
    PREVIEW = auto()
    WRITE = auto()


@dataclass(frozen=True, slots=True)
class BatchResult:
    file_count: int
    findings: tuple[Finding, ...]
    """These are left after the fixes. Their places are those in the files on disk."""
    launches: tuple[Launch, ...]
    """These are the launches of the fixed code, with their places in it."""
    notices: tuple[Notice, ...]
    failures: tuple[Failure, ...]
    fixed_by_rule: Counter[str]
    changed_files: tuple[ChangedFile, ...]
    changed_neighbours: tuple[Path, ...]
    """These files changed although they were not among the inputs."""
    notes: tuple[str, ...] = ()
    """Each names a fixed file, and says what it needs in order to run; or says why evidence led nowhere."""

    def summary(self, *, written: bool) -> str:
        """Returns the last line of the output, which is empty if there are only errors to show."""
        if self.changed_files:
            fixed, changed = self.fixed_by_rule.total(), len(self.changed_files)
            return summary.after_fixes(self.findings, self.launches, fixed=fixed, changed=changed, written=written)
        if self.findings:
            return summary.with_findings(self.findings, self.launches)
        failed = len({failure.path for failure in self.failures})
        if failed >= self.file_count and self.failures:
            return ""
        if failed:
            return summary.with_failures(failed, self.launches)
        if not self.file_count:
            return "No notebooks or scripts found."
        return summary.without_problems(summary.count(self.file_count, "file"), self.launches, self.notices)


def run_batch(
    discovery: Discovery,
    configs: Configs,
    exclusions: Exclusions,
    mode: Mode,
    *,
    cores: int = 1,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> BatchResult:
    given = configs.of(discovery.inputs[0].path.parent).settings if discovery.inputs else Settings()
    if given.send and mode is Mode.WRITE:
        # A wrong name must stop all writing, and with a file that cannot be read, it is not known to be right.
        trial = run_batch(discovery, configs, exclusions, Mode.CHECK, cores=cores)
        if trial.failures:
            return trial
    shared_modules.cache_clear()
    # With evidence or a project's own rows, a file can matter although it holds no word of a known launcher.
    has_rows = any(configs.of(folder).settings.launchers for folder in {file.path.parent for file in discovery.inputs})
    files = discovery.inputs if given.error or given.send or has_rows else _worth_reading(discovery.inputs, cores)
    checked = frozenset(os.path.abspath(file.path) for file in files)
    jobs = []
    for file in files:
        jobs.append(Job(file, configs.of(file.path.parent).settings, mode is not Mode.CHECK, checked))
    log = FixLog(exclusions, writes=mode is Mode.WRITE)
    results = []
    with closing(_results_ahead(jobs, exclusions, cores)) as ahead:
        for number, early_result in enumerate(ahead):
            results.append(log.accept(number, jobs[number], early_result))
            progress(len(results), len(jobs))

    notices: list[Notice] = []
    failures = list(discovery.failures)
    fixed_by_rule: Counter[str] = Counter()
    reports, notes = [], []
    for number, (job, result) in enumerate(zip(jobs, results, strict=True)):
        report = log.final_report(number, job, result)
        if mode is Mode.PREVIEW:
            report = _placed_as_on_disk(report, result.found)
        reports.append((job.input.path, report))
        notices += report.notices
        failures += result.failures
        if result.changed_files:
            fixed_by_rule += _count_by_rule(result.found) - _count_by_rule(result.remaining)
            notes += [f"{job.input.path}: {note}" for note in result.notes]
    if not failures:
        fits = [result.found.fit for result in results]
        expect_names_to_exist(given.send, fits)
        notes += evidence_notes(given.error, given.send, fits)
    return BatchResult(
        file_count=len(discovery.inputs),
        findings=distinct_findings(reports),
        launches=distinct_launches(reports),
        notices=tuple(notices),
        failures=tuple(failures),
        fixed_by_rule=fixed_by_rule,
        changed_files=tuple(log.changed_files.values()),
        changed_neighbours=_changed_neighbours(log, discovery.inputs),
        notes=tuple(notes),
    )


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return min(len(os.sched_getaffinity(0)), _MOST_WORKERS)
    return min(os.cpu_count() or 1, _MOST_WORKERS)


def _worth_reading(inputs: Sequence[Input], cores: int) -> list[Input]:
    workers = min(cores, len(inputs) // _SEARCHES_PER_WORKER)
    if workers > 1:
        from spawnfix.batch.parallel import search_all

        return search_all(inputs, workers)
    return [file for file in inputs if needs_reading(file)]


def _results_ahead(jobs: Sequence[Job], exclusions: Exclusions, cores: int) -> Generator[JobResult | None, None, None]:
    """Yields each job's result on the files as they were, or None for each if working ahead does not pay."""
    workers = min(cores, len(jobs) // _JOBS_PER_WORKER)
    if workers > 1:
        from spawnfix.batch.parallel import perform_all

        yield from perform_all(jobs, exclusions, workers)
    else:
        yield from [None] * len(jobs)


def _placed_as_on_disk(remaining: Report, found: Report) -> Report:
    """Gives each remaining finding its place before the fixes, because those were not written."""
    unmatched = list(found.findings)
    findings = []
    for finding in remaining.findings:
        alike = [old for old in unmatched if (old.path, old.rule, old.fix) == (finding.path, finding.rule, finding.fix)]
        candidates = [old for old in alike if old.message == finding.message] or alike
        if candidates:
            unmatched.remove(candidates[0])
            findings.append(candidates[0])
        else:
            findings.append(finding)
    return replace(remaining, findings=tuple(findings), notices=found.notices)


def _count_by_rule(report: Report) -> Counter[str]:
    return Counter(finding.rule for finding in report.findings)


def _changed_neighbours(log: FixLog, inputs: Sequence[Input]) -> tuple[Path, ...]:
    if not log.changed_files:
        return ()
    real_inputs = {os.path.realpath(file.path) for file in inputs}
    neighbours = []
    for real_path, file in log.changed_files.items():
        if not file.is_new and real_path not in real_inputs:
            neighbours.append(file.path)
    return tuple(neighbours)
