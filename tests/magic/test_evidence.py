"""The kernel's own errors show launches inside unknown libraries."""

from pathlib import Path

import pytest

from tests.evidence.samples import CHILD, DEFINITION, LAUNCH, parent
from tests.magic.live import Kernel

pytestmark = pytest.mark.executed

LOAD = "%load_ext spawnfix"
INSTALL = f"import sys\ngetattr(sys, 'path').append({str(Path(__file__).parents[1] / 'evidence' / 'site')!r})"
AS_ON_WINDOWS = "import multiprocessing\nmultiprocessing.set_start_method('spawn', force=True)"


def run_the_fix(kernel: Kernel, line: str) -> None:
    ((_, lines),) = kernel.run(line).instructions
    kernel.run(lines + LAUNCH, "assert squares == [1, 4]")


def test_the_hint_and_the_fix_follow_the_last_error(kernel: Kernel) -> None:
    kernel.run(LOAD, INSTALL, AS_ON_WINDOWS, DEFINITION)
    assert "this looks like worker-in-main (In [5], line 1)" in kernel.fail(LAUNCH).text
    run_the_fix(kernel, "%spawnfix --fix")
    assert "No problems found" in kernel.run("%spawnfix").text


def test_an_error_from_before_the_extension_counts(kernel: Kernel) -> None:
    kernel.run(INSTALL, AS_ON_WINDOWS, DEFINITION)
    kernel.fail(LAUNCH)
    run_the_fix(kernel, f"{LOAD}\n%spawnfix --fix")


def test_what_a_child_has_printed_counts(kernel: Kernel) -> None:
    kernel.run(LOAD, INSTALL, DEFINITION)
    failing = f"print({CHILD!r}, file=sys.stderr)\nsquares = fanout.in_process(square, 2)"
    assert "this looks like worker-in-main" in kernel.fail(failing).text


def test_the_flags(kernel: Kernel, tmp_path: Path) -> None:
    (tmp_path / "error.txt").write_text(CHILD + parent())
    kernel.run(LOAD, INSTALL, DEFINITION)
    kernel.fail(LAUNCH)
    assert "worker-in-main" in kernel.run("%spawnfix --error error.txt").text
    assert "named 'cube'" in kernel.fail("%spawnfix --send cube").text
    assert "no stdin" in kernel.fail("%spawnfix --error -").text
    run_the_fix(kernel, "%spawnfix --send square --fix")
