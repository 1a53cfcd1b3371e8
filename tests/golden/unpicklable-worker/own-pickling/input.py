from multiprocessing import Pool

import cloudpickle


class ByValue:
    def __init__(self, function):
        self.function = function

    def __getstate__(self):
        return cloudpickle.dumps(self.function)


def main():
    job = lambda: 1
    Pool().map(print, [ByValue(lambda: 1), ByValue(job)])
