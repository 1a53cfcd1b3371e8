"""Judges many generated notebooks, prints the counts, and saves those that were not cured."""

import argparse
import multiprocessing
import os
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from tests.differential.generate import Notebook, sample, smallest
from tests.differential.judge import PLATFORMS, BrokenOracleError, Judgement, Verdict, judge, oracle
from tests.harness.cells import format_cells, parse_cells


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m tests.differential", description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="judge these .cells files, and generate none")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--strategy", action="append", choices=PLATFORMS, help="may be repeated; default: all")
    parser.add_argument("--shrink", action="store_true", help="search for one wrong notebook, and make it small")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--out", type=Path, default=Path(".differential"), help="where to save notebooks")
    return parser.parse_args()


def judge_all(strategies: list[str], notebook: Notebook) -> dict[str, Judgement]:
    try:
        expected = oracle(notebook.cells)
    except BrokenOracleError as error:
        return dict.fromkeys(strategies, Judgement(Verdict.WRONG, "the original fails even under fork", str(error)))
    return {strategy: judge(notebook.cells, expected, strategy) for strategy in strategies}


def save(path: Path, notebook: Notebook, judgement: Judgement) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(format_cells(notebook.cells), "utf-8")
    story = f"{judgement.verdict} {judgement.reason}\nShapes: {' '.join(notebook.shapes)}\n\n{judgement.details}"
    path.with_suffix(".txt").write_text(story, "utf-8")


def print_suspects(results: list[tuple[Notebook, Verdict]], verdict: Verdict) -> None:
    """The shapes that most often come with this verdict."""
    seen = Counter(shape for notebook, _ in results for shape in notebook.shapes)
    hits = Counter(shape for notebook, given in results if given is verdict for shape in notebook.shapes)
    if worst := sorted(hits, key=lambda shape: -hits[shape] / (seen[shape] + 1))[:8]:
        print(f"  most often {verdict}:", ", ".join(f"{shape} {hits[shape]}/{seen[shape]}" for shape in worst))


def choose_notebooks(options: argparse.Namespace, strategies: list[str]) -> dict[str, Notebook]:
    def is_wrong(notebook: Notebook) -> bool:
        return any(judgement.verdict is Verdict.WRONG for judgement in judge_all(strategies, notebook).values())

    if options.files:
        return {path.stem: Notebook(tuple(parse_cells(path.read_text("utf-8")))) for path in options.files}
    if options.shrink:
        found = smallest(is_wrong, options.count, options.seed)
        return {f"{options.seed}-smallest": found} if found else {}
    return {f"{options.seed}-{number}": found for number, found in enumerate(sample(options.count, options.seed))}


def main() -> int:
    options = parse_arguments()
    strategies = options.strategy or list(PLATFORMS)
    notebooks = choose_notebooks(options, strategies)
    results: dict[str, list[tuple[Notebook, Verdict]]] = {strategy: [] for strategy in strategies}
    with ProcessPoolExecutor(options.jobs, multiprocessing.get_context("fork")) as pool:
        judged = pool.map(partial(judge_all, strategies), notebooks.values())
        for (name, notebook), judgements in zip(notebooks.items(), judged, strict=True):
            for strategy, judgement in judgements.items():
                results[strategy].append((notebook, judgement.verdict))
                path = options.out / strategy / judgement.verdict / f"{name}.cells"
                if judgement.verdict in (Verdict.WRONG, Verdict.REPORTED):
                    save(path, notebook, judgement)
                if judgement.verdict is Verdict.WRONG:
                    print(f"{path}: {judgement.reason[:160]}", flush=True)

    for strategy, verdicts in results.items():
        counts = Counter(verdict for _, verdict in verdicts)
        print(f"{strategy} on {PLATFORMS[strategy]}:", ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict))
        print_suspects(verdicts, Verdict.WRONG)
        print_suspects(verdicts, Verdict.REPORTED)
    return any(verdict is Verdict.WRONG for verdicts in results.values() for _, verdict in verdicts)


if __name__ == "__main__":
    sys.exit(main())
