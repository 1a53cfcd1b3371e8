"""On Colab the notebook comes from the browser, and goes back as a copy. Colab itself is stood in for."""

import json
import sys
from pathlib import Path

import pytest

from spawnfix.support import helper_text
from tests.harness.cells import Cell, build_notebook, read_cells
from tests.harness.programs import Ending, Machine, run_notebook
from tests.magic.test_by_hand import LAUNCH, PARTS
from tests.magic.user import User

pytestmark = pytest.mark.executed

CALL = "%pip install -q ./spawnfix-0.1.0-py3-none-any.whl\n%load_ext spawnfix\n%spawnfix --fix"


@pytest.fixture
def browser(kernel, tmp_path):
    folder = tmp_path / "browser"
    folder.mkdir()
    stand_in = Path(__file__).parent / "colab"
    kernel.silently(f"import os, sys; sys.path.append({str(stand_in)!r}); import google.colab")
    kernel.silently(f"import tempfile; tempfile.tempdir = os.environ['BROWSER'] = {str(folder)!r}")
    return folder


def show(browser, cells, name="My work.ipynb"):
    notebook = json.loads(build_notebook(cells, {"colab": {"name": name}}))
    notebook["nbformat_minor"] = 0
    for cell in notebook["cells"]:
        cell["metadata"]["id"] = cell.pop("id")
    (browser / "get_ipynb.json").write_text(json.dumps({"data": {"ipynb": notebook}}))


def test_the_copy_is_the_whole_open_notebook_with_the_fix(kernel, browser, tmp_path):
    kernel.run("import sys  # deleted since", *PARTS)
    kernel.fail(LAUNCH)
    edited = [source.replace("+ 1", "+ 7") for source in PARTS]
    code = [Cell("code", source) for source in (*edited, LAUNCH, CALL, "print('not run yet')")]
    show(browser, [Cell("markdown", "# Título"), *code], name="../My work.ipynb")

    reply = kernel.run("%load_ext spawnfix", "%spawnfix --fix")
    assert reply.text.startswith("Open My work-fixed.ipynb, which your browser is downloading, with File > Upload")
    path = Path((browser / "download").read_text())
    cells = read_cells(path.read_bytes())
    assert path.parent.parent == browser and not list(tmp_path.glob("*.py"))
    assert cells[0] == ("markdown", "# Título") and not any("spawnfix" in cell.source for cell in cells)
    run = run_notebook(Machine(sys.executable, path.parent), [cell.source for cell in cells[1:]], "pass")
    assert run.ending is Ending.PASSED and "[17, 27]\nnot run yet" in run.shown, str(run)
    assert "worker-in-main" in kernel.run("%spawnfix").text


def test_the_helper_is_a_cell_and_the_old_runtime_can_be_kept(kernel, browser, tmp_path):
    user = User(kernel)
    user.add(*PARTS, LAUNCH)
    show(browser, [Cell("code", cell.source) for cell in user.cells])
    (tmp_path / "spawnfix_support.py").write_text(helper_text())
    kernel.run("%load_ext spawnfix", "%spawnfix --fix --strategy by-value")
    assert b"%%writefile spawnfix_support.py" in Path((browser / "download").read_text()).read_bytes()
    kernel.silently("import google.colab.files; del google.colab.files.download")
    reply = kernel.run("%spawnfix --fix")
    assert "could not be downloaded" in reply.text and len(reply.instructions) == 2
    assert "[11, 21]" in user.follow(reply)


def test_without_an_answer_the_lines_are_given(kernel, browser):
    User(kernel).add(*PARTS, LAUNCH)
    kernel.run("%load_ext spawnfix")
    for answer in (None, {"error": "no access"}, {"data": {}}, {"data": {"ipynb": {"cells": 3}}}):
        if answer:
            (browser / "get_ipynb.json").write_text(json.dumps(answer))
        reply = kernel.run("%spawnfix --fix")
        assert reply.text.startswith("Make these 2 changes") and not (browser / "download").exists()
        assert reply.instructions[0][1].startswith("%%writefile spawnfix_support.py\n")
