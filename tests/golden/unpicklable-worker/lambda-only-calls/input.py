import math
import re
from argparse import ArgumentParser
from collections import defaultdict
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
            return pool.map(lambda row: scale(row, self.factor), rows)


def tally(word):
    return defaultdict(lambda: []), defaultdict(lambda: defaultdict(lambda: 0.0))


def main(rows, k):
    args = ArgumentParser().parse_args()
    model, pattern = Model(), re.compile("a")
    with Pool(2) as pool:
        pool.map(lambda x: math.sqrt(x), rows)
        pool.map(lambda x: model.predict(x), rows)
        pool.map(lambda x: pattern.findall(x), rows)
        pool.map(lambda x: scale(k, x), rows)
        pool.map(lambda x: scale(x, k, -1), rows)
        pool.map(lambda x: scale(x, BASE, offset=args.offset), rows)
        pool.map(lambda x: round(x, ndigits=k), rows)
        pool.starmap(lambda *row: scale(k, *row), rows)
        pool.map(
            lambda x: scale(
                x,
                k,
                offset=2,
            ),
            rows,
        )
        for step in rows:
            pool.map(lambda x, step=step: scale(x, step), rows)
        pool.map(tally, rows)
