"""Spreads jobs over the cores, and hands their results back in order."""

import importlib
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any

from spawnfix.batch.job import Job, JobResult, needs_reading, perform
from spawnfix.disk.discovery import Failure, Input
from spawnfix.disk.patterns import Exclusions
from spawnfix.output.text import internal_error

_shared: Any
"""In a worker: what all its tasks need, and so is not sent with each."""


def search_all(inputs: Sequence[Input], workers: int) -> list[Input]:
    """`needs_reading` of each input. Only forked workers start quickly enough to pay."""
    if _can_fork():
        with suppress(BrokenProcessPool, OSError, NotImplementedError), _pool(workers, inputs) as pool:
            return [
                f for f, n in zip(inputs, pool.map(_needs_reading, range(len(inputs)), chunksize=100), strict=True) if n
            ]
    return list(filter(needs_reading, inputs))


def perform_all(jobs: Sequence[Job], exclusions: Exclusions, workers: int) -> Generator[JobResult, None, None]:
    pending = deque(jobs)
    while pending:
        try:
            yield from _drain(pending, exclusions, workers)
        except BrokenProcessPool:
            # Any running job may have been the cause. One that also crashes alone is.
            job = pending.popleft()
            try:
                yield from _drain(deque([job]), exclusions, 1)
            except BrokenProcessPool:
                yield JobResult(failures=(Failure(job.input.path, internal_error("the process that read it died")),))
        except (OSError, NotImplementedError):
            # Some sandboxes allow no processes, or no semaphores.
            while pending:
                yield perform(pending.popleft(), exclusions)


def _drain(pending: deque[Job], exclusions: Exclusions, workers: int) -> Generator[JobResult, None, None]:
    if _can_fork():
        importlib.import_module("spawnfix.engine")  # Once, rather than in each child.
    with _pool(workers, exclusions) as pool:
        for done in pool.map(_perform, list(pending)):
            pending.popleft()
            yield done


def _can_fork() -> bool:
    return sys.platform == "linux" and threading.active_count() == 1


@contextmanager
def _pool(workers: int, shared: object) -> Iterator[ProcessPoolExecutor]:
    context = multiprocessing.get_context("fork" if _can_fork() else "spawn")
    pool = ProcessPoolExecutor(workers, context, _start_worker, (shared,))
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(shared: object) -> None:
    global _shared
    _shared = shared
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """The workers of a killed pool would otherwise wait for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _perform(job: Job) -> JobResult:
    return perform(job, _shared)


def _needs_reading(index: int) -> bool:
    return needs_reading(_shared[index])
