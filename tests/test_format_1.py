"""Users store fixed code. Each case in tests/format_1 is what commit 0df20c6 wrote, and must never be edited."""

from dataclasses import replace
from pathlib import Path

import pytest

from spawnfix import support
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


ANOTHER_FAULT = {
    "code": "import argparse\n\nlater_options = argparse.ArgumentParser().parse_args()\n",
    "script": """
if __name__ == "__main__":
    import concurrent.futures

    with concurrent.futures.ProcessPoolExecutor(1) as later_pool:
        assert list(later_pool.map(lambda number: -number, [1])) == [-1]
""",
}
MACHINERY = ("._config", "reduction.dump", "reducer_override", "def torchrun", "class share")


@pytest.mark.executed
@each_case
def test_another_fix_replaces_its_machinery(path: Path, tmp_path: Path) -> None:
    with open_case(path) as stored:
        kind = "script" if stored.section("script") else "code"
        case = replace(stored, sections=[*stored.sections, (kind, ANOTHER_FAULT[kind])])
        case.write(tmp_path)
        assert run_cleanly(tmp_path, "--fix", *pinned(case.flags), case.target).status == 0
        fixed = read_tree(tmp_path)
        run = case.run(tmp_path)
    code = b"".join(data for name, data in fixed.items() if name != support.FILE).decode()
    assert [text for text in MACHINERY if text in code] == []
    assert run.ending is Ending.PASSED, str(run)
