"""Fixes one program, runs the result, and compares it with the original under fork."""

import difflib
import json
import os
import re
import sys
import tempfile
import traceback
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

from IPython.core.inputtransformer2 import TransformerManager

from tests.differential.pieces import EDITS
from tests.differential.program import Kind, Program
from tests.harness.command import read_tree, run_cleanly, write_tree
from tests.harness.programs import Ending, Machine, Run, run_script

KERNEL = Path(__file__).with_name("kernel.py").read_text("utf-8")
STRATEGIES = ("auto", "module", "by-value", "fork")
MACHINE_FLAGS = {
    "linux": ["--platform=linux", "--python-version=3.11"],
    "macos": ["--platform=macos", "--python-version=3.11"],
    "linux-3.14": ["--platform=linux", "--python-version=3.14"],
}
ENVIRONMENT = {
    # With more threads, a fork after torch has computed can hang.
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    # A fixed seed would hide that a child builds a set again.
    "PYTHONHASHSEED": "random",
    "PYTHONPATH": str(Path(__file__).with_name("startup")),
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
    INTERNAL_ERROR = "internal error"


FAILURES = (Verdict.WRONG, Verdict.INTERNAL_ERROR)


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    reason: str = ""
    details: str = ""


class BrokenOracleError(Exception):
    """Under fork the program fails, or prints something else each time. That is a fault of the generator."""


def machine_for(program: Program, strategy: str) -> str:
    """The machine that was drawn with the program, unless the strategy is of no use there."""
    return "linux-3.14" if strategy == "fork" else program.machine


def code_to_run(program: Program) -> list[str]:
    """The code cells as IPython runs them. If there is an edit to make, they all follow again with it."""
    code = [cell.source for cell in program.cells if cell.kind == "code"]
    for old, new in EDITS.items():
        if any(old in source for source in code):
            code += [source.replace(old, new) for source in code]
    return [TransformerManager().transform_cell(source) for source in code]


def run(program: Program, machine: str) -> Run:
    """Runs the program in a new folder, with all its files."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name, "program")
        write_tree(folder, program.tree())
        path = program.filename
        if not program.is_script:
            path = str(Path(name, "cells.json"))
            Path(path).write_text(json.dumps(code_to_run(program)), "utf-8")
        place = Machine(
            os.environ.get("SPAWNFIX_KERNEL_PYTHON", sys.executable),
            folder,
            seconds=180 if program.kind is Kind.TORCH else 30,
            stop_at=END_OF_TRACEBACK,
            env=ENVIRONMENT | {"TMPDIR": name},
        )
        return run_script(place, ["-c", KERNEL, path, machine])


def oracle(program: Program) -> Run:
    result = run(program, "oracle")
    if result.ending is not Ending.PASSED or "Traceback" in result.shown:
        raise BrokenOracleError(f"Under fork {result}")
    return result


def check_oracle(program: Program) -> None:
    if difference := fault(oracle(program), oracle(program)):
        raise BrokenOracleError(f"Under fork, the second time, {difference.reason}\n{difference.details}")


def fault(expected: Run, actual: Run) -> Judgement | None:
    if error := re.search(END_OF_TRACEBACK, actual.shown):
        return Judgement(Verdict.WRONG, error[0].strip(), str(actual))
    if actual.ending is not Ending.PASSED:
        return Judgement(Verdict.WRONG, f"it {actual.ending}", str(actual))
    wanted, got = (re.findall(r"(?m)^= .*", result.shown) for result in (expected, actual))
    if wanted != got:
        diff = difflib.unified_diff(wanted, got, "under fork", "fixed", lineterm="")
        return Judgement(Verdict.WRONG, "it computes something else", "\n".join(diff))
    if lost := _names(expected) - _names(actual):
        return Judgement(Verdict.WRONG, "the program lost names", " ".join(sorted(lost)))
    return None


def _names(result: Run) -> set[str]:
    # A program that exits early prints none.
    return set(" ".join(re.findall(r"(?m)^names: (.*)", result.shown)).split())


def judge(program: Program, strategy: str, machine: str) -> Judgement:
    checked = "." if program.files else program.filename
    flags = [checked, f"--strategy={strategy}", "--output-format=json", *MACHINE_FLAGS[machine]]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_tree(folder, program.tree())
        try:
            findings = json.loads(run_cleanly(folder, "--fix", *flags).stdout)
            after = read_tree(folder)
            launches = json.loads(run_cleanly(folder, "--fix", "--launches", *flags).stdout)
        except Exception as error:
            return Judgement(Verdict.INTERNAL_ERROR, str(error).partition("\n")[0], traceback.format_exc())
        is_settled = read_tree(folder) == after
    fixed = program.read_from(after)
    changed = after != program.tree()
    if not is_settled:
        judgement = Judgement(Verdict.WRONG, "a second --fix changed it again")
    elif findings:
        # What was fixed beside the reported launch must not have changed the program.
        harm = fault(oracle(program), run(fixed, "oracle")) if changed else None
        judgement = harm or _reported(findings)
    else:
        judgement = _judge_claim(oracle(program), run(fixed, machine), changed)
        doubts = [launch["reason"] for launch in launches if launch["verdict"] == "not judged"]
        if judgement.verdict is Verdict.WRONG and doubts:
            details = f"Not judged: {doubts[0]}\n\n{judgement.details}"
            judgement = Judgement(Verdict.WRONG, f"a launch is not judged; {judgement.reason}", details)
    return replace(judgement, details=f"{judgement.details}\n\nAfter --fix:\n{fixed}")


def _reported(findings: list[dict[str, str]]) -> Judgement:
    lines = [f"{finding['path']}: {finding['rule']} {finding['message']}" for finding in findings]
    # A message opens with the fault and closes with advice. What blocks the fix stands between them.
    sentences = re.split(r"(?<=[^.]\.) (?=[A-Z`])", findings[0]["message"])
    blocker = sentences[max(len(sentences) - 2, 0)]
    return Judgement(Verdict.REPORTED, f"{findings[0]['rule']}: {blocker}", "\n".join(lines))


def _judge_claim(expected: Run, actual: Run, changed: bool) -> Judgement:
    if changed and (refusal := re.search(NAMED_IN_THE_PARENT, actual.shown)):
        return Judgement(Verdict.REPORTED, "a value that cannot travel is named as the program runs", refusal[0])
    if wrong := fault(expected, actual):
        return wrong if changed else replace(wrong, reason=f"no finding, but {wrong.reason}")
    return Judgement(Verdict.CURED if changed else Verdict.WORKING)
