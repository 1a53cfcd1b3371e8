"""Every case in tests/executed fails as written, in its known way, and passes its check once it is fixed."""

import re
from pathlib import Path

import pytest

from spawnfix.codemods.registry import RULES
from spawnfix.support import helper_text
from tests.harness.cells import read_cells
from tests.harness.command import findings_of, pinned, read_tree, run_cleanly
from tests.harness.executed import ExecutedCase, executed_cases, open_case
from tests.harness.programs import Ending


@pytest.mark.executed
@pytest.mark.parametrize("path", executed_cases(), ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_executed(path: Path, tmp_path: Path) -> None:
    original, fixed = tmp_path / "original", tmp_path / "fixed"
    with open_case(path) as case:
        assert case.section("check").strip(), "a case needs a `--- check` section"
        case.write(original)
        case.write(fixed)
        fix(case, path.parent.name, fixed)
        assert_known_fault(case, original)

        run = case.run(fixed, stop_at=case.error)
        assert run.ending is Ending.PASSED, f"after the fix, in {fixed}, {run}"
        assert not (case.error and re.search(case.error, run.output)), f"the error is still printed; {run}"
        assert [pattern for pattern in case.prints if not re.search(pattern, run.shown)] == [], str(run)
        assert [pattern for pattern in case.never_prints if re.search(pattern, run.shown)] == [], str(run)


def fix(case: ExecutedCase, rule: str, folder: Path) -> None:
    arguments = [*pinned(case.flags), case.target]
    if rule in RULES and not case.works:
        assert rule in {finding["rule"] for finding in findings_of(folder, *arguments)}
    result = run_cleanly(folder, "--fix", *arguments)
    assert result.status == 0, f"findings remain:\n{result.stdout}"
    code = "\n".join(
        "\n".join(cell.source for cell in read_cells(data)) if name.endswith(".ipynb") else data.decode()
        for name, data in read_tree(folder).items()
    )
    code = code.replace(helper_text().rstrip(), "")  # Its own words would satisfy `has`, and trip `lacks`.
    assert [text for text in case.has if text not in code] == [], code
    assert [text for text in case.lacks if text in code] == [], code


def assert_known_fault(case: ExecutedCase, folder: Path) -> None:
    run = case.run(folder, seconds=case.hangs, stop_at=case.error)
    if case.error:
        assert re.search(case.error, run.output), f"the original lacks its known error; {run}"
    else:
        expected = Ending.PASSED if case.works else Ending.HUNG if case.hangs else Ending.CHECK_FAILED
        assert run.ending is expected, f"as written, {run}"
