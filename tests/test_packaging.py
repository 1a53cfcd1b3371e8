"""Installed as a user would, outside the checkout and without torch, the command and both extras work."""

import os
import re
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.harness.cells import read_cells
from tests.harness.chromium import chromium
from tests.harness.command import ROOT, run_cleanly
from tests.harness.programs import Ending, Machine, Run, run_notebook
from tests.jupyter.browser import jupyter_server, new_page, opened, write_notebook
from tests.jupyter.test_extension import BROKEN
from tests.lsp.client import Editor
from tests.lsp.samples import TPU

pytestmark = pytest.mark.executed
EXAMPLE = ROOT / "examples" / "ddp.ipynb"


def call(folder: Path, *command: str | Path, status: int = 0) -> str:
    # A git hook sets GIT_ variables, which would turn these commands on the checkout.
    env = {name: value for name, value in os.environ.items() if not name.startswith(("GIT_", "PYTHONPATH"))}
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def source(tmp_path: Path) -> Path:
    """A copy of the working tree, so that changes are tested before they are committed."""
    copy = tmp_path / "source"
    shutil.copytree(ROOT / "src", copy / "src", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copytree(ROOT / "editors", copy / "editors", ignore=shutil.ignore_patterns("node_modules"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, copy)
    return copy


def wheel(source: Path) -> str:
    call(source, sys.executable, "-m", "build", "--wheel")
    return Path(shutil.move(next(source.glob("dist/*.whl")), source.parent)).as_uri()


def git_url(source: Path) -> str:
    call(source, "git", "init")
    call(source, "git", "add", ".")
    settings = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    call(source, "git", *settings, "commit", "-m", "Copy")
    return f"git+{source.as_uri()}"


def fixed_by_the_checkout(folder: Path) -> Path:
    folder.mkdir()
    shutil.copy(EXAMPLE, folder)
    assert run_cleanly(folder, EXAMPLE.name, "--fix").status == 0
    return folder / EXAMPLE.name


# One of the two takes the oldest JupyterLab that the extra allows.
@pytest.mark.parametrize(("form", "pins"), [(wheel, []), (git_url, ["jupyterlab==4.2.*"])], ids=["wheel", "git-url"])
def test_a_fresh_install_works(form, pins: list[str], source: Path, tmp_path: Path) -> None:
    url = form(source)
    venv.create(tmp_path / "env", symlinks=True)
    python, command = (tmp_path / "env" / "bin" / name for name in ("python", "spawnfix"))
    pip = [sys.executable, "-m", "pip", "--python", python]
    call(tmp_path, *pip, "install", "--no-compile", url)
    assert not re.search("torch|jupyterlab|pygls", call(tmp_path, *pip, "freeze"))
    refused = subprocess.run([command, "server"], stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert (refused.returncode, refused.stdout, refused.stderr.count("\n")) == (2, "", 1)
    assert "[lsp]" in refused.stderr

    shutil.copy(EXAMPLE, tmp_path)
    assert "%%writefile" in call(tmp_path, command, EXAMPLE.name, "--diff", status=1)
    call(tmp_path, command, EXAMPLE.name, "--fix")
    call(tmp_path, python, "-m", "spawnfix", EXAMPLE.name)
    assert (tmp_path / EXAMPLE.name).read_bytes() == fixed_by_the_checkout(tmp_path / "expected").read_bytes()

    call(tmp_path, *pip, "install", "--no-compile", f"spawnfix[jupyterlab,lsp] @ {url}", *pins)
    shutil.rmtree(source)
    with Editor(tmp_path, command=[command]) as editor:
        uri = editor.open((tmp_path / "a.py").as_uri(), TPU)
        editor.apply(editor.actions(uri, "source.fixAll.spawnfix")[0])
        assert editor.texts[uri] == TPU.replace("=8", "=None")
    expect_the_button_to_work(python, tmp_path)


def expect_the_button_to_work(python: Path, home: Path) -> None:
    with chromium() as browser, jupyter_server(python, home) as server:
        write_notebook(server.root / "work.ipynb", BROKEN)
        with new_page(browser, server) as page, opened(page, server, server.root / "work.ipynb") as notebook:
            notebook.open_dialog()
            notebook.apply("Apply and run")
            expect(notebook.output("pool.map")).to_have_text("[11, 21]")


def run_example(path: Path, folder: Path) -> Run:
    sources = [cell.source for cell in read_cells(path.read_bytes()) if cell.kind == "code"]
    return run_notebook(Machine(sys.executable, folder), sources, check="assert callable(train)")


def test_the_example_fails_as_written(tmp_path: Path) -> None:
    run = run_example(EXAMPLE, tmp_path)
    assert run.ending is Ending.FAILED
    assert "ProcessExitedException" in run.shown
    assert "Can't get attribute 'train'" in run.output


def test_the_fixed_example_trains(tmp_path: Path) -> None:
    path = fixed_by_the_checkout(tmp_path / "fixed")
    run = run_example(path, path.parent)
    assert run.ending is Ending.PASSED, str(run)
    assert "rank 0: slope 3.00" in run.output
    assert "rank 1: slope 3.00" in run.output
