from functools import partial
from multiprocessing import Pool


def work(x):
    return x


def sweep_step(x, size, work):
    return work(x) + size


def add_size(a, /, b=1, *, size):
    return a + size


def sweep_work(x):
    return -x


def work_unless_negate(x):
    return x


def sweep(values, negate):
    if negate:
        work = sweep_work
    else:
        work = work_unless_negate

    for size in (1, 2):
        step = partial(sweep_step, size=size, work=work)

        with Pool() as pool:
            print(pool.map(step, values), pool.map(partial(partial(add_size, size=size), 1), values))


if __name__ == "__main__":
    sweep([1], True)
