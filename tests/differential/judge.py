"""Fixes one notebook or script, runs the result, and compares it with the original under fork."""

import difflib
import json
import os
import re
import sys
import tempfile
import traceback
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

from IPython.core.inputtransformer2 import TransformerManager

from tests.differential.generate import EDIT
from tests.harness.cells import Cell, build_notebook, format_cells, read_cells
from tests.harness.command import read_tree, run_cleanly
from tests.harness.programs import Ending, Machine, Run, run_script

KERNEL = Path(__file__).with_name("kernel.py").read_text("utf-8")
PLATFORMS = {"auto": "macos", "module": "macos", "by-value": "macos", "fork": "linux"}
"""The machine on which each strategy is tried on notebooks."""
SCRIPT_MACHINES = ("macos", "linux-3.14")
"""Scripts are tried under spawn and under forkserver."""
MACHINE_FLAGS = {
    "linux": ["--platform=linux", "--python-version=3.11"],
    "macos": ["--platform=macos", "--python-version=3.11"],
    "linux-3.14": ["--platform=linux", "--python-version=3.14"],
}

END_OF_TRACEBACK = r"(?m)^[\w.]+(?:Error|Exception|Pool)\b.*\n"
NAMED_IN_THE_PARENT = r"(?m)^The program raised .*\blive_\w+"


class Verdict(StrEnum):
    CURED = "cured"
    WORKING = "working"
    """No finding, and it runs as it is."""
    REPORTED = "reported"
    """A finding remains, or a value that cannot travel fails in the parent by name."""
    WRONG = "wrong"


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    reason: str = ""
    details: str = ""


class BrokenOracleError(Exception):
    """The program fails even under fork, which is a fault of the generator."""


def is_script(cells: Sequence[Cell]) -> bool:
    return cells[0].kind == "script"


def write_for_kernel(cells: Sequence[Cell], folder: Path) -> str:
    """Writes the file that the stand-in kernel runs, and returns its name."""
    if is_script(cells):
        (folder / "train.py").write_text(cells[0].source, "utf-8")
        return "train.py"
    code = [(number, cell.source) for number, cell in enumerate(cells, 1) if cell.kind == "code"]
    if any(EDIT[0] in source for _, source in code):
        code += [(number, source.replace(*EDIT)) for number, source in code]
    transformed = [(number, TransformerManager().transform_cell(source)) for number, source in code]
    (folder / "cells.json").write_text(json.dumps(transformed), "utf-8")
    return "cells.json"


def run(cells: Sequence[Cell], folder: Path, machine: str) -> Run:
    place = Machine(
        os.environ.get("SPAWNFIX_KERNEL_PYTHON", sys.executable), folder, seconds=60, stop_at=END_OF_TRACEBACK
    )
    return run_script(place, ["-c", KERNEL, write_for_kernel(cells, folder), machine])


def oracle(cells: Sequence[Cell]) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        result = run(cells, Path(folder), "oracle")
    if result.ending is not Ending.PASSED or "Traceback" in result.shown:
        raise BrokenOracleError(f"{format_cells(cells)}\n{result}")
    return result


def fault(expected: Run, actual: Run) -> Judgement | None:
    if error := re.search(END_OF_TRACEBACK, actual.shown):
        return Judgement(Verdict.WRONG, error[0].strip(), str(actual))
    if actual.ending is not Ending.PASSED:
        return Judgement(Verdict.WRONG, f"it {actual.ending}", str(actual))
    wanted, got = (re.findall(r"(?m)^= .*", result.shown) for result in (expected, actual))
    if wanted != got:
        diff = difflib.unified_diff(wanted, got, "under fork", "fixed", lineterm="")
        return Judgement(Verdict.WRONG, "it computes something else", "\n".join(diff))
    had, has = (set(re.search(r"(?m)^names: (.*)", result.shown)[1].split()) for result in (expected, actual))
    if had - has:
        return Judgement(Verdict.WRONG, "the program lost names", " ".join(sorted(had - has)))
    return None


def judge(cells: Sequence[Cell], expected: Run, strategy: str, machine: str) -> Judgement:
    filename = "train.py" if is_script(cells) else "train.ipynb"
    flags = [filename, "--fix", f"--strategy={strategy}", *MACHINE_FLAGS[machine]]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / filename).write_bytes(cells[0].source.encode() if is_script(cells) else build_notebook(cells))
        try:
            fixing = run_cleanly(folder, *flags)
            after = read_tree(folder)
            run_cleanly(folder, *flags)
        except Exception:
            return Judgement(Verdict.WRONG, "spawnfix failed", traceback.format_exc())
        fixed = [Cell("script", after[filename].decode())] if is_script(cells) else read_cells(after[filename])
        changed = fixed != list(cells)
        if read_tree(folder) != after:
            judgement = Judgement(Verdict.WRONG, "a second --fix changed it again")
        elif fixing.status:
            # What was fixed beside the reported launch must not have changed the program.
            harm = fault(expected, run(fixed, folder, "oracle")) if changed else None
            judgement = harm or Judgement(Verdict.REPORTED, details=fixing.stdout)
        else:
            judgement = _judge_claim(expected, run(fixed, folder, machine), changed)
    return replace(judgement, details=f"{judgement.details}\n\nAfter --fix:\n{format_cells(fixed)}")


def _judge_claim(expected: Run, actual: Run, changed: bool) -> Judgement:
    if changed and (refusal := re.search(NAMED_IN_THE_PARENT, actual.shown)):
        return Judgement(Verdict.REPORTED, details=refusal[0])
    if wrong := fault(expected, actual):
        return wrong if changed else replace(wrong, reason=f"no finding, but {wrong.reason}")
    return Judgement(Verdict.CURED if changed else Verdict.WORKING)
