"""The seeds and settings of a notebook that its fresh children lack."""

import pytest

from spawnfix.processes.gaps.gap import Lack
from tests.model.sample import program_of

IMPORTS = "import json, logging, sys, torch, numpy as np, multiprocessing as mp"


def lacking(before, body, after="", platform="macos"):
    program = program_of(
        [IMPORTS, before, f"def work():\n    {body}", "mp.Process(target=work).start()", after], platform
    )
    (launch,) = program.launches()
    return [gap.name for gap in program.gaps(launch) if gap.lack is Lack.LIBRARY_STATE]


@pytest.mark.parametrize(
    ("before", "body", "expected"),
    [
        ("np.random.seed(1)", "np.random.rand()", ["numpy.random"]),
        ("def seed():\n    torch.manual_seed(1)\nseed()", "torch.randn(1)", ["torch.random"]),
        ("sys.setrecursionlimit(9000)", "pass", ["sys"]),
        ("logging.basicConfig(level=1)", "logging.info('x')", ["logging"]),
        ("json.indent = 2", "json.dumps(1)", ["json.indent"]),
        ("np.random.seed(1)", "np.zeros(1)", []),
        ("np.random.seed(1)", "np.random.seed(2); np.random.rand()", []),
        ("def seed():\n    torch.manual_seed(1)", "torch.randn(1)", []),
        ("with torch.set_grad_enabled(False):\n    pass", "torch.ones(1)", []),
    ],
)
def test_children_lack_what_they_depend_on(before, body, expected):
    assert lacking(before, body) == expected


def test_a_later_seed_is_no_gap():
    assert lacking("", "np.random.rand()", after="np.random.seed(1)") == []


def test_a_fork_has_no_gap():
    assert lacking("np.random.seed(1)", "np.random.rand()", platform="linux") == []
