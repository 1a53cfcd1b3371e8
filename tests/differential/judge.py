"""Fixes one notebook, runs the result, and compares it with the original under fork."""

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
"""The platform on which each strategy is tried."""

END_OF_TRACEBACK = r"(?m)^[\w.]+(?:Error|Exception|Pool)\b.*\n"
NAMED_IN_THE_PARENT = r"(?m)^The notebook raised .*\blive_\w+"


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
    """The notebook fails even under fork, which is a fault of the generator."""


def run(cells: Sequence[Cell], folder: Path, machine: str) -> Run:
    code = [(number, cell.source) for number, cell in enumerate(cells, 1) if cell.kind == "code"]
    if any(EDIT[0] in source for _, source in code):
        code += [(number, source.replace(*EDIT)) for number, source in code]
    transformed = [(number, TransformerManager().transform_cell(source)) for number, source in code]
    (folder / "cells.json").write_text(json.dumps(transformed), "utf-8")
    place = Machine(
        os.environ.get("SPAWNFIX_KERNEL_PYTHON", sys.executable), folder, seconds=60, stop_at=END_OF_TRACEBACK
    )
    return run_script(place, ["-c", KERNEL, "cells.json", machine])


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
        return Judgement(Verdict.WRONG, "the notebook lost names", " ".join(sorted(had - has)))
    return None


def judge(cells: Sequence[Cell], expected: Run, strategy: str) -> Judgement:
    flags = [
        "train.ipynb",
        "--fix",
        f"--strategy={strategy}",
        f"--platform={PLATFORMS[strategy]}",
        "--python-version=3.11",
    ]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "train.ipynb").write_bytes(build_notebook(cells))
        try:
            fixing = run_cleanly(folder, *flags)
            after = read_tree(folder)
            run_cleanly(folder, *flags)
        except Exception:
            return Judgement(Verdict.WRONG, "spawnfix failed", traceback.format_exc())
        fixed = read_cells(after["train.ipynb"])
        changed = fixed != list(cells)
        if read_tree(folder) != after:
            judgement = Judgement(Verdict.WRONG, "a second --fix changed it again")
        elif fixing.status:
            # What was fixed beside the reported launch must not have changed the program.
            harm = fault(expected, run(fixed, folder, "oracle")) if changed else None
            judgement = harm or Judgement(Verdict.REPORTED, details=fixing.stdout)
        else:
            judgement = _judge_claim(expected, run(fixed, folder, PLATFORMS[strategy]), changed)
    return replace(judgement, details=f"{judgement.details}\n\nAfter --fix:\n{format_cells(fixed)}")


def _judge_claim(expected: Run, actual: Run, changed: bool) -> Judgement:
    if changed and (refusal := re.search(NAMED_IN_THE_PARENT, actual.shown)):
        return Judgement(Verdict.REPORTED, details=refusal[0])
    if wrong := fault(expected, actual):
        return wrong if changed else replace(wrong, reason=f"no finding, but {wrong.reason}")
    return Judgement(Verdict.CURED if changed else Verdict.WORKING)
