import copy
import multiprocessing
import os

import torch
import torch.multiprocessing as mp


def train(rank, model):
    if multiprocessing.parent_process():
        model = copy.deepcopy(model)  # or torch would share the memory between processes
    model(torch.ones(1)).sum().backward()


def main(size):
    model = torch.nn.Linear(1, 1)

    if size > 1:
        mp.spawn(train, args=(model,), nprocs=size)
    else:
        train(0, model=model)
    print(model.weight.grad)


if __name__ == "__main__":
    main(os.cpu_count())
