"""Times the command beside its peers, as docs/performance.md describes. Needs ruff, and Linux or macOS."""

import argparse
import os
import platform
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import scripts_repository
import workloads

SCRIPTS = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
EMPTY_TYPER = "import typer\napp = typer.Typer()\napp.command()(lambda: None)\napp()"
ACTIONS = {"Report": [], "`--diff`": ["--diff"]}
REAL_NOTEBOOK = "examples/accelerate_examples/simple_nlp_example.ipynb"
MB = 1_000_000
SCRIPT_COUNT = 1000

# A child's peak memory starts at its parent's, so a small process stands between this one and the command.
STOPWATCH = """\
import os, sys, time
began = time.perf_counter()
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
print(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss, os.waitstatus_to_exitcode(status))
"""


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    """This counts the command and all its processes."""
    memory: int
    """This is the peak of its largest process, in bytes."""

    def __str__(self) -> str:
        return f"{self.wall:.2f} s ({self.cpu:.2f} s)"


@dataclass(frozen=True)
class Command:
    arguments: list[str]
    folder: Path
    expected: str = ""
    """Its summary has to say this, so that a run which failed or fixed nothing is never timed."""


@dataclass(frozen=True)
class Bench:
    scratch: Path
    runs: int
    only: str

    def measure(self, command: Command) -> Cost:
        # An installed package has its bytecode; a checkout may not.
        environment = {**os.environ, "PYTHONPYCACHEPREFIX": str(self.scratch / "bytecode")}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        ran = subprocess.run(
            [sys.executable, "-S", "-c", STOPWATCH, *command.arguments],
            cwd=command.folder,
            env=environment,
            capture_output=True,
            text=True,
            check=True,
        )
        wall, cpu, memory, status = ran.stdout.split()
        if status not in ("0", "1") or command.expected not in ran.stderr:
            sys.exit(f"{' '.join(command.arguments)} in {command.folder} ended with status {status}:\n{ran.stderr}")
        return Cost(float(wall), float(cpu), int(memory) * (1 if sys.platform == "darwin" else 1024))

    def compare(self, work: str, ours: Command, peer: Command, limit: float) -> Iterator[str]:
        if self.only not in work:
            return
        our_costs, peer_costs = [], []
        for _ in range(self.runs + 1):
            our_costs.append(self.measure(ours))
            peer_costs.append(self.measure(peer))
        # The first pair only warms the caches.
        mine, theirs = median(our_costs[1:]), median(peer_costs[1:])
        wall, cpu = mine.wall / theirs.wall, mine.cpu / theirs.cpu
        yield row(work, mine, theirs, f"{wall:.2f}x ({cpu:.2f}x)", f"{limit:g}x", verdict(wall <= limit))

    def weigh(self, work: str, command: Command, limit: int) -> Iterator[str]:
        if self.only in work:
            peak = self.measure(command).memory
            yield row(work, f"{peak / MB:.0f} MB", "", "", f"{limit / MB:.0f} MB", verdict(peak <= limit))

    def folder_with(self, name: str, notebook: bytes) -> Path:
        folder = self.scratch / name
        folder.mkdir()
        (folder / "train.ipynb").write_bytes(notebook)
        return folder


def median(costs: list[Cost]) -> Cost:
    wall = statistics.median(cost.wall for cost in costs)
    cpu = statistics.median(cost.cpu for cost in costs)
    return Cost(wall, cpu, max(cost.memory for cost in costs))


def row(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def verdict(is_met: bool) -> str:
    return "yes" if is_met else "**no**"


def program(name: str) -> str:
    return shutil.which(name, path=SCRIPTS) or sys.exit(f"{name} is not installed beside this Python, nor on PATH")


def spawnfix(folder: Path, *arguments: str) -> Command:
    expected = "fixable"
    if "--diff" in arguments:
        expected = "Would fix"
    elif "--fix" in arguments:
        expected = "Fixed"
    return Command([program("spawnfix"), *arguments], folder, expected)


def ruff(folder: Path) -> Command:
    return Command([program("ruff"), "check", "--no-cache", "."], folder)


def on_repository(bench: Bench, repository: Path) -> Iterator[str]:
    for (action, flags), limit in zip(ACTIONS.items(), (1, 2.5), strict=True):
        ours = spawnfix(repository, ".", *flags)
        yield from bench.compare(f"{action} on the repository, against ruff", ours, ruff(repository), limit)
    yield from bench.weigh("Peak memory, `--diff` on the repository", spawnfix(repository, ".", "--diff"), 150 * MB)


def on_scripts(bench: Bench) -> Iterator[str]:
    folder = bench.scratch / "scripts"
    scripts_repository.write(folder, SCRIPT_COUNT)
    work = f"Report on {SCRIPT_COUNT:,} scripts, one in ten with a launch, against ruff"
    yield from bench.compare(work, spawnfix(folder, "."), ruff(folder), 1)


def on_one_notebook(bench: Bench, repository: Path) -> Iterator[str]:
    empty = Command([sys.executable, "-c", EMPTY_TYPER], bench.scratch)
    moving = bench.folder_with("one", workloads.notebook(workloads.many_cells(30)))
    cases = {"a notebook whose worker moves": (moving, "train.ipynb")}
    if (repository / REAL_NOTEBOOK).exists():
        cases[f"`{Path(REAL_NOTEBOOK).name}`"] = (repository, REAL_NOTEBOOK)
    for label, (folder, name) in cases.items():
        for (action, flags), limit in zip(ACTIONS.items(), (1.5, 4), strict=True):
            ours = spawnfix(folder, name, *flags)
            yield from bench.compare(f"{action} on {label}, against empty typer", ours, empty, limit)


def on_growth(bench: Bench, size: int) -> Iterator[str]:
    folders = {"files": [bench.scratch / "files-large", bench.scratch / "files-small"]}
    for folder, files in zip(folders["files"], (10 * size, size), strict=True):
        workloads.write_repository(folder, files)
    for shape, cells in workloads.SHAPES.items():
        folders[shape] = [bench.folder_with(f"{shape} {n}", workloads.notebook(cells(n))) for n in (10 * size, size)]
    for shape, (large, small) in folders.items():
        for action, flags in ACTIONS.items():
            work = f"{action} on {10 * size:,} {shape}, against {size:,}"
            yield from bench.compare(work, spawnfix(large, ".", *flags), spawnfix(small, ".", *flags), 12)


def on_large_notebook(bench: Bench, size: int) -> Iterator[str]:
    folder = bench.folder_with("large", workloads.large_notebook(size))
    size = (folder / "train.ipynb").stat().st_size
    work = f"Peak memory, `--fix` on a notebook of {size / MB:.0f} MB"
    yield from bench.weigh(work, spawnfix(folder, "train.ipynb", "--fix"), 5 * size)


def heading(repository: Path, *, is_checkout: bool, runs: int) -> str:
    version = subprocess.run([program("ruff"), "--version"], capture_output=True, text=True, check=True).stdout.strip()
    kind = "a checkout" if is_checkout else "a stand-in repository"
    notebooks = len(list(repository.rglob("*.ipynb")))
    return (
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}, "
        f"{version}; {kind} of {notebooks:,} notebooks; timed runs: {runs}.\n"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", nargs="?", type=Path, help="of huggingface/notebooks; default: a stand-in")
    parser.add_argument("--quick", action="store_true", help="one timed run each, on smaller notebooks")
    parser.add_argument("--runs", type=int, help="timed runs of each command (default: 5)")
    parser.add_argument("--size", type=int, help="of the smaller input in the rows on growth (default: 100)")
    parser.add_argument("--only", default="", metavar="TEXT", help="only the rows whose name holds this text")
    options = parser.parse_args()
    if options.checkout and not options.checkout.is_dir():
        parser.error(f"{options.checkout} is not a folder")
    if any(number is not None and number < 1 for number in (options.runs, options.size)):
        parser.error("--runs and --size must be at least 1")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), options.runs or (1 if options.quick else 5), options.only)
        repository = options.checkout or bench.scratch / "stand-in"
        if not options.checkout:
            workloads.write_repository(repository, 1500)
        print(heading(repository, is_checkout=bool(options.checkout), runs=bench.runs))
        print(row("Work", "spawnfix: wall (CPU)", "Against: wall (CPU)", "Ratio", "Limit", "Met"))
        print(row(*["---"] * 6))
        for rows in (
            on_repository(bench, repository),
            on_scripts(bench),
            on_one_notebook(bench, repository),
            on_growth(bench, options.size or (20 if options.quick else 100)),
            on_large_notebook(bench, (30 if options.quick else 100) * MB),
        ):
            for line in rows:
                print(line, flush=True)


if __name__ == "__main__":
    main()
