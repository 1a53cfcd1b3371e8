import multiprocessing as mp
import sys


def scale(x):
    return x * factor


def shift(x):
    return x + scaled[0]


def init_worker(parent_factor):
    global factor
    factor = parent_factor


def init_worker_2(parent_scaled):
    global scaled
    scaled = parent_scaled


if __name__ == "__main__":
    factor = len(sys.argv)
    with mp.Pool(1, initializer=init_worker, initargs=(factor,)) as pool:
        scaled = pool.map(scale, [1, 2])
    with mp.Pool(1, initializer=init_worker_2, initargs=(scaled,)) as pool:
        print(pool.map(shift, [1, 2]))
