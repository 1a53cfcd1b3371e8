import multiprocessing as mp
import os

options = {}


def start(value, given):
    global size
    size = value
    options.update(given)


def job(x):
    return x * size * options["scale"]


if __name__ == "__main__":
    size = len(os.sep)
    options["scale"] = 3
    print(mp.Pool(1, start, (size, options)).map(job, [1]))
