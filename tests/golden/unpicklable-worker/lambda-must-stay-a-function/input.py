import random
from multiprocessing import Pool

import torch

DRAWS = random.Random(0)
WEIGHTS = torch.zeros(3)
SEEN = []
MISSING = ["missing"]
level = 0


def pair(first, second):
    return first, second


def note(value, seen):
    seen.append(value)
    return len(seen)


def is_missing(value, marker):
    return marker is MISSING


def by_position(value, other, /):
    return value


def set_level():
    global level
    level = 1


class Clock:
    def __init__(self):
        self.ticks = 0

    @property
    def now(self):
        return self.ticks

    def tick(self):
        self.ticks += 1


def main(rows, k):
    clock = Clock()
    with Pool(2, initializer=set_level) as pool:
        pool.map(lambda x: random.randrange(x), rows)
        pool.map(lambda x: pair(x, DRAWS), rows)
        pool.map(lambda x: pair(x, WEIGHTS), rows)
        pool.map(lambda x: note(x, SEEN), rows)
        pool.map(lambda x: is_missing(x, MISSING), rows)
        pool.map(lambda x: pair(x, level), rows)
        pool.map(lambda x: pair(x, clock.now), rows)
        pool.map(lambda x: pair(x, clock.ticks), rows)
        pool.map(lambda x: by_position(x, k), rows)
        pool.map(lambda x: round(x, k), rows)
        swapped = pool.starmap(lambda x, y: pair(y, x), rows)
        fresh = pool.map(lambda x: note(x, []), rows)
        named = pool.apply(lambda x: pair(k, x), kwds={"x": 1})
        given = pool.apply(lambda x, y=2: pair(x, y), (1, 3))
    return swapped, fresh, named, given
