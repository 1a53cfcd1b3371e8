import threading
from functools import lru_cache
from multiprocessing import Pool


def to_file(path):
    with open(path, "w") as log, Pool() as pool:
        pool.map(lambda x: log.write(x), "ab")


def counted():
    seen = 0

    def count(x):
        nonlocal seen
        seen += 1

    Pool().map(count, "ab")


def cached(table):
    @lru_cache(None)
    def look_up(key):
        return table[key]

    Pool().map(look_up, "ab")


class Runner:
    def __init__(self):
        self.lock = threading.Lock()

    def run(self):
        Pool().map(lambda x: self.step(x), "ab")
