"""Judges many generated programs, prints the counts, and saves those that were not cured."""

import argparse
import gc
import multiprocessing
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from tests.differential.judge import (
    FAILURES,
    MACHINE_FLAGS,
    STRATEGIES,
    BrokenOracleError,
    Judgement,
    Verdict,
    check_oracle,
    judge,
    machine_for,
)
from tests.differential.mix import sample, smallest
from tests.differential.program import Kind, Program, load_program
from tests.differential.summary import summarize

T = TypeVar("T")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m tests.differential", description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="judge these saved programs, and generate none")
    parser.add_argument("--kind", type=Kind, choices=list(Kind), help="default: a mix of all")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--strategy", action="append", choices=STRATEGIES, help="may be repeated; default: auto")
    parser.add_argument("--machine", choices=MACHINE_FLAGS, help="default: the one drawn with each program")
    parser.add_argument("--shrink", action="store_true", help="search for one wrong program, and make it small")
    parser.add_argument("--check-oracle", action="store_true", help="fix nothing; run each program twice under fork")
    # A job spends part of its time waiting, so one more than there are cores keeps them busy.
    parser.add_argument("--jobs", type=int, default=(os.cpu_count() or 1) + 1)
    parser.add_argument("--out", type=Path, default=Path(".differential"), help="where to save programs")
    options = parser.parse_args()
    options.named = {}
    for path in options.files:
        try:
            options.named[path.stem] = load_program(path)
        except (OSError, ValueError) as error:
            parser.error(f"{path}: {error}")
    return options


def placed(program: Program, strategy: str, options: argparse.Namespace) -> Program:
    return replace(program, machine=options.machine or machine_for(program, strategy))


def judge_one(strategy: str, program: Program) -> Judgement:
    try:
        return judge(program, strategy, program.machine)
    except BrokenOracleError as error:
        return Judgement(Verdict.WRONG, "the original fails even under fork", str(error))


def oracle_trouble(program: Program) -> str | None:
    try:
        check_oracle(program)
    except BrokenOracleError as error:
        return str(error)
    return None


def in_parallel(function: Callable[[Program], T], programs: Iterable[Program], jobs: int) -> Iterator[T]:
    gc.freeze()  # Or every collection in a job walks the whole sample.
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("fork")) as pool:
        yield from pool.map(function, programs)


def save(folder: Path, name: str, program: Program, story: str) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{name}.program"
    path.write_text(str(program), "utf-8")
    path.with_suffix(".txt").write_text(story, "utf-8")
    return path


def choose_programs(options: argparse.Namespace, strategy: str) -> dict[str, Program]:
    def fails(program: Program) -> bool:
        return judge_one(strategy, placed(program, strategy, options)).verdict in FAILURES

    if options.named:
        return options.named
    prefix = f"{options.kind or 'mixed'}-{options.seed}"
    if options.shrink:
        found = smallest(fails, options.count, options.seed, options.kind)
        return {f"{prefix}-smallest": found} if found else {}
    programs = sample(options.count, options.seed, options.kind)
    return {f"{prefix}-{number}": program for number, program in enumerate(programs)}


def check_oracles(options: argparse.Namespace) -> bool:
    """Returns whether every program passed."""
    programs = choose_programs(options, "auto")
    broken = 0
    troubles = in_parallel(oracle_trouble, programs.values(), options.jobs)
    for (name, program), trouble in zip(programs.items(), troubles, strict=True):
        if trouble:
            broken += 1
            print(save(options.out / "broken", name, program, trouble), flush=True)
    print(f"{len(programs) - broken} of {len(programs)} programs run under fork, and print the same twice")
    return not broken


def try_strategy(options: argparse.Namespace, strategy: str) -> bool:
    """Returns whether every program passed."""
    programs = {}
    for name, program in choose_programs(options, strategy).items():
        programs[name] = placed(program, strategy, options)
    results = []
    judgements = in_parallel(partial(judge_one, strategy), programs.values(), options.jobs)
    for (name, program), judgement in zip(programs.items(), judgements, strict=True):
        results.append((program, judgement))
        if judgement.verdict in (Verdict.CURED, Verdict.WORKING):
            continue
        folder = options.out / strategy / judgement.verdict.replace(" ", "-")
        path = save(folder, name, program, f"{judgement.verdict}: {judgement.reason}\n\n{judgement.details}")
        if judgement.verdict in FAILURES:
            print(f"{path}: {judgement.reason[:160]}", flush=True)
    print(f"\n--strategy {strategy}\n{summarize(results)}", flush=True)
    return not any(judgement.verdict in FAILURES for _, judgement in results)


def main() -> int:
    options = parse_arguments()
    if options.check_oracle:
        passed = [check_oracles(options)]
    else:
        passed = [try_strategy(options, strategy) for strategy in options.strategy or ["auto"]]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
