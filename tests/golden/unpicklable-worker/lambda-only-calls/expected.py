import math
import re
from argparse import ArgumentParser
from collections import defaultdict
from functools import partial
from multiprocessing import Pool
from threading import Lock

BASE = 10


def scale(value, factor, offset=0):
    return value * factor + offset


class Model:
    def predict(self, row):
        return row


class Runner:
    def __init__(self, factor):
        self.factor = factor
        self.lock = Lock()

    def run(self, pool_size, rows):
        with Pool(pool_size) as pool:
            return pool.map(partial(scale, factor=self.factor), rows)


def tally(word):
    return defaultdict(list), defaultdict(partial(defaultdict, float))


def main(rows, k):
    args = ArgumentParser().parse_args()
    model, pattern = Model(), re.compile("a")
    with Pool(2) as pool:
        pool.map(math.sqrt, rows)
        pool.map(model.predict, rows)
        pool.map(pattern.findall, rows)
        pool.map(partial(scale, k), rows)
        pool.map(partial(scale, factor=k, offset=-1), rows)
        pool.map(partial(scale, factor=BASE, offset=args.offset), rows)
        pool.map(partial(round, ndigits=k), rows)
        pool.starmap(partial(scale, k), rows)
        pool.map(
            partial(
                scale,
                factor=k,
                offset=2,
            ),
            rows,
        )
        for step in rows:
            pool.map(partial(scale, factor=step), rows)
        pool.map(tally, rows)
