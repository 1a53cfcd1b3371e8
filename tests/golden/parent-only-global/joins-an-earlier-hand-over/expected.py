import pickle

import torch
import torch.multiprocessing as mp


def worker(rank):
    weights.add_(bias)
    total.add_(1)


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
    weights = torch.zeros(1)
    total = torch.zeros(1).share_memory_()
    bias = torch.rand(1)
    Inherited(copied=["weights", "bias"], shared=["total"])
    mp.spawn(worker, nprocs=1)
    print(weights, total)
