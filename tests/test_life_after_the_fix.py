"""A fixed notebook is edited and run again in the same kernel, and each edit reaches the children."""

import sys
from pathlib import Path

import pytest

from tests.harness.cells import Cell, build_notebook, read_cells
from tests.harness.command import findings_of, pinned, run_cleanly
from tests.harness.programs import Ending, Machine, run_notebook

NOTEBOOK = [
    Cell("code", "from multiprocessing import Pool"),
    Cell("code", "RATE = 2\nCURRENCY = 'EUR'"),
    Cell("markdown", "## Fees"),
    Cell("code", "def fee(amount):\n    return amount * RATE"),
    Cell("markdown", "## Bills"),
    Cell("code", "def bill(amount):\n    return fee(amount) + 100"),
    Cell("code", "with Pool(1) as pool:\n    sent = pool.apply(bill, (1,))\nown = bill(1)"),
]


def expect(total: int) -> str:
    return f"assert (sent, own) == ({total}, {total}), (sent, own)"


def edited(sources: list[str], old: str, new: str) -> list[str]:
    assert sum(source.count(old) for source in sources) == 1
    return [source.replace(old, new) for source in sources]


@pytest.mark.executed
@pytest.mark.parametrize(("strategy", "mark"), [("auto", "initializer="), ("by-value", "inherit(")])
def test_edits_reach_the_children(strategy: str, mark: str, tmp_path: Path) -> None:
    path, flags = tmp_path / "bills.ipynb", pinned(["--platform", "macos"])
    path.write_bytes(build_notebook(NOTEBOOK, {}))
    assert run_cleanly(tmp_path, "--fix", "--strategy", strategy, *flags, path.name).status == 0
    fixed = [cell.source for cell in read_cells(path.read_bytes()) if cell.kind == "code"]
    launch = fixed[-1]
    assert fixed[1] == NOTEBOOK[1].source
    assert mark in launch

    setting = edited(fixed, "RATE = 2", "RATE = 3")
    helper = edited(setting, "amount * RATE", "amount * RATE * 10")
    worker = edited(helper, "+ 100", "+ 5000")  # Python would take an edit of the same size for none
    typed_above = [*worker[:2], "RATE = 4", *worker[2:]]
    typed_below = [*typed_above[:-1], "RATE = 5", launch]
    session = [*fixed, expect(102), setting[1], launch, expect(103)]
    session += [*helper, expect(130), *worker, expect(5030), *typed_above, expect(5040), *typed_below]
    run = run_notebook(Machine(sys.executable, tmp_path, default_start_method="spawn"), session, expect(5050))
    assert run.ending is Ending.PASSED, str(run)

    path.write_bytes(build_notebook([Cell("code", source) for source in typed_below], {}))
    assert findings_of(tmp_path, *flags, path.name) == []
