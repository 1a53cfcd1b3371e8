import multiprocessing as mp
import pickle
import sys
from functools import partial


def job(a, b=2):
    print(a * b * scale)


def run(target):
    p = mp.Process(target=partial(target, 3))
    p.start()
    p.join()


class Inherited:
    """Gives these globals to each process started from now on, as they are when it starts."""

    def __init__(self, copied=(), shared=()):
        self.copied, self.shared = copied, shared
        mp.current_process()._config["inherited globals"] = self

    def __getstate__(self):
        copied = {name: value for name, value in globals().items() if name in self.copied}
        shared = {name: value for name, value in globals().items() if name in self.shared}
        return pickle.dumps(copied), shared  # a plain pickle, or torch would share every tensor

    def __setstate__(self, state):
        copied, shared = pickle.loads(state[0]), state[1]
        globals().update(copied, **shared)
        self.__init__(list(copied), list(shared))


if __name__ == "__main__":
    scale = len(sys.argv) + 1
    Inherited(copied=["scale"])
    run(job)
