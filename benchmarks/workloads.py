"""Generated notebooks for run.py: a stand-in repository, and notebooks that grow in one direction."""

import base64
import json
import random
from collections.abc import Callable, Iterable
from pathlib import Path

IMPORTS = "import os\nimport time\n\nimport torch.multiprocessing as mp"
WORKER = "def worker(rank):\n    print(rank, os.getpid())"
LAUNCH = "mp.spawn(worker, nprocs=2)"
PROSE = "The tokenizer splits each sentence into pieces, and the model maps them to vectors. See `Trainer.train`.\n"


def code(source: str, outputs: Iterable[dict] = ()) -> dict:
    lines = source.splitlines(keepends=True)
    return {"cell_type": "code", "execution_count": None, "metadata": {}, "outputs": list(outputs), "source": lines}


def notebook(cells: Iterable[str | dict]) -> bytes:
    """Returns a notebook's bytes. A cell is its code, or its object in the file."""
    stored = []
    for cell in cells:
        stored.append(code(cell) if isinstance(cell, str) else cell)
    metadata = {"language_info": {"name": "python", "version": "3.11.0"}}
    return json.dumps({"cells": stored, "metadata": metadata, "nbformat": 4, "nbformat_minor": 4}, indent=1).encode()


def image(size: int) -> dict:
    pixels = base64.b64encode(random.Random(size).randbytes(size * 3 // 4)).decode()
    return {"output_type": "display_data", "metadata": {}, "data": {"image/png": pixels}}


def log(size: int) -> dict:
    return {"output_type": "stream", "name": "stdout", "text": ["epoch 1, step 100: loss 0.693\n"] * (size // 40)}


def step(n: int) -> str:
    """Returns an ordinary cell, which no worker needs."""
    return (
        f"rows{n} = [{{'id': i, 'score': i * {n}}} for i in range(10)]\n"
        f"best{n} = max(rows{n}, key=lambda row: row['score'])\n"
        f"print(best{n}, time.time())"
    )


def many_cells(size: int) -> list[str]:
    return [IMPORTS, WORKER, *map(step, range(size)), LAUNCH]


def many_definitions(size: int) -> list[str]:
    """The worker calls each of them, so all move."""
    helpers = [f"RATE{n} = {n}\n\n\ndef helper{n}(x):\n    return x * RATE{n}" for n in range(size)]
    calls = "".join(f"\n    print(helper{n}(rank))" for n in range(size))
    return [IMPORTS, *helpers, f"def worker(rank):{calls}", LAUNCH]


def helper_chain(size: int) -> list[str]:
    helpers = [f"def helper{n + 1}(x):\n    return helper{n}(x) + 1" for n in range(size)]
    worker = f"def worker(rank):\n    print(helper{size}(rank))"
    return [IMPORTS, "def helper0(x):\n    return x", *helpers, worker, LAUNCH]


def same_worker(size: int) -> list[str]:
    return [IMPORTS, WORKER, *[LAUNCH] * size]


def separate_workers(size: int) -> list[str]:
    return [IMPORTS, *(f"{WORKER}\n\n\n{LAUNCH}".replace("worker", f"worker{n}") for n in range(size))]


def one_wrapper(size: int) -> list[str]:
    cells = (f"{WORKER}\n\n\nrun(worker)".replace("worker", f"worker{n}") for n in range(size))
    return [IMPORTS, "def run(function):\n    mp.spawn(function, nprocs=2)", *cells]


def redefined_worker(size: int) -> list[str]:
    return [IMPORTS, *(f"def worker(rank):\n    print(rank + {n})\n\n\n{LAUNCH}" for n in range(size))]


def run_time_values(size: int) -> list[str]:
    cells = (
        f"began{n} = time.time()\n\n\ndef worker{n}(rank):\n    print(began{n})\n\n\nmp.spawn(worker{n}, nprocs=2)"
        for n in range(size)
    )
    return [IMPORTS, *cells]


SHAPES: dict[str, Callable[[int], list[str]]] = {
    "cells": many_cells,
    "definitions": many_definitions,
    "helpers in a chain": helper_chain,
    "launches of one worker": same_worker,
    "launches of separate workers": separate_workers,
    "launches through one wrapper": one_wrapper,
    "launches of a redefined worker": redefined_worker,
    "launches with run-time values": run_time_values,
}


def large_notebook(size: int) -> bytes:
    """Returns a notebook that is half images and half logs, around a worker that has to move."""
    cells = [code(step(n), [image(size // 200), log(size // 200)]) for n in range(100)]
    return notebook([IMPORTS, WORKER, *cells, LAUNCH])


def write_repository(folder: Path, files: int) -> None:
    """Writes lessons of 45 kB. One in twenty launches and is sound, and one in a hundred needs a fix."""
    prose = {"cell_type": "markdown", "metadata": {}, "source": [PROSE] * 15}
    lesson: list[str | dict] = []
    for n in range(15):
        lesson += [prose, step(n)]
    lesson.append(code("rows0", [image(12_000)]))
    plain = notebook(["import time", *lesson])
    sound = notebook([IMPORTS, *lesson, WORKER, "mp.start_processes(worker, nprocs=2, start_method='fork')"])
    broken = notebook([IMPORTS, *lesson, WORKER, LAUNCH])
    for n in range(files):
        path = folder / f"chapter{n // 25}" / f"lesson{n}.ipynb"
        path.parent.mkdir(parents=True, exist_ok=True)
        if n % 100 == 0:
            path.write_bytes(broken)
        elif n % 20 == 0:
            path.write_bytes(sound)
        else:
            path.write_bytes(plain)
