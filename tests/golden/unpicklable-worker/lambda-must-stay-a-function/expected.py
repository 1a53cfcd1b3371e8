import random
from functools import partial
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


def call_randrange(x):
    return random.randrange(x)


def call_pair(x):
    return pair(x, DRAWS)


def main_call_pair(x):
    return pair(x, WEIGHTS)


def call_note(x):
    return note(x, SEEN)


def call_is_missing(x):
    return is_missing(x, MISSING)


def call_pair_with_level(x):
    return pair(x, level)


def call_pair_with_clock(x, clock):
    return pair(x, clock.now)


def main_call_pair_with_clock(x, clock):
    return pair(x, clock.ticks)


def call_by_position(x, k):
    return by_position(x, k)


def round_of_x(x, k):
    return round(x, k)


def compute_swapped(x, y):
    return pair(y, x)


def main_call_note(x):
    return note(x, [])


def call_pair_with_k(x, k):
    return pair(k, x)


def compute_given(x, y=2):
    return pair(x, y)


def main(rows, k):
    clock = Clock()
    with Pool(2, initializer=set_level) as pool:
        pool.map(call_randrange, rows)
        pool.map(call_pair, rows)
        pool.map(main_call_pair, rows)
        pool.map(call_note, rows)
        pool.map(call_is_missing, rows)
        pool.map(call_pair_with_level, rows)
        pool.map(partial(call_pair_with_clock, clock=clock), rows)
        pool.map(partial(main_call_pair_with_clock, clock=clock), rows)
        pool.map(partial(call_by_position, k=k), rows)
        pool.map(partial(round_of_x, k=k), rows)
        swapped = pool.starmap(compute_swapped, rows)
        fresh = pool.map(main_call_note, rows)
        named = pool.apply(partial(call_pair_with_k, k=k), kwds={"x": 1})
        given = pool.apply(compute_given, (1, 3))
    return swapped, fresh, named, given
