from functools import partial
from multiprocessing import Pool


def scale(value, factor):
    return value * factor


def step(row, self):
    return scale(row, self.factor)


class Runner:
    def __init__(self):
        self.factor = 1
        self.set_up()
        self.factor = 2

    def set_up(self):
        self.make_step()

    def make_step(self):
        self.step = partial(step, self=self)


with Pool(2) as pool:
    print(pool.map(Runner().step, [1]))
