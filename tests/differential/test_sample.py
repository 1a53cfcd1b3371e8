"""A seeded sample of the differential test."""

from collections import Counter
from pathlib import Path

import pytest

from tests.differential.judge import FAILURES, Verdict, judge, machine_for
from tests.differential.mix import sample
from tests.differential.program import Kind, load_program

HARD = sorted(Path(__file__).with_name("hard").glob("*.program"))


@pytest.mark.executed
@pytest.mark.parametrize(
    ("kind", "strategy", "count", "fewest_cured"),
    [
        (Kind.NOTEBOOK, "auto", 12, 11),
        (Kind.NOTEBOOK, "module", 5, 3),
        (Kind.NOTEBOOK, "by-value", 5, 4),
        (Kind.NOTEBOOK, "fork", 5, 4),
        (Kind.SCRIPT, "auto", 12, 10),
        (Kind.PROJECT, "auto", 10, 9),
        (Kind.TORCH, "auto", 2, 1),
    ],
)
def test_no_fix_changes_what_a_program_computes(kind: Kind, strategy: str, count: int, fewest_cured: int) -> None:
    verdicts: Counter[Verdict] = Counter()
    for number, program in enumerate(sample(count, 0, kind)):
        judgement = judge(program, strategy, machine_for(program, strategy))
        assert judgement.verdict not in FAILURES, f"{kind}-0-{number}: {judgement.reason}\n{program}{judgement.details}"
        verdicts[judgement.verdict] += 1
    assert verdicts[Verdict.CURED] >= fewest_cured


@pytest.mark.executed
@pytest.mark.parametrize("path", HARD, ids=lambda path: path.stem)
def test_a_program_with_a_rare_mix_of_shapes_is_cured(path: Path) -> None:
    program = load_program(path)
    judgement = judge(program, "auto", machine_for(program, "auto"))
    assert judgement.verdict is Verdict.CURED, f"{judgement.reason}\n{judgement.details}"
