"""A seeded sample of the differential test's scripts, and tests of how they are judged."""

from pathlib import Path

import pytest

from tests.differential.generate import LAUNCHES, STATE, sample
from tests.differential.judge import SCRIPT_MACHINES, Verdict, fault, judge, oracle, run
from tests.differential.scripts import LAYOUTS, write_script
from tests.harness.cells import Cell

SAMPLE_SIZE = 20
FEWEST_CURED = 10

SCRIPT = """\
import multiprocessing as mp
{above}
def work(x):
    return x * scale
if __name__ == "__main__":
    {below}
    with mp.Pool(1) as pool:
        print("=", pool.map(work, [1]))
"""
SET_UP = 'print("= loading"); scale = 5'


def script(above: str, below: str) -> list[Cell]:
    return [Cell("script", SCRIPT.format(above=above, below=below))]


@pytest.mark.executed
@pytest.mark.parametrize("machine", SCRIPT_MACHINES)
def test_no_fix_changes_what_a_script_computes(machine: str) -> None:
    cured = 0
    for number, program in enumerate(sample(SAMPLE_SIZE, 0, write_script)):
        judgement = judge(program.cells, oracle(program.cells), "auto", machine)
        story = f"script {number}: {judgement.reason}\n{program.cells[0].source}{judgement.details}"
        assert judgement.verdict is not Verdict.WRONG, story
        if judgement.verdict is Verdict.CURED:
            cured += 1
    assert cured >= FEWEST_CURED


def test_every_shape_is_generated_and_compiles() -> None:
    missing = {*LAYOUTS, *STATE, "workers@top", "workers@guard", "workers@main", "workers@locals"}
    for table in LAUNCHES.values():
        missing.update(table)
    for program in sample(1000, 0, write_script):
        compile(program.cells[0].source, "train.py", "exec")
        missing.difference_update(program.shapes)
    assert missing == {"timed-cell"}


@pytest.mark.executed
@pytest.mark.parametrize("machine", SCRIPT_MACHINES)
@pytest.mark.parametrize(
    ("above", "below", "reason"),
    [
        ("", SET_UP, "NameError: name 'scale' is not defined"),
        ("scale = 2", SET_UP, "it computes something else"),
        (SET_UP, "pass", "it computes something else"),
        ("scale = 5", SET_UP, None),
    ],
    ids=["unfixed", "stale-value", "set-up-repeated", "right"],
)
def test_the_judge_tells_a_right_fix_from_a_wrong_one(
    above: str, below: str, reason: str | None, machine: str, tmp_path: Path
) -> None:
    wrong = fault(oracle(script("", SET_UP)), run(script(above, below), tmp_path, machine))
    if reason is None:
        assert wrong is None
    else:
        assert wrong.reason == reason
