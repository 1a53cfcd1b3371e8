import multiprocessing as mp
import sys


def scale(x):
    return first, x * factor


def init_worker(parent_first, parent_factor):
    global first, factor
    first = parent_first
    factor = parent_factor


if __name__ == "__main__":
    first = sys.argv[1]
    factor = int(sys.argv.pop(1))

    with mp.Pool(1, initializer=init_worker, initargs=(first, factor)) as pool:
        print(pool.map(scale, [1, 2]))
