"""Judges many generated notebooks or scripts, prints the counts, and saves those that were not cured."""

import argparse
import multiprocessing
import os
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tests.differential.generate import Program, sample, smallest, write_notebook
from tests.differential.judge import (
    PLATFORMS,
    SCRIPT_MACHINES,
    BrokenOracleError,
    Judgement,
    Verdict,
    is_script,
    judge,
    oracle,
)
from tests.differential.scripts import write_script
from tests.harness.cells import Cell, format_cells, parse_cells


class Trial(NamedTuple):
    name: str
    strategy: str
    machine: str


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m tests.differential", description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="judge these .cells or .py files, and generate none")
    parser.add_argument("--scripts", action="store_true", help="try scripts, under spawn and forkserver")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--strategy", action="append", choices=PLATFORMS, help="may be repeated; default: all, or auto for scripts"
    )
    parser.add_argument("--shrink", action="store_true", help="search for one wrong program, and make it small")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--out", type=Path, default=Path(".differential"), help="where to save programs")
    options = parser.parse_args()
    suffixes = {path.suffix for path in options.files}
    options.scripts = options.scripts or ".py" in suffixes
    if options.scripts and suffixes - {".py"}:
        parser.error("scripts and notebooks are judged in separate runs")
    return options


def choose_trials(options: argparse.Namespace) -> list[Trial]:
    if not options.scripts:
        return [Trial(strategy, strategy, PLATFORMS[strategy]) for strategy in options.strategy or PLATFORMS]
    trials = []
    for strategy in options.strategy or ["auto"]:
        for machine in SCRIPT_MACHINES:
            trials.append(Trial(f"scripts-{strategy}-{machine}", strategy, machine))
    return trials


def judge_all(trials: list[Trial], program: Program) -> dict[Trial, Judgement]:
    try:
        expected = oracle(program.cells)
    except BrokenOracleError as error:
        return dict.fromkeys(trials, Judgement(Verdict.WRONG, "the original fails even under fork", str(error)))
    return {trial: judge(program.cells, expected, trial.strategy, trial.machine) for trial in trials}


def save(path: Path, program: Program, judgement: Judgement) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(program.cells[0].source if is_script(program.cells) else format_cells(program.cells), "utf-8")
    story = f"{judgement.verdict} {judgement.reason}\nShapes: {' '.join(program.shapes)}\n\n{judgement.details}"
    path.with_suffix(".txt").write_text(story, "utf-8")


def load(path: Path) -> Program:
    text = path.read_text("utf-8")
    return Program((Cell("script", text),) if path.suffix == ".py" else tuple(parse_cells(text)))


def print_suspects(results: list[tuple[Program, Verdict]], verdict: Verdict) -> None:
    """The shapes that most often come with this verdict."""
    seen = Counter(shape for program, _ in results for shape in program.shapes)
    hits = Counter(shape for program, given in results if given is verdict for shape in program.shapes)
    if worst := sorted(hits, key=lambda shape: -hits[shape] / (seen[shape] + 1))[:8]:
        print(f"  most often {verdict}:", ", ".join(f"{shape} {hits[shape]}/{seen[shape]}" for shape in worst))


def choose_programs(options: argparse.Namespace, trials: list[Trial]) -> dict[str, Program]:
    def is_wrong(program: Program) -> bool:
        return any(judgement.verdict is Verdict.WRONG for judgement in judge_all(trials, program).values())

    if options.files:
        return {path.stem: load(path) for path in options.files}
    write = write_script if options.scripts else write_notebook
    if options.shrink:
        found = smallest(is_wrong, options.count, options.seed, write)
        return {f"{options.seed}-smallest": found} if found else {}
    programs = sample(options.count, options.seed, write)
    return {f"{options.seed}-{number}": program for number, program in enumerate(programs)}


def main() -> int:
    options = parse_arguments()
    trials = choose_trials(options)
    suffix = ".py" if options.scripts else ".cells"
    programs = choose_programs(options, trials)
    results: dict[Trial, list[tuple[Program, Verdict]]] = {trial: [] for trial in trials}
    with ProcessPoolExecutor(options.jobs, multiprocessing.get_context("fork")) as pool:
        judged = pool.map(partial(judge_all, trials), programs.values())
        for (name, program), judgements in zip(programs.items(), judged, strict=True):
            for trial, judgement in judgements.items():
                results[trial].append((program, judgement.verdict))
                path = options.out / trial.name / judgement.verdict / f"{name}{suffix}"
                if judgement.verdict in (Verdict.WRONG, Verdict.REPORTED):
                    save(path, program, judgement)
                if judgement.verdict is Verdict.WRONG:
                    print(f"{path}: {judgement.reason[:160]}", flush=True)

    for trial, verdicts in results.items():
        counts = Counter(verdict for _, verdict in verdicts)
        print(f"{trial.strategy} on {trial.machine}:", ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict))
        print_suspects(verdicts, Verdict.WRONG)
        print_suspects(verdicts, Verdict.REPORTED)
    return any(verdict is Verdict.WRONG for verdicts in results.values() for _, verdict in verdicts)


if __name__ == "__main__":
    sys.exit(main())
