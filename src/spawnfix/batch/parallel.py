"""Spreads work over the cores, and hands the results back in order."""

import gc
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
from itertools import compress
from typing import Any

from spawnfix.batch.job import Job, JobResult, perform
from spawnfix.batch.search import needs_reading
from spawnfix.disk.discovery import Failure, Input
from spawnfix.disk.patterns import Exclusions
from spawnfix.output.text import internal_error

_SEARCHES_PER_TASK = 100
# Some sandboxes allow no processes, or no semaphores.
_NO_POOL = (OSError, NotImplementedError)

_shared: Any
"""In a worker, this holds what all its tasks need, so that it is not sent with each."""


def search_all(inputs: Sequence[Input], workers: int) -> list[Input]:
    """Returns the inputs that need reading. Only forked workers start quickly enough to help with that."""
    if _can_fork():
        with suppress(BrokenProcessPool, *_NO_POOL), _pool(workers, inputs) as pool:
            answers = pool.map(_needs_reading_in_worker, range(len(inputs)), chunksize=_SEARCHES_PER_TASK)
            # Among so many files some will need the engine, and this process would only wait.
            _import_engine()
            return list(compress(inputs, answers))
    return [file for file in inputs if needs_reading(file)]


def perform_all(jobs: Sequence[Job], exclusions: Exclusions, workers: int) -> Generator[JobResult, None, None]:
    """Yields each job's result. A job that kills its process costs no other job its result."""
    pending = deque(jobs)
    while pending:
        try:
            yield from _perform_in_pool(pending, exclusions, workers)
        except BrokenProcessPool:
            # Any running job may have been the cause. One that also crashes alone is.
            job = pending.popleft()
            try:
                yield from _perform_in_pool(deque([job]), exclusions, 1)
            except BrokenProcessPool:
                yield JobResult(failures=(Failure(job.input.path, internal_error("the process that read it died")),))
        except _NO_POOL:
            while pending:
                yield perform(pending.popleft(), exclusions)


def _perform_in_pool(pending: deque[Job], exclusions: Exclusions, workers: int) -> Generator[JobResult, None, None]:
    """Yields the results of the pending jobs, and takes each job from the queue once it has one."""
    if _can_fork():
        _import_engine()
    with _pool(workers, exclusions) as pool:
        for result in pool.map(_perform_in_worker, list(pending)):
            pending.popleft()
            yield result


def _import_engine() -> None:
    """Imports the engine once, for all the workers that are forked afterwards."""
    importlib.import_module("spawnfix.engine")


def _can_fork() -> bool:
    return sys.platform == "linux" and threading.active_count() == 1


@contextmanager
def _pool(workers: int, shared: object) -> Iterator[ProcessPoolExecutor]:
    context = multiprocessing.get_context("fork" if _can_fork() else "spawn")
    pool = ProcessPoolExecutor(workers, context, _start_worker, (shared, gc.get_threshold()))
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(shared: object, gc_threshold: tuple[int, int, int]) -> None:
    global _shared
    _shared = shared
    # A spawned worker would collect at Python's usual pace. A forked one would copy every page that it collects.
    gc.set_threshold(*gc_threshold)
    gc.freeze()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """Ends this worker once its parent has gone. The workers of a killed pool would otherwise wait for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _perform_in_worker(job: Job) -> JobResult:
    return perform(job, _shared)


def _needs_reading_in_worker(index: int) -> bool:
    return needs_reading(_shared[index])
