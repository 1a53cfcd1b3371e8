"""Small inputs, and ways to lay them out and to look at them."""

import io
import json
import os
from pathlib import Path

IMPORT = "import torch_xla.distributed.xla_multiprocessing as xmp\n"
BROKEN = IMPORT + '\n\ndef work(index):\n    pass\n\n\nif __name__ == "__main__":\n    xmp.spawn(work, nprocs=8)\n'
FIXED = BROKEN.replace("nprocs=8", "nprocs=None")
LAUNCH = "from training import work\nxmp.spawn(work, nprocs=8, start_method='fork')"
WORKER_CELLS = ("import torch.multiprocessing as mp", "def work(rank):\n    print(rank)", "mp.spawn(work, nprocs=2)")


def notebook(*sources):
    cells = [
        {"cell_type": "code", "execution_count": None, "metadata": {}, "outputs": [], "source": each.splitlines(True)}
        for each in sources
    ]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}, indent=1) + "\n"


def lay_out(files, root="."):
    for name, content in files.items():
        path = Path(root, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def snapshot(root="."):
    files = (path for path in Path(root).rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in files}


def piped(data):
    return io.TextIOWrapper(io.BytesIO(data))


def without_git_variables():
    """Inside a git hook, these would point every git command at the outer repository."""
    return {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
