"""`%spawnfix PATH --fix` writes no notebook that may have unsaved edits."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.harness.cells import Cell, build_notebook
from tests.magic.test_by_hand import LAUNCH, LOAD, PARTS
from tests.magic.user import User

pytestmark = pytest.mark.executed

BROKEN = build_notebook(Cell("code", source) for source in (*PARTS, LAUNCH))


def test_a_folder_is_fixed_but_for_the_open_notebooks(kernel, tmp_path):
    user = User(kernel, tmp_path / "own.ipynb")
    user.add(LOAD, *PARTS, LAUNCH)
    for name in ("own", "closed", "running"):
        (tmp_path / f"{name}.ipynb").write_bytes(BROKEN)
    beside = Path(kernel.manager.connection_file).parent
    (beside / "kernel-other.json").write_text(json.dumps({"jupyter_session": str(tmp_path / "running.ipynb")}))
    (beside / "kernel-broken.json").write_text("{")
    user.edit("+ 1", "+ 7")

    reply = kernel.run(LOAD, "%spawnfix . --fix")
    assert [path.stem for path in tmp_path.glob("*.ipynb") if path.read_bytes() != BROKEN] == ["closed"]
    assert "running.ipynb was not changed, because it has a running kernel" in reply.text
    user.follow(reply)
    assert "[17, 27]" in user.restart_and_run_all()


def test_a_kernel_that_is_not_told_its_notebook_knows_it_by_its_cells(kernel, tmp_path):
    (tmp_path / "own.ipynb").write_bytes(BROKEN)
    kernel.run(LOAD, *PARTS[:3])
    assert "may be this very notebook" in kernel.run("%spawnfix own.ipynb --fix").text
    assert (tmp_path / "own.ipynb").read_bytes() == BROKEN


def test_a_kernel_that_only_fixes_files_writes_a_notebook(kernel, tmp_path):
    (tmp_path / "other.ipynb").write_bytes(BROKEN)
    assert "Fixed 1 problem" in kernel.run(LOAD, "x = 1", "%spawnfix other.ipynb --fix").text
    assert (tmp_path / "other.ipynb").read_bytes() != BROKEN


def test_a_notebook_that_was_saved_under_a_new_name_is_spared(kernel, tmp_path):
    user = User(kernel, tmp_path / "old.ipynb")
    user.add(*PARTS, LAUNCH)
    user.save()
    (tmp_path / "new.ipynb").write_bytes(BROKEN)
    assert "may be this very notebook" in kernel.run(LOAD, "%spawnfix new.ipynb --fix").text
    assert (tmp_path / "new.ipynb").read_bytes() == BROKEN


def test_a_terminal_has_no_notebook_of_its_own(tmp_path):
    (tmp_path / "a.ipynb").write_bytes(before := build_notebook(Cell("code", text) for text in (LOAD, *PARTS, LAUNCH)))
    command = [sys.executable, "-m", "IPython", f"--ipython-dir={tmp_path}", "-c", f"{LOAD}\n%spawnfix a.ipynb --fix"]
    assert "Fixed 1 problem" in subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert (tmp_path / "a.ipynb").read_bytes() != before
