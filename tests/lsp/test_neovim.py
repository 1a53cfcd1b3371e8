"""A headless Neovim, set up as the manual says, applies a quick fix whose result runs."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.harness.command import ROOT
from tests.harness.programs import Ending, Machine, run_script

pytestmark = pytest.mark.executed

SCRIPT = """\
import multiprocessing as mp

if __name__ == "__main__":
    with mp.get_context("spawn").Pool(2) as pool:
        print("é😀", pool.map(lambda x: x * x, range(4)))
"""


def neovim() -> str:
    found = shutil.which("nvim", path=os.pathsep.join([str(ROOT / ".venv-nvim" / "bin"), os.environ["PATH"]]))
    if not found:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("no Neovim: run scripts/test with micromamba installed, or put nvim 0.11 or later on PATH")
    return found


def test_neovim_applies_a_quick_fix_that_runs(tmp_path: Path) -> None:
    script, settings = tmp_path / "train.py", tmp_path / "settings.lua"
    script.write_text(SCRIPT, "utf-8")
    settings.write_text(re.search(r"(?s)```lua\n(.*?)```", (ROOT / "docs" / "editors.md").read_text("utf-8"))[1])
    machine = Machine(sys.executable, tmp_path)
    before = run_script(machine, [script.name])
    assert before.ending is Ending.FAILED
    assert "pickle" in before.shown

    env = os.environ | {f"XDG_{kind}_HOME": str(tmp_path / kind) for kind in ("CACHE", "CONFIG", "DATA", "STATE")}
    env["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), env["PATH"]])
    command = [neovim(), "--headless", "--clean", "-l", Path(__file__).with_name("quick_fix.lua"), settings, script]
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, encoding="utf-8", timeout=400)
    assert done.returncode == 0, done.stderr
    assert done.stdout == "unpicklable-worker lambda x: x * x\n"

    after = run_script(machine, [script.name])
    assert after.ending is Ending.PASSED, str(after)
    assert "é😀 [0, 1, 4, 9]" in after.shown
