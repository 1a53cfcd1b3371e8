import multiprocessing as mp
import sys


def scale(x):
    return x * factor


def shift(x):
    return x + scaled[0]


def set_factor(value):
    global factor
    factor = value


def set_scaled(value):
    global scaled
    scaled = value


if __name__ == "__main__":
    factor = len(sys.argv)
    with mp.Pool(1, initializer=set_factor, initargs=(factor,)) as pool:
        scaled = pool.map(scale, [1, 2])
    with mp.Pool(1, initializer=set_scaled, initargs=(scaled,)) as pool:
        print(pool.map(shift, [1, 2]))
