"""Installed as a user would, outside the checkout and without torch, spawnfix cures the bundled example."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from tests.harness.cells import read_cells
from tests.harness.command import ROOT, run_cleanly
from tests.harness.programs import Ending, Machine, Run, run_notebook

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
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, copy)
    return copy


def wheel(source: Path) -> str:
    call(source, sys.executable, "-m", "build", "--wheel")
    return str(next(source.glob("dist/*.whl")))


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


@pytest.mark.parametrize("form", ["wheel", "git-url"])
def test_a_fresh_install_fixes_the_example(form: str, source: Path, tmp_path: Path) -> None:
    requirement = wheel(source) if form == "wheel" else git_url(source)
    venv.create(tmp_path / "env", symlinks=True)
    python, command = (tmp_path / "env" / "bin" / name for name in ("python", "spawnfix"))
    pip = [sys.executable, "-m", "pip", "--python", python]
    call(tmp_path, *pip, "install", "--no-compile", requirement)
    assert "torch" not in call(tmp_path, *pip, "freeze")
    shutil.rmtree(source)

    shutil.copy(EXAMPLE, tmp_path)
    assert "%%writefile" in call(tmp_path, command, EXAMPLE.name, "--diff", status=1)
    call(tmp_path, command, EXAMPLE.name, "--fix")
    call(tmp_path, python, "-m", "spawnfix", EXAMPLE.name)
    assert (tmp_path / EXAMPLE.name).read_bytes() == fixed_by_the_checkout(tmp_path / "expected").read_bytes()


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
