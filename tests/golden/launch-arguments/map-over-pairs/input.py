from multiprocessing import Pool


def add(a, b):
    return a + b


def main(xs, ys):
    pairs = list(zip(xs, ys))
    with Pool() as pool:
        pool.map(add, pairs)
        pool.map(add, xs)
