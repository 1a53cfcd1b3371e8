import multiprocessing as mp
from functools import partial
xs = []


def get_from_xs(i, xs):
    return xs[i]


with mp.get_context('fork').Pool(1) as pool:
    xs.insert(0, 5)
    print(pool.map(partial(get_from_xs, xs=xs), [0]))
