import multiprocessing as mp
import sys

first = sys.argv[1]
factor = int(sys.argv.pop(1))


def scale(x):
    return first, x * factor


with mp.Pool(1) as pool:
    print(pool.map(scale, [1, 2]))
