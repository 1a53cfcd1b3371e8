"""A launch fails, `%spawnfix --fix` is run, and what it hands over passes in the same kernel."""

import socket
from pathlib import Path

import pytest

from tests.magic.live import Kernel, Reply

pytestmark = pytest.mark.executed
both_ways = pytest.mark.parametrize("way", ["next cell", "copied"])

LOAD = "%load_ext spawnfix"
IMPORTS = "import multiprocessing as mp\nfrom concurrent.futures import ProcessPoolExecutor"
LAUNCH = """\
with ProcessPoolExecutor(1, mp_context=mp.get_context("spawn")) as pool:
    results = list(pool.map(work, [1, 2]))"""


def cure(kernel: Kernel, way: str = "next cell", flags: str = "") -> Reply:
    reply = kernel.run(f"%spawnfix --fix {flags}")
    assert len(reply.next_cells) == 1, reply.text
    print(reply.text, *reply.next_cells, sep="\n\n")  # shown if the test fails
    kernel.run(*(reply.next_cells if way == "next cell" else reply.cells_to_copy))
    assert "No problems found" in kernel.run("%spawnfix").text
    return reply


@both_ways
def test_module_move_with_run_time_values(kernel: Kernel, tmp_path: Path, way: str) -> None:
    kernel.run(
        IMPORTS,
        "import random\n\nprint('x', end='', file=open('loads', 'a'), flush=True)\ntable = {'k': random.random()}",
        "class Scale:\n    def __init__(self, by):\n        self.by = by",
        "scale = Scale(2)",
        "scale.by += 1",
        "def work(n):\n    return n * scale.by + table['k']",
        "len(table)",
    )
    kernel.fail(LAUNCH)
    kernel.run(LOAD)
    offered = kernel.run("%spawnfix --fix")
    assert {path.name for path in tmp_path.iterdir()} == {"loads"}, "it must run nothing itself"
    assert any(cell.startswith("%%writefile") for cell in offered.cells_to_copy)
    cure(kernel, way)
    kernel.run("assert results == [3 + table['k'], 6 + table['k']] and isinstance(scale, Scale)")
    assert (tmp_path / "loads").read_text() == "x"


def test_set_up_in_a_corrected_cell_is_not_redone(kernel: Kernel, tmp_path: Path) -> None:
    setup = (
        f"{IMPORTS}\n!mkdir data\n%cd data\n!echo x >> loads\nrows = list(range(3))\ndef work(n):\n    return rows[n]"
    )
    kernel.run(LOAD, setup, "rows.reverse()")
    kernel.fail(LAUNCH)
    cure(kernel)
    kernel.run("assert results == [1, 0]")
    assert [path.read_text() for path in tmp_path.rglob("loads")] == ["x\n"]


@both_ways
def test_a_launch_cell_that_changes_folder(kernel: Kernel, tmp_path: Path, way: str) -> None:
    (tmp_path / "out").mkdir()
    (tmp_path / "notebook_workers.py").write_text("theirs = 1")
    kernel.run(LOAD, IMPORTS, "def work(n):\n    return n")
    kernel.fail(f"%cd out\n{LAUNCH}")
    cure(kernel, way)
    kernel.run("import os\nassert results == [1, 2] and os.path.basename(os.getcwd()) == 'out'")
    assert (tmp_path / "notebook_workers.py").read_text() == "theirs = 1"


@both_ways
def test_by_value(kernel: Kernel, way: str) -> None:
    kernel.run(LOAD, IMPORTS, "import random\nk = random.random()", "def work(n, k=k):\n    return n + k")
    kernel.fail(f"%%time\n{LAUNCH}")
    assert "cloudpickle" in cure(kernel, way, "--strategy by-value").text
    kernel.run("assert results == [1 + k, 2 + k]")


@pytest.mark.parametrize("with_ids", [True, False])
def test_a_launch_that_failed_twice_and_an_edited_cell(kernel: Kernel, with_ids: bool) -> None:
    worker, launch = ("worker", "launch") if with_ids else (None, None)
    kernel.run(LOAD, IMPORTS)
    kernel.run("def work(n):\n    return 'old'", cell_id=worker)
    kernel.fail(LAUNCH, launch)
    last = kernel.fail(LAUNCH, launch)
    kernel.run("def work(n):\n    return 10 * n", cell_id=worker)
    kernel.fail("prnt(work)")
    report = kernel.run("%spawnfix").text
    assert report.count(": worker-in-main") == 1
    assert f"In [{last.count}], line " in report
    (cell,) = cure(kernel).next_cells
    assert (cell.count("pool.map"), "'old'" in cell, "prnt" in cell) == (1, False, False)
    kernel.run("assert results == [10, 20]")


def test_fixing_again_after_a_second_launch(kernel: Kernel) -> None:
    kernel.run(LOAD, IMPORTS, "def work(n):\n    return -n")
    kernel.fail(LAUNCH)
    cure(kernel)
    kernel.run("def twice(n):\n    return 2 * work(n)")
    kernel.fail(LAUNCH.replace("work", "twice").replace("results", "more"))
    cure(kernel)
    kernel.run("assert (results, more) == ([-1, -2], [-2, -4])")


def test_the_start_method_that_a_library_chose(kernel: Kernel, tmp_path: Path) -> None:
    (tmp_path / "library.txt").write_text("import multiprocessing\nmultiprocessing.set_start_method('spawn')")
    kernel.run("exec(open('library.txt').read(), {})", IMPORTS, "def work(n):\n    return n + 1", LOAD)
    kernel.fail("with ProcessPoolExecutor(1) as pool:\n    results = list(pool.map(work, [1, 2]))")
    cure(kernel)
    kernel.run("assert results == [2, 3]")


def test_an_interrupted_pool(kernel: Kernel) -> None:
    kernel.run(LOAD, IMPORTS, "def work(n):\n    return n * n")
    launch = 'with mp.get_context("spawn").Pool(1) as pool:\n    results = pool.map(work, [2, 3])'
    assert "looks like worker-in-main" in kernel.attempt(launch, interrupt_at="Can't get attribute").text
    cure(kernel)
    kernel.run("assert results == [4, 9]")


SETUP = """\
def setup(rank):
    os.environ["MASTER_ADDR"] = "127.0.0.1"
    os.environ["MASTER_PORT"] = "{port}"
    dist.init_process_group("gloo", rank=rank, world_size=2)
"""
TRAIN = """\
def train(rank):
    setup(rank)
    total = torch.tensor(rank + 1)
    dist.all_reduce(total)
    Path(f"total{rank}").write_text(str(int(total)))
    dist.destroy_process_group()"""
TORCH = "import os\nfrom pathlib import Path\n\nimport torch\nimport torch.distributed as dist\n"


@pytest.mark.parametrize(("method", "in_a_file"), [("fork", False), ("fork", True), ("spawn", False)])
def test_a_busy_port(kernel: Kernel, tmp_path: Path, method: str, in_a_file: bool) -> None:
    with socket.create_server(("127.0.0.1", 0)) as busy:
        setup = SETUP.format(port=busy.getsockname()[1])
        if in_a_file:
            (tmp_path / "helpers.py").write_text(f"{TORCH}\n\n{setup}")
        kernel.run(LOAD, f"{TORCH}import torch.multiprocessing as mp")
        kernel.run("from helpers import setup" if in_a_file else setup, TRAIN)
        failure = kernel.fail(f'mp.start_processes(train, nprocs=2, start_method="{method}")')
        assert f"looks like {'fixed-port' if method == 'fork' else 'worker-in-main'}" in failure.text
        cure(kernel)
    assert [(tmp_path / f"total{rank}").read_text() for rank in (0, 1)] == ["3", "3"]


@pytest.mark.parametrize("with_ids", [True, False])
def test_changes_after_a_fix_reach_the_workers(kernel: Kernel, with_ids: bool) -> None:
    constant, worker, launch, new = ("constant", "worker", "launch", "new") if with_ids else (None,) * 4
    kernel.run(LOAD, IMPORTS)
    kernel.run("K = 10", cell_id=constant)
    kernel.run("def work(n):\n    return n * K", cell_id=worker)
    kernel.fail(LAUNCH, launch)
    cure(kernel)
    for source, cell_id, expected in [
        ("K = 100", new, [100, 200]),
        ("def work(n):\n    return -n * K", worker, [-100, -200]),
    ]:
        kernel.run(source, cell_id=cell_id)
        kernel.attempt(LAUNCH, launch)
        cure(kernel)
        kernel.run(f"assert results == {expected}, results")


def test_a_failed_cell_counts_as_far_as_it_ran(kernel: Kernel) -> None:
    kernel.run(LOAD, IMPORTS)
    kernel.fail("\n\nK = 2\ndef work(n):\n    return n * K\nopen('missing')\nK = 9")
    kernel.fail(LAUNCH)
    assert any("# did not run: K = 9" in cell for cell in cure(kernel).cells_to_copy)
    kernel.run("assert results == [2, 4]")


def test_a_cell_that_ran_several_times_gets_a_warning(kernel: Kernel) -> None:
    counter = "class Counter:\n    n = 0\n    def step(self):\n        self.n += 1\ncounter = Counter()"
    kernel.run(LOAD, IMPORTS, IMPORTS, counter, *["counter.step()"] * 3, "def work(n):\n    return n * counter.n")
    kernel.fail(LAUNCH)
    text = kernel.run("%spawnfix --fix").text
    assert "In [7] ran 3 times" in text and text.count("Warning") == 1
