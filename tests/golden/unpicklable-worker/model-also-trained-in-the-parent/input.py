import os

import torch
import torch.multiprocessing as mp


def main(size):
    model = torch.nn.Linear(1, 1)

    def train(rank):
        model(torch.ones(1)).sum().backward()

    if size > 1:
        mp.spawn(train, nprocs=size)
    else:
        train(0)
    print(model.weight.grad)


if __name__ == "__main__":
    main(os.cpu_count())
