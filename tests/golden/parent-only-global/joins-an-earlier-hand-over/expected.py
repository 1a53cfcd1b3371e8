import torch
import torch.multiprocessing as mp
from spawnfix_support import inherit


def worker(rank):
    weights.add_(bias)
    total.add_(1)


if __name__ == "__main__":
    weights = torch.zeros(1)
    total = torch.zeros(1).share_memory_()
    bias = torch.rand(1)
    inherit("bias", "total", "weights")
    mp.spawn(worker, nprocs=1)
    print(weights, total)
