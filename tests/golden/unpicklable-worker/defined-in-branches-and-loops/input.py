from functools import partial
from multiprocessing import Pool


def work(x):
    return x


def sweep(values, negate):
    if negate:
        def work(x):
            return -x
    else:
        def work(x):
            return x

    for size in (1, 2):
        def step(x, size=size):
            return work(x) + size

        with Pool() as pool:
            print(pool.map(step, values), pool.map(partial(lambda a, /, b=1: a + size, 1), values))


if __name__ == "__main__":
    sweep([1], True)
