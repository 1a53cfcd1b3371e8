"""Each case fails inside a library that no table knows. What it printed, or a name, is enough for a fix that runs."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

from tests.harness.command import findings_of, pinned, read_tree, run_cleanly
from tests.harness.executed import ExecutedCase, parse_case
from tests.harness.programs import Ending

pytestmark = pytest.mark.executed

HERE = Path(__file__).parent
NAMES = {
    "registered-classes": "Doubling",
    "steps-added-before": "first",
    "pool-made-in-an-earlier-cell": "square",
    "function-moves": "square",
    "script-without-a-guard": "look_up",
}


def load(name: str) -> ExecutedCase:
    case = parse_case((HERE / "cases" / f"{name}.case").read_text("utf-8"))
    return replace(case, env={"PYTHONPATH": str(HERE / "site")})


def fix_and_run(case: ExecutedCase, folder: Path, *evidence: str) -> str:
    """Returns the fixed program."""
    case.write(folder)
    flags = pinned(case.flags)
    assert findings_of(folder, *flags, ".") == []
    assert findings_of(folder, *flags, ".", *evidence)
    result = run_cleanly(folder, "--fix", *flags, case.target, *evidence)
    assert result.status == 0, result.stdout
    fixed = read_tree(folder)
    assert run_cleanly(folder, "--fix", *flags, case.target, *evidence).status == 0
    assert read_tree(folder) == fixed
    run = case.run(folder, stop_at=case.error)
    assert run.ending is Ending.PASSED, f"after the fix, in {folder}, {run}"
    return fixed[case.target].decode()


@pytest.mark.parametrize("name", sorted(path.stem for path in (HERE / "cases").iterdir()))
def test_what_the_run_printed_is_enough(name: str, tmp_path: Path) -> None:
    case = load(name)
    case.write(tmp_path / "original")
    printed = case.run(tmp_path / "original").output
    assert re.search(case.error, printed), printed
    (tmp_path / "error.txt").write_text(printed, "utf-8")
    code = fix_and_run(case, tmp_path / "fixed", "--error", str(tmp_path / "error.txt"))
    assert [text for text in case.has if text not in code] == []
    assert [text for text in case.lacks if text in code] == []


@pytest.mark.parametrize("name", NAMES)
def test_a_name_is_enough(name: str, tmp_path: Path) -> None:
    fix_and_run(load(name), tmp_path, "--send", NAMES[name])
