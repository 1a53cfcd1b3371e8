"""The judge tells right from wrong, and the stand-in kernel behaves as a real one does."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.differential.judge import BrokenOracleError, check_oracle, fault, oracle, run
from tests.differential.program import Program, parse_program
from tests.harness.cells import Cell
from tests.harness.command import ROOT

pytestmark = pytest.mark.executed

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
PROJECT = """\
--- script
import multiprocessing as mp
import settings
def work(x):
    return x * settings.SCALE
if __name__ == "__main__":
    settings.SCALE = 5
    with mp.Pool(1{arguments}) as pool:
        print("=", pool.map(work, [1]))
--- file settings.py
SCALE = 2
def set_scale(value):
    global SCALE
    SCALE = value
"""
INITIALIZER = ", settings.set_scale, (5,)"
SET_ORDER = """\
--- script
import multiprocessing as mp
letters = "".join(set("abcdefghijklmnopqrstuvwxyz"))
def work():
    return letters
if __name__ == "__main__":
    with mp.Pool(1) as pool:
        print("=", {shown})
"""
TORCH = """\
--- code
import torch
import torch.multiprocessing as mp
weights = torch.zeros(1)
def work(rank, given):
    given += 1
    print("=", weights.item(), torch.get_num_threads())
mp.spawn(work, args=(weights,))
print("=", weights.item())
"""


def script(above: str, below: str) -> Program:
    return Program((Cell("script", SCRIPT.format(above=above, below=below)),))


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
def test_the_judge_tells_a_right_notebook_from_a_wrong_one(fixed: str, reason: str | None) -> None:
    wrong = fault(oracle(parse_program(POOL)), run(parse_program(fixed), "macos"))
    assert wrong is None if reason is None else wrong.reason.startswith(reason)


@pytest.mark.parametrize("machine", ["macos", "linux-3.14"])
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
def test_the_judge_tells_a_right_script_from_a_wrong_one(
    above: str, below: str, reason: str | None, machine: str
) -> None:
    wrong = fault(oracle(script("", SET_UP)), run(script(above, below), machine))
    if reason is None:
        assert wrong is None
    else:
        assert wrong.reason == reason


def test_a_project_runs_with_its_neighbours() -> None:
    original = parse_program(PROJECT.format(arguments=""))
    expected = oracle(original)
    assert fault(expected, run(original, "macos")).reason == "it computes something else"
    assert fault(expected, run(parse_program(PROJECT.format(arguments=INITIALIZER)), "macos")) is None


def test_files_that_a_fix_adds_or_changes_are_part_of_the_program() -> None:
    original = parse_program(PROJECT.format(arguments=""))
    written = {"settings.py": b"from spawnfix_support import SCALE", "spawnfix_support.py": b"SCALE = 5"}
    fixed = original.read_from(original.tree() | written)
    assert fault(oracle(original), run(fixed, "macos")) is None


def test_a_set_that_a_child_builds_again_is_noticed(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("PYTHONHASHSEED", "0")
    program = parse_program(SET_ORDER.format(shown="pool.apply(work) == letters"))
    assert fault(oracle(program), run(program, "macos")).reason == "it computes something else"


def test_a_program_that_prints_a_sets_order_is_no_oracle() -> None:
    with pytest.raises(BrokenOracleError, match="the second time"):
        check_oracle(parse_program(SET_ORDER.format(shown="letters")))


def test_the_kernel_keeps_the_source_of_each_cell() -> None:
    cells = '--- code\ndef work(): return 7\n--- code\nimport inspect\nprint("=", inspect.getsource(work))\n'
    assert "= def work(): return 7" in oracle(parse_program(cells)).shown


def test_the_oracle_forks_for_torch_with_one_thread() -> None:
    assert "= 1.0 1\n= 0.0\n" in oracle(parse_program(TORCH)).shown


def test_the_command_judges_a_saved_project_by_name(tmp_path: Path) -> None:
    saved = tmp_path / "saved.program"
    saved.write_text(PROJECT.format(arguments="").replace("settings.SCALE = 5", "pass"), "utf-8")
    command = [sys.executable, "-m", "tests.differential", str(saved), "--jobs=1", f"--out={tmp_path}"]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    rows = [line.split() for line in result.stdout.splitlines()]
    assert ["project", "1", "0", "1", "0", "0", "0"] in rows
