"""Spreads jobs over the cores, and hands their results back in order."""

import importlib
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

from spawnfix.batch.job import Done, Job, internal_error, perform
from spawnfix.disk.discovery import Failure
from spawnfix.disk.patterns import Exclusions

_exclusions: Exclusions


def perform_all(jobs: Sequence[Job], exclusions: Exclusions, workers: int) -> Generator[Done, None, None]:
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
                yield Done(failures=(Failure(job.input.path, internal_error("the process that read it died")),))
        except (OSError, NotImplementedError):
            # Some sandboxes allow no processes, or no semaphores.
            while pending:
                yield perform(pending.popleft(), exclusions)


def _drain(pending: deque[Job], exclusions: Exclusions, workers: int) -> Generator[Done, None, None]:
    forking = sys.platform == "linux" and threading.active_count() == 1
    if forking:
        importlib.import_module("spawnfix.engine")  # Once, rather than in each child.
    context = multiprocessing.get_context("fork" if forking else "spawn")
    pool = ProcessPoolExecutor(workers, context, _start_worker, (exclusions,))
    try:
        for done in pool.map(_perform, list(pending)):
            pending.popleft()
            yield done
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(exclusions: Exclusions) -> None:
    global _exclusions
    _exclusions = exclusions
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """The workers of a killed pool would otherwise wait for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _perform(job: Job) -> Done:
    return perform(job, _exclusions)
