import torch
import torch.multiprocessing as mp


def main():
    totals = torch.zeros(2)
    totals.share_memory_()
    scratch = torch.zeros(2)

    def work(rank):
        scratch[rank] += 1
        totals[rank] = scratch.sum()

    mp.spawn(work, nprocs=2)


def hogwild():
    model = torch.nn.Linear(1, 1)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    for weights in model.parameters():
        weights.share_memory_()

    def train(rank):
        model(torch.ones(1)).backward()
        optimizer.step()

    mp.spawn(train, nprocs=2)
