import pickle

import torch
from torch.utils.data import DataLoader, Dataset

torch.manual_seed(0)


class Numbers(Dataset):
    def __len__(self):
        return 4

    def __getitem__(self, index):
        return noise[index] + index


def train(batches):
    for step, batch in enumerate(batches):
        print(step, batch)


class Inherited:
    """Gives these globals to each process started from now on, as they are when it starts."""

    def __init__(self, copied=(), shared=()):
        self.copied, self.shared = copied, shared
        torch.multiprocessing.current_process()._config["inherited globals"] = self

    def __getstate__(self):
        copied = {name: value for name, value in globals().items() if name in self.copied}
        shared = {name: value for name, value in globals().items() if name in self.shared}
        return pickle.dumps(copied), shared  # a plain pickle, or torch would share every tensor

    def __setstate__(self, state):
        copied, shared = pickle.loads(state[0]), state[1]
        globals().update(copied, **shared)
        self.__init__(list(copied), list(shared))


if __name__ == "__main__":
    noise = torch.rand(4)

    Inherited(copied=["noise"])
    loader = DataLoader(Numbers(), batch_size=2, num_workers=1)

    train(loader)
