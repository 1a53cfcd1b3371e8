import multiprocessing as mp
import sys


def scale(x):
    return x * factor


def shift(x):
    return x + scaled[0]


if __name__ == "__main__":
    factor = len(sys.argv)
    with mp.Pool(1) as pool:
        scaled = pool.map(scale, [1, 2])
    with mp.Pool(1) as pool:
        print(pool.map(shift, [1, 2]))
