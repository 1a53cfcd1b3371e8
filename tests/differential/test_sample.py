"""A seeded sample of the differential test, and tests of its judge."""

from pathlib import Path

import pytest

from tests.differential.generate import LAUNCHES, STATE, sample, smallest
from tests.differential.judge import PLATFORMS, Verdict, fault, judge, oracle, run
from tests.harness.cells import Cell, format_cells, parse_cells

SAMPLE_SIZE = 20

POOL = """\
--- code
import multiprocessing as mp
scale = 2
def work(x):
    return x * scale
--- code
scale = 5
with mp.Pool(1) as pool:
    print("=", pool.map(work, [1]))
"""
MOVED = """\
--- code
%%writefile workers.py
scale = {scale}
def work(x):
    return x * scale
--- code
import multiprocessing as mp
from workers import {names}
with mp.Pool(1) as pool:
    print("=", pool.map(work, [1]))
"""


@pytest.fixture(scope="module")
def notebooks() -> list[tuple[Cell, ...]]:
    return [notebook.cells for notebook in sample(SAMPLE_SIZE, seed=0)]


@pytest.mark.executed
@pytest.mark.parametrize("strategy", PLATFORMS)
def test_no_fix_changes_what_a_notebook_computes(strategy: str, notebooks: list[tuple[Cell, ...]]) -> None:
    judged = [(cells, judge(cells, oracle(cells), strategy, PLATFORMS[strategy])) for cells in notebooks]
    for cells, judgement in judged:
        assert judgement.verdict is not Verdict.WRONG, f"{judgement.reason}\n{format_cells(cells)}{judgement.details}"
    cured = sum(judgement.verdict is Verdict.CURED for _, judgement in judged)
    assert cured >= (0.8 * SAMPLE_SIZE if strategy == "auto" else 1)


def test_every_shape_is_generated() -> None:
    shapes = {shape for notebook in sample(1000, seed=0) for shape in notebook.shapes}
    assert {name for table in (STATE, *LAUNCHES.values()) for name in table} - shapes == set()


def test_a_notebook_shrinks_to_the_shape_at_fault() -> None:
    found = smallest(lambda notebook: "second-launch" in notebook.shapes, tries=200, seed=0)
    assert "second-launch" in found.shapes
    assert len(found.shapes) <= 8  # each has five: a context, a state, a launcher, a place and a worker


@pytest.mark.parametrize(
    ("fixed", "reason"),
    [
        (POOL, "AttributeError: Can't get attribute 'work'"),
        (POOL.replace("mp.Pool", "mp.get_context('fork').Pool"), "AttributeError: module 'os' has no attribute 'fork'"),
        (MOVED.format(scale=2, names="scale, work"), "it computes something else"),
        (MOVED.format(scale=5, names="work"), "the program lost names"),
        (MOVED.format(scale=5, names="scale, work"), None),
    ],
    ids=["unfixed", "forks-on-macos", "stale-value", "lost-name", "right"],
)
def test_the_judge_tells_a_right_fix_from_a_wrong_one(fixed: str, reason: str | None, tmp_path: Path) -> None:
    wrong = fault(oracle(parse_cells(POOL)), run(parse_cells(fixed), tmp_path, "macos"))
    assert wrong is None if reason is None else wrong.reason.startswith(reason)
