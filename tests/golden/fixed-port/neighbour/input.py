import torch.multiprocessing as mp

import utils


def train(rank, size):
    utils.setup(rank, size)


if __name__ == "__main__":
    mp.spawn(train, args=(2,), nprocs=2)
