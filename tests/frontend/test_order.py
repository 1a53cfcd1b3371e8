"""Many files give what fixing them one after another gives, however the work is spread."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.frontend.samples import IMPORT, lay_out, snapshot, without_git_variables

HEAD = IMPORT + "xmp.spawn(print, nprocs=8)\n"
FILLER = {f"filler{number:02}.py": HEAD for number in range(16)}
TANGLE = FILLER | {
    "a.py": HEAD + "# sign helper.py\n",
    "b.py": HEAD + "# sign c.py\n",
    "c.py": HEAD + "# sign a.py\n",
    "d.py": HEAD + "# create\n",
    "e.py": HEAD + "# create\n",
    "f.py": HEAD + "# sign made0.py\n",
    "g.py": HEAD + "# sign helper.py\n",
    "helper.py": "value = 1\n",
}


def toy(*arguments, cores=1, cwd="."):
    command = [sys.executable, Path(__file__).with_name("toy_engine.py"), str(cores), *arguments]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True)


@pytest.mark.parametrize("cores", [1, 2])
def test_fix_equals_one_file_after_another(cores):
    lay_out(TANGLE, "whole")
    lay_out(TANGLE, "stepwise")
    for name in "abcdefg":
        toy(f"{name}.py", "--fix", cwd="stepwise")
    ran = toy("--fix", cores=cores, cwd="whole")
    assert (ran.returncode, ran.stdout) == (0, "")
    assert snapshot("whole") == snapshot("stepwise")
    assert Path("whole/helper.py").read_text() == "by = 'g.py'\nby = 'a.py'\nvalue = 1\n"
    assert Path("whole/made0.py").read_text() == "by = 'f.py'\nby = 'd.py'\n"


@pytest.mark.parametrize("flag", ["--diff", "--patch", "--statistics"])
def test_output_is_the_same_in_parallel(flag):
    lay_out(TANGLE)
    alone, together = toy(flag), toy(flag, cores=2)
    assert alone.returncode == 1
    assert alone.stdout
    assert (alone.stdout, alone.stderr) == (together.stdout, together.stderr)


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_patch_equals_fix():
    lay_out(TANGLE, "patched")
    lay_out(TANGLE, "fixed")
    patch = toy("--patch", cores=2, cwd="patched").stdout
    subprocess.run(["git", "apply"], input=patch.encode(), cwd="patched", check=True, env=without_git_variables())
    toy("--fix", cwd="fixed")
    assert snapshot("patched") == snapshot("fixed")


def test_a_finding_that_stays_is_placed_in_the_file_on_disk():
    lay_out({"a.py": HEAD + "# stuck\n", "b.py": HEAD + "# sign a.py\n"})
    assert "a.py:3:1: toy" in toy("--diff").stderr
    assert toy("--fix").stdout == "a.py:4:1: toy # stuck\n"


def test_a_changed_neighbour_is_told():
    lay_out(TANGLE)
    assert "helper.py was changed too" in toy("a.py", "--fix").stderr
    assert "changed too" not in toy("g.py", "helper.py", "--fix").stderr


def test_an_excluded_neighbour_stays():
    lay_out(TANGLE)
    toy("a.py", "--fix", "--exclude", "helper.py")
    assert Path("helper.py").read_text() == TANGLE["helper.py"]


@pytest.mark.parametrize(("order", "cores"), [("raise", 1), ("raise", 2), ("unverified", 1), ("die", 2)])
def test_an_internal_error_costs_one_file(order, cores):
    lay_out(FILLER | {"bad.py": HEAD + f"# {order}\n", "good.py": HEAD + "# create\n"})
    ran = toy("--fix", cores=cores)
    errors = [line for line in ran.stderr.splitlines() if line.startswith("error:")]
    assert ran.returncode == 2
    assert [line.partition(", ")[0] for line in errors] == ["error: bad.py: internal error"]
    assert "Traceback" not in ran.stderr
    assert Path("made0.py").exists()
