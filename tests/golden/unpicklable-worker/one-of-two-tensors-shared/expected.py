import copy

import torch
import torch.multiprocessing as mp


def work(rank, scratch, totals):
    scratch = copy.deepcopy(scratch)  # or torch would share the memory between processes
    scratch[rank] += 1
    totals[rank] = scratch.sum()


def main():
    totals = torch.zeros(2)
    totals.share_memory_()
    scratch = torch.zeros(2)

    mp.spawn(work, args=(scratch, totals), nprocs=2)


def train(rank, model, optimizer):
    model(torch.ones(1)).backward()
    optimizer.step()


def hogwild():
    model = torch.nn.Linear(1, 1)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    for weights in model.parameters():
        weights.share_memory_()

    mp.spawn(train, args=(model, optimizer), nprocs=2)
