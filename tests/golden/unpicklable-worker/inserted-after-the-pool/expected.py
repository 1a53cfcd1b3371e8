import multiprocessing as mp
from functools import partial
xs = []


def worker(i, xs):
    return xs[i]


with mp.get_context('fork').Pool(1) as pool:
    xs.insert(0, 5)
    print(pool.map(partial(worker, xs=xs), [0]))
