"""Users store fixed code. Each case in tests/format_1 is what commit 0df20c6 wrote, and must never be edited."""

from pathlib import Path

import pytest

from tests.harness.command import ROOT, findings_of, pinned, read_tree, run_cleanly
from tests.harness.executed import open_case
from tests.harness.programs import Ending

STORED = sorted((ROOT / "tests" / "format_1").glob("*.case"))
each_case = pytest.mark.parametrize("path", STORED, ids=lambda path: path.stem)


@each_case
def test_it_holds_its_marker(path: Path) -> None:
    with open_case(path) as case:
        code = "".join(body for title, body in case.sections if title != "check")
    assert case.has
    assert [text for text in case.has if text not in code] == []
    assert [text for text in case.lacks if text in code] == []


@each_case
def test_it_is_left_alone(path: Path, tmp_path: Path) -> None:
    with open_case(path) as case:
        case.write(tmp_path)
    stored = read_tree(tmp_path)
    arguments = [*pinned(case.flags), case.target]
    assert findings_of(tmp_path, *arguments) == []
    assert run_cleanly(tmp_path, "--fix", *arguments).status == 0
    assert read_tree(tmp_path) == stored


@pytest.mark.executed
@each_case
def test_it_still_runs(path: Path, tmp_path: Path) -> None:
    with open_case(path) as case:
        assert case.section("check").strip()
        case.write(tmp_path)
        run = case.run(tmp_path)
    assert run.ending is Ending.PASSED, str(run)
