import multiprocessing as mp
import os
import pickle


class Job(mp.Process):
    def __init__(self, n):
        super().__init__()
        self.n = n

    def run(self):
        print(self.n, home == os.getppid())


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
    home = os.getpid()

    Inherited(copied=["home"])
    jobs = [Job(n) for n in range(1)]
    for job in jobs:
        job.start()
    for job in jobs:
        job.join()
