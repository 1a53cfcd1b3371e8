"""A fixed script in percent format runs from a terminal and cell by cell. The cases are in tests/percent."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest

from tests.harness.command import ROOT, findings_of, pinned, read_tree, run_cleanly, write_tree
from tests.harness.executed import ExecutedCase, open_case
from tests.harness.programs import Ending, Machine, Run, run_notebook
from tests.test_executed import fix

CASES = ROOT / "tests" / "percent"
WINDOWS = pinned(["--platform", "windows"])
GUARDED = """\
from multiprocessing import Pool

# %%
def square(x):
    return x * x

# %%
if __name__ == "__main__":
    with Pool(2) as pool:
        print(pool.map(square, [1, 2]))
"""


def run_cells(case: ExecutedCase, folder: Path) -> Run:
    cells = re.split(r"(?m)^(?=# ?%%)", (folder / case.target).read_text())
    machine = Machine(sys.executable, folder, case.seconds, None, case.default_start_method)
    return run_notebook(machine, [cell for cell in cells if "[markdown]" not in cell], case.section("check"))


def rules_in(folder: Path, files: dict[str, str], *flags: str) -> list[str]:
    write_tree(folder, {name: code.encode() for name, code in files.items()})
    return [finding["rule"] for finding in findings_of(folder, *WINDOWS, *flags, next(iter(files)))]


@pytest.mark.executed
@pytest.mark.parametrize("path", sorted(CASES.glob("*.case")), ids=lambda path: path.stem)
def test_result_runs_both_ways(path: Path, tmp_path: Path) -> None:
    terminal, kernel = tmp_path / "terminal", tmp_path / "kernel"
    with open_case(path) as case:
        case.write(terminal)
        fix(case, "worker-in-main", terminal)
        shutil.copytree(terminal, kernel)
        for run in (case.run(terminal), run_cells(case, kernel)):
            assert run.ending is Ending.PASSED, str(run)
            assert [pattern for pattern in case.prints if not re.search(pattern, run.shown)] == [], str(run)


@pytest.mark.executed
def test_crlf_gives_the_same_result_and_a_kernel_still_shows_the_last_line(tmp_path: Path) -> None:
    plain, crlf = tmp_path / "plain", tmp_path / "crlf"
    with open_case(CASES / "pool-with-a-global.case") as case:
        case.write(plain)
        case.write(crlf)
        (crlf / case.target).write_bytes((plain / case.target).read_bytes().replace(b"\n", b"\r\n"))
        for folder in (plain, crlf):
            run_cleanly(folder, "--fix", *WINDOWS, case.target)
        expected = read_tree(plain)
        assert read_tree(crlf) == expected | {case.target: expected[case.target].replace(b"\n", b"\r\n")}
        assert case.run(crlf).ending is Ending.PASSED
        (crlf / "loads").unlink()
        run = run_cells(case, crlf)
        assert run.ending is Ending.PASSED, str(run)
        assert "[10, 4] [text/plain]" in run.shown


@pytest.mark.parametrize("marker", ["# %%", "#%%", "# %% Title", "#%%load", "#%%% Part", '# %% tags=["a"]'])
def test_marker(marker: str, tmp_path: Path) -> None:
    assert rules_in(tmp_path, {"train.py": GUARDED.replace("# %%", marker)}) == ["worker-in-main"]


@pytest.mark.parametrize("line", ["# %%time", "# %%%%%%%%%%", '"""\n# %%\n"""', "def f():\n    # %%\n    pass"])
def test_no_marker(line: str, tmp_path: Path) -> None:
    assert rules_in(tmp_path, {"train.py": GUARDED.replace("# %%", line)}) == []


@pytest.mark.parametrize(
    "files",
    [
        {"plot_squares.py": f'"""\nSquares\n=======\n\nAn example.\n"""\n{GUARDED}'},
        {"test_squares.py": GUARDED},
        {"squares.py": GUARDED, "__init__.py": ""},
        {"squares.py": f"from . import other\n{GUARDED}"},
        {"squares.py": GUARDED.replace('if __name__ == "__main__":', "def run():")},
        {"squares.py": GUARDED.replace("as pool:", "as pool:  # spawnfix: ignore[worker-in-main]")},
    ],
    ids=["gallery", "test", "package", "relative import", "no cell launches", "ignored"],
)
def test_only_a_script(files: dict[str, str], tmp_path: Path) -> None:
    assert rules_in(tmp_path, files) == []


def test_no_other_rule_about_notebooks_applies(tmp_path: Path) -> None:
    code = """\
# %%
import argparse, io, multiprocessing as mp, sys
from tqdm.notebook import tqdm

# %%
if __name__ == "__main__":
    mp.set_start_method("spawn")
    args = argparse.ArgumentParser().parse_args()
    sys.stdout = io.TextIOWrapper(sys.stdout.buffer)
    with mp.Pool(2) as pool:
        print(list(tqdm(pool.imap(abs, [1, 2]))))
"""
    assert rules_in(tmp_path, {"train.py": code}) == []


@pytest.mark.parametrize(
    ("code", "verdict"),
    [
        (GUARDED, "faulty"),
        (GUARDED.replace("map(square", "map(abs"), "sound"),
        (GUARDED.replace("map(square", "map(abs").replace("# %%", "# %%\n%pwd", 1), "sound"),
        (GUARDED.replace("as pool:", "as pool:  # spawnfix: ignore"), "not judged"),
    ],
    ids=["cells fail", "both work", "magics", "ignored"],
)
def test_a_launch_has_one_verdict(code: str, verdict: str, tmp_path: Path) -> None:
    write_tree(tmp_path, {"train.py": code.encode()})
    result = run_cleanly(tmp_path, *WINDOWS, "--launches", "--output-format", "json", "train.py")
    assert [launch["verdict"] for launch in json.loads(result.stdout)] == [verdict]


def test_two_scripts_get_a_module_each(tmp_path: Path) -> None:
    write_tree(tmp_path, {"one.py": GUARDED.encode(), "two.py": GUARDED.replace("x * x", "x**2").encode()})
    assert run_cleanly(tmp_path, "--fix", *WINDOWS, ".").status == 0
    assert set(read_tree(tmp_path)) == {"one.py", "one_square_workers.py", "two.py", "two_square_workers.py"}
