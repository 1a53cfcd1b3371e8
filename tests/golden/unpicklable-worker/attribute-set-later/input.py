from multiprocessing import Pool


def scale(value, factor):
    return value * factor


class Runner:
    def __init__(self):
        self.factor = 1
        self.set_up()
        self.factor = 2

    def set_up(self):
        self.make_step()

    def make_step(self):
        self.step = lambda row: scale(row, self.factor)


with Pool(2) as pool:
    print(pool.map(Runner().step, [1]))
