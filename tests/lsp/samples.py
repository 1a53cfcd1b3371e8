"""Broken programs for the editor to work on."""

TPU = """\
import torch_xla.distributed.xla_multiprocessing as xmp


def work(index):
    print(index)


if __name__ == "__main__":
    xmp.spawn(work, nprocs=8)
"""

POOL = [
    "import multiprocessing as mp",
    "def square(x):\n    return x * x",
    'with mp.get_context("spawn").Pool(2) as pool:\n    squares = pool.map(square, range(4))',
]

RANKS = [
    "import torch.multiprocessing as mp",
    "def work(rank):\n    print(rank)",
    "mp.spawn(work, nprocs=2)",
]
