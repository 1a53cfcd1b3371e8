"""A script's name reaches torchrun as it is, and stays inside the comment that gives the command."""

import subprocess
from pathlib import Path

import pytest

from tests.harness.command import run_cleanly

SCRIPT = """import torch.multiprocessing as mp

def train(rank):
    print(rank)

if __name__ == "__main__":
    mp.spawn(train, nprocs=2)
"""


@pytest.mark.parametrize("header", ["", "# coding: ascii\n"])
@pytest.mark.parametrize("name", ["a b.py", "it's $x.py", "a\nb'\\.py", "a\rb.py", "訓練.py", "-m.py"])
def test_a_shell_reads_the_name_back(name: str, header: str, tmp_path: Path) -> None:
    script = tmp_path / name
    script.write_text(header + SCRIPT)
    assert run_cleanly(tmp_path, "--fix", "--strategy", "torchrun", f"./{name}").status == 0

    *_, comment, call = script.read_text("utf-8").splitlines()
    assert call == '    train(int(os.environ["LOCAL_RANK"]))'
    word = comment.removeprefix("    # Run with: torchrun --standalone --nproc_per_node=2 ")
    shown = subprocess.run(["bash", "-c", f"printf %s {word}"], capture_output=True, check=True).stdout.decode()
    assert tmp_path / shown == script
    assert not shown.startswith("-")


def test_a_script_with_relative_imports_is_run_as_a_module(tmp_path: Path) -> None:
    folder = tmp_path / "app" / "jobs"
    folder.mkdir(parents=True)
    for name in ("../__init__.py", "__init__.py", "data.py"):
        (folder / name).write_text("SIZE = 1\n")
    (folder / "train.py").write_text("from .data import SIZE\n" + SCRIPT)
    assert run_cleanly(tmp_path, "--fix", "--strategy", "torchrun", "app/jobs/train.py").status == 0
    assert "--nproc_per_node=2 -m app.jobs.train\n" in (folder / "train.py").read_text()
