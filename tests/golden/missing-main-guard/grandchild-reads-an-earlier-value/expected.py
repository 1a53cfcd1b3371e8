import multiprocessing as mp
import pickle

SCALE = 3


def leaf():
    print(SCALE)


def branch():
    mp.Process(target=leaf).start()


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
    mp.Process(target=branch).start()
    SCALE = SCALE + 4
    Inherited(copied=["SCALE"])
    mp.Process(target=branch).start()
