import torch
import torch.multiprocessing as mp


def worker(rank):
    weights.add_(1)
    total.add_(1)


if __name__ == "__main__":
    weights = torch.zeros(1)
    total = torch.zeros(1).share_memory_()
    mp.spawn(worker, nprocs=1)
    print(weights, total)
