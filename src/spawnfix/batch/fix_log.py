"""Keeps track of a batch's fixes, so that each file sees those of the files before it, written or not."""

import os
from dataclasses import replace

from spawnfix.batch.job import ChangedFile, Job, JobResult, perform
from spawnfix.disk.discovery import Failure
from spawnfix.disk.patterns import Exclusions
from spawnfix.disk.writer import Write, WriteError, write_all
from spawnfix.findings import Change, Report


class FixLog:
    """Jobs are numbered in the order in which they are accepted, and all paths in here are real paths."""

    def __init__(self, exclusions: Exclusions, *, writes: bool) -> None:
        self.changed_files: dict[str, ChangedFile] = {}
        """Each of these goes from the file's first state to its last."""
        self._exclusions = exclusions
        self._writes = writes
        self._unwritten: dict[str, bytes] = {}
        self._last_changed_by: dict[str, int] = {}

    def accept(self, number: int, job: Job, result: JobResult | None) -> JobResult:
        """Takes in a job's fixes. The job is performed here if it has no result yet, or one that is out of date."""
        if result is None or not self._last_changed_by.keys().isdisjoint(result.consulted):
            result = perform(job, self._exclusions, self._unwritten)
        # This comes before writing: even a write that is undone may have been seen by a job that ran ahead.
        for file in result.changed_files:
            real_path = os.path.realpath(file.path)
            self._last_changed_by[real_path] = number
            if file.is_new:
                self._last_changed_by[os.path.dirname(real_path)] = number
        if self._writes and result.changed_files:
            try:
                write_all([Write(file.path, file.old_bytes, file.new_bytes) for file in result.changed_files])
            except WriteError as error:
                failures = (*result.failures, Failure(job.input.path, str(error)))
                return replace(result, remaining=result.found, changed_files=(), failures=failures)
        for file in result.changed_files:
            self._record(file)
        return result

    def final_report(self, number: int, job: Job, result: JobResult) -> Report:
        """Returns what is left in a job's file, now that later jobs may have cured or moved it."""
        is_outdated = any(self._last_changed_by.get(path, number) > number for path in result.consulted)
        if is_outdated and result.remaining != Report():
            again = perform(replace(job, fixing=False), self._exclusions, self._unwritten)
            could_be_checked = again.found != Report() or not again.failures
            if could_be_checked:
                return again.found
        return result.remaining

    def _record(self, file: ChangedFile) -> None:
        real_path = os.path.realpath(file.path)
        if earlier := self.changed_files.get(real_path):
            last_state = replace(file.change.after, path=earlier.path)
            file = ChangedFile(Change(earlier.change.before, last_state), file.new_bytes)
        self.changed_files[real_path] = file
        if not self._writes:
            self._unwritten[real_path] = file.new_bytes
