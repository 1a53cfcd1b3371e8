"""The quick ways through the command give what the long ones give."""

import itertools
import json
import subprocess
import sys
from pathlib import Path

import pytest

from spawnfix.batch.search import needs_reading
from spawnfix.disk.discovery import Input

LAUNCH = "import torch_xla.distributed.xla_multiprocessing as xmp\nxmp.spawn(print, nprocs=8)\n"


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)


def test_a_report_loads_only_what_it_needs():
    Path("train.py").write_text(LAUNCH)
    code = "import atexit, sys; atexit.register(lambda: print(*sys.modules)); from spawnfix.cli import main; main()"
    loaded = set(python(code).stdout.splitlines()[-1].split())
    assert "spawnfix.codemods.xla_nprocs" in loaded
    assert not loaded & {"rich", "libcst", "nbformat", "spawnfix.codemods.lightning_strategy"}


def test_a_search_in_parallel_finds_the_same_files():
    for number in range(700):
        Path(f"{number}.py").write_text("print(1)\n" if number % 233 else LAUNCH)
    code = "from spawnfix.cli import command, main; command.available_cores = lambda: {}; main()"
    alone, together = python(code.format(1)), python(code.format(2))
    assert {line.partition(":")[0] for line in alone.stdout.splitlines()} == {"0.py", "233.py", "466.py", "699.py"}
    assert (alone.stdout, alone.stderr) == (together.stdout, together.stderr)


@pytest.mark.parametrize("key", ["source", "input"])
@pytest.mark.parametrize("indent", [None, 1])
def test_the_search_passes_over_outputs_but_never_over_code(key, indent):
    def is_read(order, sources, printed):
        cells = []
        for source in sources:
            fields = {"cell_type": "code", "outputs": [{"text": printed}], key: source}
            cells.append({name: fields[name] for name in order})
        Path("a.ipynb").write_text(json.dumps({"cells": cells}, indent=indent))
        return needs_reading(Input(Path("a.ipynb"), named=False))

    for order in itertools.permutations(["cell_type", "outputs", key]):
        for sources in itertools.permutations(['x = {"outputs": 1}; import multiprocessing', "y = 1", "z = 2"]):
            assert is_read(order, sources, "")
        if key == "source":
            assert not is_read(order, ["y = 1", "z = 2"], "Collecting multiprocessing")
