import os

import torch
import torch.distributed as dist
import torch.multiprocessing as mp


def train(rank, results):
    results.put(os.environ["RANK"])


if __name__ == "__main__":
    results = mp.get_context("spawn").Queue()
    mp.spawn(train, args=(results,), nprocs=2)
