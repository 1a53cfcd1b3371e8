"""Sends a large array to spawned workers by `inherit` and by a pool's initializer, and compares them. Needs Linux."""

import argparse
import json
import multiprocessing
import platform
import re
import statistics
import subprocess
import sys
import time
from multiprocessing.synchronize import Barrier
from pathlib import Path

import numpy as np

WORKERS = 4
LIMIT = 1.2
MB = 1_000_000
WAYS = ["initializer", "inherit"]
SUPPORT = Path(__file__).parents[1] / "src" / "spawnfix" / "support"

data: np.ndarray
barrier: Barrier


def peak_megabytes() -> float:
    """Unlike `ru_maxrss`, this does not start at the parent's peak."""
    status = Path("/proc/self/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 / MB


def set_globals(array: np.ndarray, meeting: Barrier) -> None:
    global data, barrier
    data, barrier = array, meeting


def work(_: int) -> tuple[float, float]:
    barrier.wait()  # So each worker takes one task.
    return float(data.sum()), peak_megabytes()


def measure(way: str, megabytes: int) -> dict[str, float]:
    context = multiprocessing.get_context("spawn")
    set_globals(np.ones(megabytes * MB // 8), context.Barrier(WORKERS))
    began = time.perf_counter()
    if way == "inherit":
        sys.path.append(str(SUPPORT))
        from spawnfix_support import inherit

        inherit("data", "barrier")
        pool = context.Pool(WORKERS)
    else:
        pool = context.Pool(WORKERS, initializer=set_globals, initargs=(data, barrier))
    with pool:
        sums, peaks = zip(*pool.map(work, range(WORKERS), chunksize=1), strict=True)
        seconds = time.perf_counter() - began
    if set(sums) != {data.size}:
        raise SystemExit(f"with {way}, a worker got another array")
    return {"Time (s)": seconds, "Parent's peak (MB)": peak_megabytes(), "Workers' peaks, summed (MB)": sum(peaks)}


def compare(megabytes: int, rounds: int) -> bool:
    """Prints the table of docs/helper.md, and tells whether each ratio is within the limit."""
    results: dict[str, list[dict[str, float]]] = {way: [] for way in WAYS}
    for _ in range(rounds):
        for way in WAYS:
            command = [sys.executable, __file__, "--megabytes", str(megabytes), "--only", way]
            results[way].append(json.loads(subprocess.check_output(command)))
    print(f"Python {platform.python_version()}, NumPy {np.__version__}, {megabytes} MB, median of {rounds}\n")
    print("| | Initializer | `inherit` | Ratio |\n|---|---|---|---|")
    ratios = []
    for figure in results["inherit"][0]:
        by_hand = statistics.median(result[figure] for result in results["initializer"])
        inherited = statistics.median(result[figure] for result in results["inherit"])
        ratios.append(inherited / by_hand)
        print(f"| {figure} | {by_hand:,.1f} | {inherited:,.1f} | {ratios[-1]:.2f} |")
    return max(ratios) <= LIMIT


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1000, help="the array's size; have 12 times as much free")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", choices=WAYS, help="measure one way once, in this process, and print JSON")
    options = parser.parse_args()
    if options.only:
        print(json.dumps(measure(options.only, options.megabytes)))
    elif not compare(options.megabytes, options.rounds):
        raise SystemExit(f"a ratio is above {LIMIT}")


if __name__ == "__main__":
    main()
