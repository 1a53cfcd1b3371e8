import torch
import torch.multiprocessing as mp
from spawnfix_support import inherit


def worker(rank):
    weights.add_(1)
    total.add_(1)


if __name__ == "__main__":
    weights = torch.zeros(1)
    total = torch.zeros(1).share_memory_()
    inherit("total", "weights")  # new processes get these, as they are when each starts
    mp.spawn(worker, nprocs=1)
    print(weights, total)
