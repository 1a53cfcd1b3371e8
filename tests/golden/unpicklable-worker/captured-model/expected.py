import copy

import torch
import torch.multiprocessing as mp


def train(rank, model, optimizer, steps):
    model, optimizer = copy.deepcopy((model, optimizer))  # or torch would share the memory between processes
    model(torch.ones(1)).sum().backward()
    optimizer.step()
    steps += 1


def main():
    model = torch.nn.Linear(1, 1)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    steps = 0

    mp.spawn(train, args=(model, optimizer, steps), nprocs=2)


if __name__ == "__main__":
    main()
