"""NumPy arrays are copied or shared as a fork would, and views stay views."""

import gc
import tracemalloc

import numpy as np
from launching import context, in_grandchild, in_pool, in_process
from numpy.random import randint
from spawnfix_support import inherit

inherit("work", "sample", "numpy.random")

grid = np.arange(400.0).reshape(20, 20)
# The small views come first, so that they are sent before the array that they show.
views = [grid[0], grid[:, 0], grid[::-1].T, grid]
hidden = np.arange(1000)
overlapping = [hidden[:4], hidden[2:6]]
windows = np.lib.stride_tricks.sliding_window_view(hidden[:6], 2)
fortran = np.asfortranarray(grid)
corner = fortran[1:, 1:]
days = np.arange("2020-01-01", "2020-01-09", dtype="datetime64[D]")[1:]
others = [np.array([{}, None])[:1], np.ma.masked_less(grid, 1), np.zeros((0, 2)), np.array(2.5), np.rec.array([(1, 2)])]
frozen = np.ones(3)
frozen.flags.writeable = False

raw = context.RawArray("d", 6)
shared = np.frombuffer(raw).reshape(2, 3)
shared_column = shared[:, 1]
locked = context.Array("i", 4)
shared_tail = np.ctypeslib.as_array(locked.get_obj())[2:]

mapped = np.lib.format.open_memmap("mapped.npy", "w+", "int64", (4, 2))
mapped_row = mapped[2]
mapped_plain = np.asarray(mapped)[3]
read_only = np.load("mapped.npy", mmap_mode="r")
private = np.load("mapped.npy", mmap_mode="c")


def work(argument):
    row, column, turned, whole = views
    assert whole is argument
    assert (row[3], column[3], turned[0, 0], whole.sum()) == (3, 60, 380, 79800)
    whole[0, 0] = -1
    assert row[0] == column[0] == turned[0, -1] == -1
    overlapping[0][3] = -1
    assert overlapping[1].tolist() == [2, -1, 4, 5]
    assert windows[2].tolist() == [2, -1] and not windows.flags.writeable
    corner[0, 0] = -1
    assert fortran[1, 1] == -1 and fortran.flags.f_contiguous
    assert str(days[0]) == "2020-01-02"
    assert (others[0][0], others[1].count(), others[2].shape, others[3], others[4].f1[0]) == ({}, 399, (0, 2), 2.5, 2)
    assert not frozen.flags.writeable

    shared_column[:] = 7
    assert shared[1, 1] == raw[4] == 7
    shared_tail[0] = 8
    mapped_row[:] = 9
    mapped_plain[0] = 6
    private[0] = 5
    assert mapped[2, 0] == read_only[2, 0] == 9


in_grandchild(work, grid)
assert (grid[0, 0], hidden[3], fortran[1, 1], private[0, 0]) == (0, 3, 21, 0)
assert (list(raw), list(locked)) == ([0, 7, 0, 0, 7, 0], [0, 0, 8, 0])
assert mapped.tolist() == [[0, 0], [0, 0], [9, 9], [6, 0]]


def sample():
    return randint(10**9), np.random.randint(10**9)


np.random.seed(3)
sample()
assert in_pool(sample) == sample()

# The parent makes one copy for a child, and does not wait for the collector to free it.
large = np.ones(10**6)
inherit("large")
gc.disable()
tracemalloc.start()
in_process(int)
held, peak = tracemalloc.get_traced_memory()
assert held < large.nbytes / 2 and peak < large.nbytes * 2, (held, peak)
print("all checked")
