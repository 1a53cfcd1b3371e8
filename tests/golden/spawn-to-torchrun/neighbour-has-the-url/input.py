import torch.multiprocessing as mp

from groups import join


def train(rank, size):
    join(rank, size)


if __name__ == "__main__":
    mp.spawn(train, args=(2,), nprocs=2)
